package warehouse

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// requestsAtOnce is how many small requests are made at the same time. Each mostly waits.
const requestsAtOnce = 32

// A ResultReader returns the files that a task has staged, given its stored result.
type ResultReader func(result []byte) []store.Staged

// StateSegments returns every segment that the manifest names. Those are kept by Sweep, and can be verified.
func (m *Manifest) StateSegments() []model.Segment {
	var segments []model.Segment
	for _, d := range m.allDays() {
		segments = append(segments, d.StoredLines()...)
		segments = append(segments, d.Stitched.Segments...)
		for _, name := range slices.Sorted(maps.Keys(d.Sightings)) {
			segments = append(segments, d.Sightings[name].Segments...)
		}
	}
	return segments
}

// stateKeys returns the keys of the objects under StatePrefix that the manifest names.
func (m *Manifest) stateKeys() map[string]bool {
	keys := map[string]bool{}
	for _, segment := range m.StateSegments() {
		keys[segment.Key] = true
	}
	for _, s := range m.LiveSources() {
		for i := range s.Chunks {
			keys[s.Chunks[i].Rejects] = true
		}
	}
	return keys
}

// Sweep deletes what runs have written and the warehouse doesn't need, so that no
// task's result can be reused afterwards. The manifest must be as it was last committed.
func (w *Warehouse) Sweep(ctx context.Context, m *Manifest) error {
	if m.hasPartition(func(p *Partition) bool { return p.Pending }) {
		return nil // the next run needs the staged files, and sweeps once it has published them
	}
	garbage, err := w.findGarbage(ctx, m)
	if err != nil {
		return err
	}
	// A later run of this generation would reuse the tasks' results, so raise the generation before deleting them.
	if slices.ContainsFunc(garbage, m.Keys().Made) {
		if err := w.lease.updateRoot(ctx, func(r *root) { r.Generation = m.Generation + 1 }); err != nil {
			return err
		}
		m.Generation++
	}
	// A result is the only record of its uploads, so they are discarded before it is deleted.
	if err := w.discardUploads(ctx, garbage, m.tableKeys()); err != nil {
		return err
	}
	if err := w.store.DiscardAll(ctx); err != nil {
		return err
	}
	return w.store.Delete(ctx, garbage...)
}

// sweepAfterFailure sweeps for a run whose own manifest may have changes that were not committed.
func (w *Warehouse) sweepAfterFailure(ctx context.Context) error {
	// A commit that seemed to fail may have got through. Writing the root finds that out.
	if err := w.lease.renew(ctx); err != nil {
		return err
	}
	m, err := w.Manifest(ctx)
	if err != nil {
		return err
	}
	return w.Sweep(ctx, m)
}

// findGarbage lists the state that was written up to the manifest's generation, and that it doesn't name.
func (w *Warehouse) findGarbage(ctx context.Context, m *Manifest) ([]string, error) {
	r, err := w.lease.heldRoot()
	if err != nil {
		return nil, err
	}
	needed := m.stateKeys()
	needed[r.Copy] = true
	for _, p := range r.Parts.all() {
		needed[p.Key] = true
		needed[p.Copy] = true
	}
	var garbage []string
	err = w.store.List(ctx, StatePrefix, func(o store.Object) error {
		generation, isOurs := generationOf(o.Key)
		if isOurs && generation <= m.Generation && !needed[o.Key] {
			garbage = append(garbage, o.Key)
		}
		return nil
	})
	return garbage, err
}

// discardUploads frees the files that the results among keys have staged, apart from those to keep.
func (w *Warehouse) discardUploads(ctx context.Context, keys []string, keep map[string]bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, key := range keys {
		if !strings.HasSuffix(key, resultEnding) {
			continue
		}
		group.Go(func() error {
			result, _, err := w.store.Load(ctx, key)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			for _, staged := range w.stagedBy(result) {
				if keep[staged.Key] {
					continue
				}
				if err := w.store.Discard(ctx, staged); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
