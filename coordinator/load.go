package coordinator

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
)

// loadLogs stores what is new in the listed files, and decides which files count from now on.
func (a *attempt) loadLogs(ctx context.Context) error {
	r := a.newReconciler()
	unread, err := r.Recognize(ctx, a.forEachFile)
	if err != nil {
		return err
	}
	if err := a.shard(ctx, r, unread); err != nil {
		return err
	}
	decision, err := r.Decide(ctx)
	if err != nil {
		return err
	}
	if refusal := r.CheckAnyUsable(decision); refusal != nil {
		return errors.Join(refusal, a.commitLeftOut(ctx, decision))
	}
	if err := a.apply(&decision.Edit); err != nil {
		return err
	}
	if len(r.Files()) > 0 || a.recomputeAll {
		if err := a.checkSources(r); err != nil {
			return err
		}
	}
	if decision.NeedsRereading && !a.isLast {
		a.needsAnother = true
	}
	a.summary.countFiles(r.Files(), len(a.files), decision)
	a.warnOfFlags(r)
	return nil
}

func (a *attempt) newReconciler() *reconcile.Reconciler {
	tasks, memory := a.env.Resources.Share(a.store)
	return reconcile.NewReconciler(a.manifest, a.files, reconcile.Options{
		Reading: &a.Reading, Rebuild: a.Rebuild, ChangedFiles: a.ChangedFiles, MaxRejected: a.MaxRejected,
		IsDamaged: func(s *source.Source) bool { return a.toRepair[s.ID] },
		Store:     a.store, Memory: tasks * memory,
	})
}

// commitLeftOut records, for status, the files that a refused run has left out. It commits nothing else.
func (a *attempt) commitLeftOut(ctx context.Context, decision *reconcile.Decision) error {
	if decision.Edit.LeftOut == nil || a.manifest.Settings == nil || a.manifest.NeedsMigration() {
		return nil
	}
	m, err := a.warehouse.Manifest(ctx)
	if err != nil {
		return err
	}
	if _, err := m.Apply(&warehouse.Edit{LeftOut: decision.Edit.LeftOut}); err != nil {
		return err
	}
	return a.warehouse.Commit(ctx, m)
}

// checkSources refuses a set of sources from which these settings can't make tables.
func (a *attempt) checkSources(r *reconcile.Reconciler) error {
	if err := r.CheckFields(); err != nil {
		return err
	}
	if a.Settings.Timezone != "" {
		return nil
	}
	return reconcile.CheckOffsets(a.manifest, a.manifest.Settings != nil && !a.Rebuild)
}

// warnOfFlags warns of reading flags that had no effect on some or all lines.
func (a *attempt) warnOfFlags(r *reconcile.Reconciler) {
	if url := r.ReadWithOtherFlags(); url != "" {
		a.env.Log.Warn("some lines were read with other flags than these, and stay as they are: add --rebuild to read them again", "first", url)
	}
	stats := &a.summary.Stats
	parsedAny := stats.Verdicts != [rules.Verdicts]int64{}
	for role, name := range a.Reading.Fields {
		if parsedAny && !slices.Contains(stats.Roles, strings.ToLower(role)) {
			a.env.Log.Warn("no line that was read has the key that --field names: see clickmill preview", "role", role, "key", name)
		}
	}
}

// forEachFile is a reconcile.ForEachFile.
func (a *attempt) forEachFile(ctx context.Context, files []source.File, look func(context.Context, *source.Reader, int) error) error {
	const minReaderMemory = 16 << 20
	// Members of one compressed stream stay with one reader.
	type batch struct{ start, end int }
	queue := make(chan batch, len(files))
	for start, end := 0, 1; end <= len(files); end++ {
		if end == len(files) || !files[end].Follows(&files[end-1]) {
			queue <- batch{start, end}
			start = end
		}
	}
	close(queue)
	tasks, memory := a.env.Resources.Share(a.store)
	readers := min(len(queue), requestsAtOnce, max(tasks*memory/minReaderMemory, 1))
	group, ctx := errgroup.WithContext(ctx)
	for range readers {
		group.Go(func() error {
			reader := source.NewReader(a.env.Open, &a.Reading, tasks*memory/readers)
			defer reader.Close()
			for b := range queue {
				for i := b.start; i < b.end; i++ {
					err := look(ctx, reader, i)
					_, isUnreadable := errors.AsType[*source.Unreadable](err)
					if err != nil && !isUnreadable && !errors.Is(err, store.ErrChanged) {
						return err
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}
