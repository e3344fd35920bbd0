package kubernetes

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

// pendingTasks are the tasks of a plan that have no result on the store yet.
type pendingTasks struct {
	store    store.Store
	plan     *worker.Plan
	progress func(tasksDone int)
	byResult map[string]int // from the key of a task's result to its position in the plan
	listed   int            // how many results the last refresh saw, those of earlier phases included
}

func newPendingTasks(s store.Store, plan *worker.Plan, progress func(int)) *pendingTasks {
	p := &pendingTasks{store: s, plan: plan, progress: progress, byResult: map[string]int{}}
	for i := range plan.Tasks {
		p.byResult[plan.ResultKey(&plan.Tasks[i])] = i
	}
	return p
}

func (p *pendingTasks) count() int { return len(p.byResult) }

// refresh lists the results, drops the tasks that have one, and reports the progress.
func (p *pendingTasks) refresh(ctx context.Context) error {
	p.listed = 0
	err := p.store.List(ctx, p.plan.Keys().Results(), func(o store.Object) error {
		p.listed++
		delete(p.byResult, o.Key)
		return nil
	})
	p.progress(len(p.plan.Tasks) - p.count())
	return err
}

// pollInterval keeps refreshing to about one request to S3 a second.
func (p *pendingTasks) pollInterval() time.Duration {
	const keysPerRequest = 1000
	return time.Duration(1+p.listed/keysPerRequest) * time.Second
}

// asPlan returns a plan of only the pending tasks.
func (p *pendingTasks) asPlan() *worker.Plan {
	plan := *p.plan
	plan.Tasks = make([]worker.Task, 0, p.count())
	for _, i := range slices.Sorted(maps.Values(p.byResult)) {
		plan.Tasks = append(plan.Tasks, p.plan.Tasks[i])
	}
	return &plan
}
