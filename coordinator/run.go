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

// maxPasses is how often a run starts over because logs were rotated under it, or uploads expired.
const maxPasses = 4

// A run is one call of Run.
type run struct {
	RunOptions
	flags   string // the digest of Reading
	env     Environment
	store   store.Store
	summary *Summary
}

// Run brings a warehouse up to date with the logs. If it fails, the tables are
// as they were or on their way, and running again finishes the job.
func Run(ctx context.Context, env Environment, o RunOptions) (*Summary, error) {
	r, files, err := startRun(ctx, env, o)
	if err != nil {
		return nil, err
	}
	r.Lock.Log = env.Log
	err = warehouse.WithLease(ctx, r.store, r.Lock, func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		err := r.passes(ctx, w, m, files)
		if model.IsRefusal(err) { // no run will resume this one
			_ = w.SweepAfterFailure(ctx) // or else the next run does
		}
		return err
	})
	return r.summary, err
}

// startRun checks all that it can before anything is created.
func startRun(ctx context.Context, env Environment, o RunOptions) (r *run, files []source.File, err error) {
	r = &run{RunOptions: o, env: env, flags: o.Reading.Digest()}
	if _, err = SettingsOf(ctx, env, o); err != nil {
		return nil, nil, err
	}
	if r.store, err = env.Open(ctx, o.Output); err != nil {
		return nil, nil, err
	}
	r.Warehouse, r.summary = r.store.URL(""), newSummary(r.store.URL(""))
	if r.Executor == nil {
		slots, _ := env.Resources.Share(r.store)
		r.Executor = local{env, slots}
	}
	if files, err = r.list(ctx); err == nil && len(files) == 0 {
		err = mustExist(ctx, r.store)
	}
	return r, files, err
}

// list finds the logs. Only a rebuild can do without.
func (r *run) list(ctx context.Context) ([]source.File, error) {
	files, empty, err := r.List(ctx, r.env.Open)
	switch {
	case err != nil:
		return nil, err
	case len(files) == 0 && !r.Rebuild:
		return nil, noLogs(r.Inputs)
	case len(empty) > 0:
		r.env.Log.Warn("found no logs in some inputs", "inputs", strings.Join(empty, " "))
	}
	return files, nil
}

func noLogs(inputs []string) error {
	if len(inputs) == 0 {
		return model.Refusef("there is nothing to read: name the logs with --input")
	}
	return model.Refusef("found no logs in %s: check the path, and --exclude, --from and --to; names that start with . or _ are passed over",
		strings.Join(inputs, ", "))
}

func (r *run) passes(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest, files []source.File) error {
	changes, err := r.resolveSettings(m.Settings)
	if err != nil {
		return err
	}
	for _, change := range changes {
		r.env.Log.Info("the rebuild changes a setting", "setting", change.To.Name, "from", change.From.String(), "to", change.To.String())
	}
	r.summary.describeSettings(&r.Settings)
	r.summary.SchemaChanged = m.Settings != nil && m.Settings.Format != r.Settings.Format
	rules, err := rules.New(&r.Settings)
	if err != nil {
		return err
	}
	for number := 1; ; number++ {
		r.env.allowFor(len(files) + len(m.Sources))
		p := &pass{run: r, warehouse: w, m: m, rules: rules, last: number == maxPasses, touched: source.StatsByDay{}}
		if err := p.carryOut(ctx, files); err != nil && (p.last || !errors.Is(err, store.ErrChanged)) {
			return err
		} else if err == nil && !p.again {
			r.summary.countRows(w.Published(), m)
			return w.Sweep(ctx, m)
		} else if p.last {
			return fmt.Errorf("the uploads to %s keep expiring before they are published: check the bucket's lifecycle rules", r.Warehouse)
		}
		if m, err = w.Manifest(ctx); err != nil {
			return err
		}
		if files, err = r.list(ctx); err != nil {
			return err
		}
	}
}
