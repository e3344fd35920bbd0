package coordinator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
)

// maxAttempts bounds how often a run starts over because logs were rotated while it read them, or uploads expired.
const maxAttempts = 4

// A run is one call of Run.
type run struct {
	RunOptions
	env     Environment
	store   store.Store
	summary *Summary
	geo     geoDatabase

	changesSettings bool
	damage          knownDamage

	foundArchives map[string]bool // the URLs of files that are named like logs, but that tasks have found to be archives
	siteFound     string          // the --site that one of its attempts has found in the logs
}

// Run brings a warehouse up to date with the logs. If it fails, nothing
// is lost, and running again finishes the job.
func Run(ctx context.Context, env Environment, o RunOptions) (*Summary, error) {
	r, files, err := startRun(ctx, env, o)
	if err != nil {
		return nil, err
	}
	if err := r.restoreRoot(ctx); err != nil {
		return nil, err
	}
	if err := r.openGeo(ctx); err != nil {
		return nil, err
	}
	defer r.geo.Close()
	if err := store.CreateRootLike(r.store, urlsOf(files)); err != nil {
		return nil, err
	}
	err = env.withLease(ctx, r.store, r.Lock, func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		return r.update(ctx, w, m, files)
	})
	return r.summary, err
}

// startRun checks all that it can, and lists the logs, before anything is created.
func startRun(ctx context.Context, env Environment, o RunOptions) (*run, []source.File, error) {
	if _, err := SettingsOf(ctx, env, o); err != nil {
		return nil, nil, err
	}
	s, err := env.Open(ctx, o.Output)
	if err != nil {
		return nil, nil, err
	}
	r := &run{RunOptions: o, env: env, store: s, summary: newSummary(s.URL("")), foundArchives: map[string]bool{}}
	r.Warehouse = s.URL("")
	if r.Executor == nil {
		r.Executor = env.localExecutor(s)
	}
	files, err := r.list(ctx)
	if err == nil && len(files) == 0 {
		err = r.checkWorkWithoutLogs(ctx)
	}
	return r, files, err
}

// checkWorkWithoutLogs refuses a run that has found no logs, unless it has other
// work: a rebuild, a migration, forgetting, or finishing what an earlier run began.
func (r *run) checkWorkWithoutLogs(ctx context.Context) error {
	if r.Rebuild || len(r.forgetFiles)+len(r.forgetPeople) > 0 {
		_, err := existingHeader(ctx, r.store)
		return err
	}
	return warehouse.Read(ctx, r.store, func(v warehouse.Snapshot) error {
		unfinished, err := v.Unfinished(ctx, r.store)
		if err != nil {
			return err
		}
		canResume := unfinished && v.Settings != nil
		if canResume || v.NeedsMigration() {
			return nil
		}
		return noLogs(r.Inputs)
	})
}

func (r *run) list(ctx context.Context) ([]source.File, error) {
	files, empty, err := r.List(ctx, r.env.Open)
	if len(empty) > 0 && (len(files) > 0 || r.Rebuild) {
		r.env.Log.Warn("found no logs in some inputs", "inputs", strings.Join(empty, " "))
	}
	return files, err
}

func urlsOf(files []source.File) []string {
	urls := make([]string, len(files))
	for i, file := range files {
		urls[i] = file.URL
	}
	return urls
}

func noLogs(inputs []string) error {
	if len(inputs) == 0 {
		return model.Refusef("there is nothing to read: name the logs with --input")
	}
	return model.Refusef("found no logs in %s: check the path, and --exclude, --from and --to; names that start with . or _ are passed over",
		strings.Join(inputs, ", "))
}

// update makes attempts until one leaves nothing to do.
func (r *run) update(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest, files []source.File) error {
	if err := r.adoptSettings(&m.Header); err != nil {
		return err
	}
	lineRules, err := rules.New(&r.Settings)
	if err != nil {
		return err
	}
	if err := r.recheckDamage(ctx, m); err != nil {
		return err
	}
	for number := 1; number <= maxAttempts; {
		r.env.raiseHeapLimit(len(files) + len(m.Sources))
		a := &attempt{
			run: r, warehouse: w, manifest: m, rules: lineRules, files: files, isLast: number == maxAttempts,
			summary: *r.summary, recomputeAll: r.Rebuild || m.NeedsMigration() || r.damage.inDerivedState, changedLines: source.StatsByDay{},
		}
		err := a.runPhases(ctx)
		switch {
		case err == nil:
			*r.summary = a.summary
			if !a.needsAnother {
				r.summary.countRows(w.Published(), m)
				r.summary.DamagedDays = damagedDays(m)
				return nil
			}
			r.Rebuild = false
			r.damage.inDerivedState = false
			number++
		case errors.Is(err, store.ErrChanged) && !a.isLast: // a log was rotated
			number++
		case errors.Is(err, errFoundArchive):
			// Neither this nor new damage uses up an attempt. Each is found only once, so the loop ends.
		default:
			isNewDamage := a.recordDamage(ctx, err)
			if !isNewDamage {
				return err
			}
		}
		m, err = w.Manifest(ctx)
		if err == nil && len(files) > 0 {
			files, err = r.list(ctx)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the uploads to %s keep expiring before they are published: check the bucket's lifecycle rules", r.Warehouse)
}

// adoptSettings decides the run's settings once it holds the warehouse, and says what they change.
func (r *run) adoptSettings(recorded *warehouse.Header) error {
	changes, err := r.resolveSettings(recorded)
	if err != nil {
		return err
	}
	r.changesSettings = len(changes) > 0
	for _, change := range changes {
		r.env.Log.Info("the rebuild changes a setting", "setting", change.To.Name, "from", change.From.String(), "to", change.To.String())
	}
	r.summary.describeSettings(&r.Settings)
	r.summary.SchemaChanged = recorded.Settings != nil && recorded.Settings.Format != r.Settings.Format
	if recorded.NeedsMigration() {
		r.env.Log.Info("migrating the warehouse: every day is recomputed from its stored lines", "from_format", recorded.Format, "to_format", warehouse.Format)
		r.summary.MigratedFrom = recorded.Format
	}
	return nil
}
