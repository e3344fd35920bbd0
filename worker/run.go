package worker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/rules"
)

const discardTimeout = 5 * time.Second

// Run runs the tasks of a plan that have no result yet, and calls done, from any goroutine, for each that has one.
func Run(ctx context.Context, plan *Plan, open source.Opener, resources Resources, done func()) error {
	s, err := open(ctx, plan.Warehouse)
	if err != nil {
		return err
	}
	return plan.runEach(ctx, s, open, resources, done, func(yield func(*Task) bool) {
		for _, i := range plan.longestFirst() {
			if !yield(&plan.Tasks[i]) {
				return
			}
		}
	})
}

// RunReadOnly runs a task that writes nothing, and returns its result without storing it.
func (c *TaskConfig) RunReadOnly(ctx context.Context, s store.Store, task *Task, memory int) (*Result, error) {
	a := attempt{TaskConfig: c, ctx: ctx, store: s, memory: memory}
	err := a.run(task)
	return &a.result, err
}

func (c *TaskConfig) runEach(ctx context.Context, s store.Store, open source.Opener, resources Resources, done func(), tasks iter.Seq[*Task]) error {
	geo, err := OpenGeo(ctx, open, c.Geo.Location)
	if err != nil {
		return err
	}
	defer geo.Close()
	atOnce, memory := resources.Share(s)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for task := range tasks {
		group.Go(func() error {
			a := attempt{TaskConfig: c, ctx: ctx, store: s, open: open, memory: memory, geo: geo}
			err := a.runOnce(task)
			if err == nil {
				done()
			}
			return err
		})
	}
	return group.Wait()
}

// An attempt is one run of one task.
type attempt struct {
	*TaskConfig
	ctx    context.Context
	store  store.Store // the warehouse
	open   source.Opener
	memory int
	rules  *rules.Rules
	geo    *Geo
	result Result
}

func (a *attempt) runOnce(task *Task) (err error) {
	if err := a.ctx.Err(); err != nil {
		return err
	}
	key := a.ResultKey(task)
	_, err = a.store.Stat(a.ctx, key)
	if err == nil {
		return nil // an earlier attempt has done the task
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err := a.run(task); err != nil {
		a.discard()
		return err
	}
	a.result.Attempt = rand.Text()
	data, err := json.Marshal(a.result)
	if err != nil {
		return err
	}
	_, err = a.store.Swap(a.ctx, key, data, "")
	if errors.Is(err, store.ErrConflict) { // another attempt has finished first
		a.discard()
		return nil
	}
	return err
}

func (a *attempt) run(task *Task) (err error) {
	defer model.CatchPanic(&err)
	a.rules, err = rules.New(&a.Settings)
	if err != nil {
		return err
	}
	if task.Shard != nil || task.Reshard != nil { // the tasks that apply the rules
		if err := a.checkSecret(); err != nil {
			return err
		}
	}
	switch {
	case task.Shard != nil:
		return a.shard(task.Shard)
	case task.Redact != nil:
		return a.redact(task.Redact)
	case task.Forget != nil:
		return a.forget(task.Forget)
	case task.Reshard != nil:
		return a.reshard(task.Reshard)
	case task.Overlap != nil:
		return a.overlap(task.Overlap)
	case task.Links != nil:
		return a.links(task.Links)
	case task.Stitch != nil:
		return a.stitch(task.Stitch)
	case task.Sessionize != nil:
		return a.sessionize(task.Sessionize)
	case task.Lines != nil:
		return a.lines(task.Lines)
	case task.Reduce != nil:
		return a.reduce(task.Reduce)
	case task.Merge != nil:
		return a.merge(task.Merge)
	case task.Finish != nil:
		return a.finish(task.Finish)
	default:
		return model.Refusef("the plan has a task of no known kind")
	}
}

// checkSecret checks the key of --anonymize on a copy of the settings, because tasks share them and the check may write to them.
func (a *attempt) checkSecret() error {
	settings := a.Settings
	return settings.CheckSecret()
}

// discard frees the uploads of an attempt that has no result to record them.
// An upload that it fails to free expires. The attempt's other objects are swept with the run's.
func (a *attempt) discard() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), discardTimeout)
	defer cancel()
	for _, file := range a.result.Files {
		_ = a.store.Discard(ctx, file.Staged)
	}
}
