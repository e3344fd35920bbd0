package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

const (
	// maxJobsWithoutProgress is how many Jobs in a row may stall without finishing a task before the run fails.
	maxJobsWithoutProgress = 3
	// exitGrace is how long workers get to exit by themselves once every task has its result.
	exitGrace = 5 * time.Second
)

// A JobRunner runs Jobs of `clickmill worker` processes. Cluster is the real one.
type JobRunner interface {
	// Cores is how many tasks one worker runs at once.
	Cores() int
	// Run returns once every worker of the Job has succeeded, or one can't, or ctx ends.
	Run(ctx context.Context, job Job) error
	// Delete stops a Job, if there is one of that name.
	Delete(ctx context.Context, name string) error
}

// An Executor runs each phase as a Job. Plans go to the workers, and results
// come back, through the warehouse. The results decide when a phase is done.
type Executor struct {
	Open    source.Opener
	Cluster JobRunner
	Log     hclog.Logger // may be nil
	Workers int          // the most pods in a Job
	Memory  int          // of each worker; if zero, a worker goes by its container's limit
	// ProgressTimeout is how long a Job may go without finishing a task before it is replaced. Zero is for ever.
	ProgressTimeout time.Duration

	deletedEarlierJobs bool
}

// Slots implements coordinator.Executor.
func (e *Executor) Slots() int { return e.Workers * e.Cluster.Cores() }

// Execute implements coordinator.Executor. If a Job stalls, a new one takes over the tasks that are left.
func (e *Executor) Execute(ctx context.Context, plan *worker.Plan, progress func(int)) error {
	s, err := e.Open(ctx, plan.Warehouse)
	if err != nil {
		return err
	}
	if err := e.deleteEarlierJobs(ctx, s, plan.Keys()); err != nil {
		return err
	}
	pending := newPendingTasks(s, plan, progress)
	if err := pending.refresh(ctx); err != nil {
		return err
	}
	jobsWithoutProgress := 0
	for pending.count() > 0 {
		before := pending.count()
		err := e.runJob(ctx, s, pending)
		if _, stalled := errors.AsType[stalledError](err); !stalled {
			return err
		}
		jobsWithoutProgress++
		if pending.count() < before {
			jobsWithoutProgress = 0
		}
		if jobsWithoutProgress == maxJobsWithoutProgress {
			return fmt.Errorf("%d Jobs in a row finished no task: %w", jobsWithoutProgress, err)
		}
		if e.Log != nil {
			e.Log.Warn("a new Job takes over the tasks that are left", "tasks", pending.count(), "cause", err)
		}
	}
	return nil
}

// runJob runs one Job for the pending tasks. It returns nil if they all have results, however the Job ended.
func (e *Executor) runJob(ctx context.Context, s store.Store, pending *pendingTasks) error {
	job, err := e.savePlans(ctx, s, pending.asPlan())
	if err != nil {
		return err
	}
	jobCtx, stopJob := context.WithCancelCause(ctx)
	var polling sync.WaitGroup
	polling.Go(func() { stopJob(e.awaitResults(jobCtx, job, pending)) })
	jobErr := e.Cluster.Run(jobCtx, job)
	if jobErr != nil && jobCtx.Err() != nil {
		jobErr = context.Cause(jobCtx)
	}
	stopJob(nil)
	polling.Wait()

	if err := pending.refresh(ctx); err != nil {
		return err
	}
	failure, failed := errors.AsType[*Failure](jobErr)
	switch {
	case pending.count() == 0:
		return nil
	case failed && failure.Refused:
		return model.Refusef("%w", jobErr)
	case jobErr != nil:
		return jobErr
	default:
		return fmt.Errorf("the workers of Job %s ended, but left %d tasks without a result in %s: check that their command is clickmill",
			job.Name, pending.count(), s.URL(""))
	}
}

// awaitResults polls until every task has a result, none has appeared for too long, or ctx ends.
func (e *Executor) awaitResults(ctx context.Context, job Job, pending *pendingTasks) error {
	lastProgress := time.Now()
	for pending.count() > 0 {
		if err := sleep(ctx, pending.pollInterval()); err != nil {
			return err
		}
		before := pending.count()
		_ = pending.refresh(ctx) // the next poll tries again, and runJob reports an error that lasts
		if pending.count() < before {
			lastProgress = time.Now()
		}
		if e.ProgressTimeout > 0 && time.Since(lastProgress) > e.ProgressTimeout {
			return stalledf("Job %s has finished no task for %s (--k8s-progress-timeout)", job.Name, e.ProgressTimeout)
		}
	}
	return sleep(ctx, exitGrace)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

// jobsPrefix holds an empty object for each Job, named after it and written before it is created.
func jobsPrefix(keys warehouse.Keys) string { return keys.Work("job-") }

// deleteEarlierJobs stops the workers of the run that this one resumes. The tasks that they have finished stay done.
func (e *Executor) deleteEarlierJobs(ctx context.Context, s store.Store, keys warehouse.Keys) error {
	if e.deletedEarlierJobs {
		return nil
	}
	e.deletedEarlierJobs = true
	return s.List(ctx, jobsPrefix(keys), func(o store.Object) error {
		return e.Cluster.Delete(ctx, strings.TrimPrefix(o.Key, jobsPrefix(keys)))
	})
}

// savePlans saves a share of the plan for each index, and returns the Job that runs them.
func (e *Executor) savePlans(ctx context.Context, s store.Store, plan *worker.Plan) (Job, error) {
	name := newJobName("clickmill-" + plan.Phase)
	shares := plan.Split(e.Workers)
	key := plan.Keys().Work("plan-" + name)
	job := Job{
		Name:    name,
		Indexes: len(shares),
		Labels:  map[string]string{"clickmill/phase": plan.Phase},
		Args:    []string{"worker", plan.Warehouse, "--plan=" + key},
	}
	if e.Memory > 0 {
		job.Args = append(job.Args, "--memory="+strconv.Itoa(e.Memory))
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
