package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/coordinator/local"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

// The phases that run tasks, in their order. docs/architecture.md says when each is needed.
const (
	phaseReshard    = "reshard"
	phaseRedact     = "redact"
	phaseShard      = "shard"
	phaseRegroup    = "regroup"
	phaseDevices    = "devices"
	phaseSearch     = "search"
	phaseErase      = "erase"
	phaseOverlap    = "overlap"
	phaseLink       = "link"
	phaseStitch     = "stitch"
	phaseSessionize = "sessionize"
	phaseReduce     = "reduce"
	phaseMerge      = "merge"
	phaseFinish     = "finish"
)

// requestsAtOnce is how many small requests are made at the same time. Each mostly waits.
const requestsAtOnce = 16

// An Executor has workers run plans.
type Executor interface {
	// Slots is how many tasks it runs at once.
	Slots() int
	// Execute returns once every task of the plan has its result on the store.
	// Meanwhile it calls progress with the number of finished tasks, one call at a time.
	Execute(ctx context.Context, plan *worker.Plan, progress func(tasksDone int)) error
}

// localExecutor runs the tasks of the warehouse on s in this process.
func (env Environment) localExecutor(s store.Store) Executor {
	return local.Executor{Open: env.Open, Resources: env.Resources, Warehouse: s}
}

// execute runs one phase, and calls take with each task's result, in their order.
func (a *attempt) execute(ctx context.Context, phase string, tasks []worker.Task, take func(task int, result *worker.Result)) error {
	return a.executeOn(ctx, a.Executor, phase, tasks, take)
}

func (a *attempt) executeOn(ctx context.Context, executor Executor, phase string, tasks []worker.Task, take func(task int, result *worker.Result)) error {
	if len(tasks) == 0 {
		return nil
	}
	plan := &worker.Plan{Phase: phase, Warehouse: a.store.URL(""), Store: a.env.Store, Tasks: tasks, TaskConfig: worker.TaskConfig{
		Version: worker.Version(), Generation: a.manifest.Generation, Settings: a.Settings, Reading: a.Reading, Pruned: a.manifest.Pruned,
		Forgotten: a.forgottenFor(phase),
	}}
	if phase == phaseSessionize {
		geo, err := a.geoForWorkers(ctx)
		if err != nil {
			return err
		}
		plan.Geo = geo
	}
	progress := func(int) {}
	if a.Progress != nil {
		a.Progress.Phase(phase, len(tasks))
		progress = a.Progress.Done
	}
	if err := executor.Execute(ctx, plan, progress); err != nil {
		return err
	}
	for first := 0; first < len(tasks); first += requestsAtOnce {
		results := make([]worker.Result, min(requestsAtOnce, len(tasks)-first))
		group, ctx := errgroup.WithContext(ctx)
		for i := range results {
			group.Go(func() error { return a.loadResult(ctx, plan.ResultKey(&tasks[first+i]), &results[i]) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i := range results {
			take(first+i, &results[i])
		}
	}
	return nil
}

func (a *attempt) loadResult(ctx context.Context, key string, result *worker.Result) error {
	data, _, err := a.store.Load(ctx, key)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, result); err != nil { // after a refusal, the run's results are swept away
		return model.Refusef("%s is damaged (%w): run again, which redoes its task", a.store.URL(key), err)
	}
	return nil
}

// shareWithWorkers stores an object among the run's working files, and returns its key. An
// existing object of that name is kept, so the name must include a digest of the content.
func (a *attempt) shareWithWorkers(ctx context.Context, name string, write func(io.Writer) error) (key string, err error) {
	key = a.manifest.Keys().Work(name)
	if _, err := a.store.Stat(ctx, key); !errors.Is(err, store.ErrNotFound) {
		return key, err
	}
	object, err := a.store.Create(ctx, key)
	if err != nil {
		return "", err
	}
	defer object.Abandon()
	if err := write(object); err != nil {
		return "", err
	}
	_, err = object.Finish()
	return key, err
}

// executorFor keeps tasks in this process if they take less time than starting workers elsewhere would.
func (a *attempt) executorFor(tasks []worker.Task) Executor {
	const maxLocalCost = 2e9 // nanoseconds
	var cost int64
	for _, task := range tasks {
		cost += task.Cost
	}
	if cost > maxLocalCost {
		return a.Executor
	}
	return a.env.localExecutor(a.store)
}
