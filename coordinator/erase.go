package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/erasure"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/worker"
)

// ForgetOptions are the flags of forgetting people.
type ForgetOptions struct {
	Warehouse string
	People    []erasure.Person
	DryRun    bool
	Lock      warehouse.LockOptions
	Executor  Executor // nil for the local one
	Progress  Progress
}

// An ErasureReceipt says what forgetting people has done. It holds none of their ids.
type ErasureReceipt struct {
	Warehouse string    `json:"warehouse"`
	DryRun    bool      `json:"dry_run"`
	At        time.Time `json:"requested_at"`
	People    int       `json:"people"`
	// NotFound has the positions, from 1, of the people who had no data and had not been forgotten before.
	NotFound []int `json:"not_found"`

	Lines         int64       `json:"lines_erased"`
	RejectedLines int64       `json:"rejected_lines_erased"`
	Devices       int         `json:"devices"` // whose anonymous lines were stitched to them
	Days          []model.Day `json:"days"`    // that had lines of theirs
	PublishedDays []model.Day `json:"days_published"`
	OldVersions   int         `json:"old_versions_deleted"`
}

// ForgetPeople erases people from a warehouse, and records hashes that keep their lines from being read
// again. It is a run with no logs and the warehouse's own settings, so it is as safe to kill and repeat.
func ForgetPeople(ctx context.Context, env Environment, o ForgetOptions) (*ErasureReceipt, error) {
	if len(o.People) == 0 {
		return nil, model.Refusef("there is nobody to forget")
	}
	options := optionsWithoutLogs(o.Warehouse, o.Lock)
	options.Executor = o.Executor
	options.Progress = o.Progress
	options.forgetPeople = o.People
	if o.DryRun {
		return countErasure(ctx, env, options)
	}
	summary, err := Run(ctx, env, options)
	if errors.Is(err, ErrCatalogBehind) { // no receipt yet: old Iceberg snapshots and old versions of objects may remain
		return nil, fmt.Errorf("%w. To finish erasing, run this forget again once that is fixed", err)
	}
	if err != nil {
		return nil, err
	}
	s, err := env.Open(ctx, o.Warehouse)
	if err != nil {
		return nil, err
	}
	receipt := summary.erased
	receipt.PublishedDays = append(receipt.PublishedDays, summary.Days...)
	receipt.OldVersions, err = deleteOldVersions(ctx, s)
	return receipt, err
}

// erase is the phase of ForgetPeople.
func (a *attempt) erase(ctx context.Context) error {
	if len(a.forgetPeople) == 0 {
		return nil
	}
	a.manifest.Iceberg.ExpireOldSnapshots()
	if a.summary.erased != nil {
		return nil // an earlier attempt has committed it
	}
	if err := checkErasable(a.manifest, a.setAside); err != nil {
		return err
	}
	if a.recomputeAll { // a migration has to work out the stitching first
		a.needsAnother = true
		return nil
	}
	e := newEraser(a)
	e.execute = func(ctx context.Context, phase string, tasks []worker.Task, take func(int, *worker.Result)) error {
		a.erasing = &e.list
		defer func() { a.erasing = nil }()
		return a.execute(ctx, phase, tasks, take)
	}
	if err := e.run(ctx); err != nil {
		return err
	}
	a.manifest.Salt = e.list.Salt
	a.manifest.Forgotten = erasure.Merge(a.manifest.Forgotten, e.entriesToRecord())
	a.summary.erased = e.receipt
	a.needsCommit = true
	return nil
}

// checkErasable refuses to erase while some lines can't be read, since their rows would stay in the tables.
func checkErasable(m *warehouse.Manifest, damaged []model.Segment) error {
	if len(damaged) == 0 {
		return nil
	}
	return model.RefuseList(damaged[0].Key+" is damaged or missing, so nobody can be erased from its day: restore it, "+
		"or first run with --rebuild and give these logs with --input", logsIn(m, damaged))
}

// countErasure is a dry run. It takes no lock, and runs its tasks in this process.
func countErasure(ctx context.Context, env Environment, o RunOptions) (receipt *ErasureReceipt, err error) {
	s, err := env.Open(ctx, o.Output)
	if err != nil {
		return nil, err
	}
	if _, err := existingHeader(ctx, s); err != nil {
		return nil, err
	}
	err = warehouse.Read(ctx, s, func(v warehouse.Snapshot) error {
		if v.NeedsMigration() {
			return model.Refusef("%s has to be migrated before its lines can be counted: first run clickmill run --output on it", s.URL(""))
		}
		a := &attempt{run: &run{RunOptions: o, env: env, store: s}, manifest: v.Manifest, changedLines: source.StatsByDay{}}
		if _, err := a.resolveSettings(&v.Header); err != nil {
			return err
		}
		lineRules, err := rules.New(&a.Settings)
		if err != nil {
			return err
		}
		a.rules = lineRules
		e := newEraser(a)
		e.receipt.DryRun = true
		e.execute = e.executeReadOnly
		receipt = e.receipt
		return e.run(ctx)
	})
	return receipt, err
}

func (e *eraser) executeReadOnly(ctx context.Context, _ string, tasks []worker.Task, take func(int, *worker.Result)) error {
	a := e.attempt
	config := worker.TaskConfig{Settings: a.Settings, Pruned: a.manifest.Pruned, Forgotten: &e.list}
	atOnce, memory := a.env.Resources.Share(a.store)
	results := make([]*worker.Result, len(tasks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range tasks {
		group.Go(func() (err error) {
			results[i], err = config.RunReadOnly(ctx, a.store, &tasks[i], memory)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, result := range results {
		take(i, result)
	}
	return nil
}

// forgottenFor returns the people whose lines the tasks of a phase have to leave out, or nil.
func (a *attempt) forgottenFor(phase string) *model.ForgottenList {
	if len(a.manifest.Forgotten) > 0 && (phase == phaseShard || phase == phaseReshard) {
		return &model.ForgottenList{Salt: a.manifest.Salt, Entries: a.manifest.Forgotten}
	}
	return a.erasing
}
