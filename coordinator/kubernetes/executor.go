package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// A JobRunner runs Jobs of `clickmill worker` processes. Cluster is the real one.
type JobRunner interface {
	// Cores is how many tasks one worker runs at once.
	Cores() int
	// Run returns once every index of the Job has succeeded, or one can't.
	Run(ctx context.Context, job Job) error
	// Delete stops a Job, if there is one of that name.
	Delete(ctx context.Context, name string) error
}

// An Executor runs each phase as one Job. Plans go to the
// workers, and results come back, through the warehouse.
type Executor struct {
	Open    source.Opener
	Cluster JobRunner
	Workers int // in a Job, at most
	Memory  int // of each worker; if zero, it goes by its container's limit

	cleared bool // of the Jobs of earlier coordinators
}

// Slots implements coordinator.Executor.
func (r *Executor) Slots() int { return r.Workers * r.Cluster.Cores() }

// Execute implements coordinator.Executor.
func (r *Executor) Execute(ctx context.Context, plan *worker.Plan, progress func(int)) error {
	s, err := r.Open(ctx, plan.Warehouse)
	if err != nil {
		return err
	}
	if err := r.deleteEarlierJobs(ctx, s, plan.Keys()); err != nil {
		return err
	}
	todo := newTodo(s, plan, progress)
	if _, err := todo.update(ctx); err != nil || len(todo.tasks) == 0 {
		return err
	}
	job, err := r.prepare(ctx, s, todo.rest())
	if err != nil {
		return err
	}
	stop := todo.follow(ctx)
	err = r.Cluster.Run(ctx, job)
	stop()
	if failure, failed := errors.AsType[*Failure](err); failed && failure.Refused {
		return model.Refusef("%w", err)
	} else if err != nil {
		return err
	}
	if _, err := todo.update(ctx); err != nil || len(todo.tasks) == 0 {
		return err
	}
	return fmt.Errorf("the workers of Job %s ended, but left %d tasks without a result in %s: check that their command is clickmill",
		job.Name, len(todo.tasks), s.URL(""))
}

// jobsPrefix is where each Job has an empty object of its name, from before it is created.
func jobsPrefix(keys warehouse.Keys) string { return keys.Work("job-") }

// deleteEarlierJobs stops the workers of the run that this one resumes. The tasks that they have finished stay done.
func (r *Executor) deleteEarlierJobs(ctx context.Context, s store.Store, keys warehouse.Keys) error {
	if r.cleared {
		return nil
	}
	r.cleared = true
	return s.List(ctx, jobsPrefix(keys), func(o store.Object) error {
		return r.Cluster.Delete(ctx, strings.TrimPrefix(o.Key, jobsPrefix(keys)))
	})
}

// prepare saves a share of the plan for each index, and returns the Job that runs them.
func (r *Executor) prepare(ctx context.Context, s store.Store, plan *worker.Plan) (Job, error) {
	name, shares := NewJobName("clickmill-"+plan.Phase), plan.Split(r.Workers)
	key := plan.Keys().Work("plan-" + name)
	job := Job{
		Name: name, Indexes: len(shares), Labels: map[string]string{"clickmill/phase": plan.Phase},
		Args: []string{"worker", plan.Warehouse, "--plan=" + key},
	}
	if r.Memory > 0 {
		job.Args = append(job.Args, "--memory="+strconv.Itoa(r.Memory))
	}
	job.Args = append(job.Args, plan.Store.Args()...)
	const plansAtOnce = 4 // each holds a writer's memory
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(plansAtOnce)
	group.Go(func() error { return store.Put(ctx, s, jobsPrefix(plan.Keys())+name, nil) })
	for index := range shares {
		group.Go(func() error { return shares[index].Save(ctx, s, worker.IndexKey(key, index)) })
	}
	return job, group.Wait()
}

// A todo is the tasks of a plan that have no result on the store yet.
type todo struct {
	store    store.Store
	plan     *worker.Plan
	tasks    map[string]int // by the key of the result
	progress func(tasksDone int)
}

func newTodo(s store.Store, plan *worker.Plan, progress func(int)) *todo {
	t := &todo{store: s, plan: plan, tasks: map[string]int{}, progress: progress}
	for i := range plan.Tasks {
		t.tasks[plan.ResultKey(&plan.Tasks[i])] = i
	}
	return t
}

// update lists the results, and returns how many there are, those of earlier phases included.
func (t *todo) update(ctx context.Context) (listed int, err error) {
	err = t.store.List(ctx, t.plan.Keys().Results(), func(o store.Object) error {
		listed++
		delete(t.tasks, o.Key)
		return nil
	})
	t.progress(len(t.plan.Tasks) - len(t.tasks))
	return listed, err
}

// follow keeps the todo up to date until stop is called, at about one request to S3 a second.
func (t *todo) follow(ctx context.Context) (stop func()) {
	const keysPerRequest = 1000
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		for listed := 0; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Duration(1+listed/keysPerRequest) * time.Second):
				listed, _ = t.update(ctx) // only progress depends on it
			}
		}
	})
	return func() { cancel(); following.Wait() }
}

// rest returns the plan of what is left.
func (t *todo) rest() *worker.Plan {
	rest := *t.plan
	rest.Tasks = make([]worker.Task, 0, len(t.tasks))
	for _, i := range slices.Sorted(maps.Values(t.tasks)) {
		rest.Tasks = append(rest.Tasks, t.plan.Tasks[i])
	}
	return &rest
}
