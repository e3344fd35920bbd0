package kubernetes

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

// A fakeJob writes the results of so many tasks, and then ends with err or hangs.
type fakeJob struct {
	results int
	err     error
	hangs   bool
}

// A fakeRunner plays its Jobs in turn, and the last one again and again.
type fakeRunner struct {
	store   store.Store
	plan    *worker.Plan
	jobs    []fakeJob
	done    int
	indexes []int // of each Job that was run
}

func (*fakeRunner) Cores() int                           { return 1 }
func (*fakeRunner) Delete(context.Context, string) error { return nil }

func (f *fakeRunner) Run(ctx context.Context, job Job) error {
	played := f.jobs[min(len(f.indexes), len(f.jobs)-1)]
	f.indexes = append(f.indexes, job.Indexes)
	for range played.results {
		if err := store.Put(ctx, f.store, f.plan.ResultKey(&f.plan.Tasks[f.done]), nil); err != nil {
			return err
		}
		f.done++
	}
	if played.hangs {
		<-ctx.Done()
		return ctx.Err()
	}
	return played.err
}

func TestResultsDecideWhenAPhaseEnds(t *testing.T) {
	stall := stalledf("a dead node")
	for _, c := range []struct {
		name          string
		jobs          []fakeJob
		want, indexes string
	}{
		{"pods that never end", []fakeJob{{results: 5, hangs: true}}, "<nil>", "[5]"},
		{"a failure after the last result", []fakeJob{{results: 5, err: &Failure{}}}, "<nil>", "[5]"},
		{"stalls with progress", []fakeJob{{results: 1, err: stall}}, "<nil>", "[5 4 3 2 1]"},
		{"stalls without progress", []fakeJob{{results: 1, err: stall}, {err: stall}}, "finished no task: a dead node", "[5 4 4 4]"},
		{"a worker that hangs once", []fakeJob{{results: 3, hangs: true}, {results: 2}}, "<nil>", "[5 2]"},
		{"workers that always hang", []fakeJob{{hangs: true}}, "--k8s-progress-timeout", "[5 5 5]"},
		{"a failure", []fakeJob{{err: &Failure{Cause: "no luck"}}}, "no luck", "[5]"},
		{"workers that do nothing", []fakeJob{{}}, "left 5 tasks without a result", "[5]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			plan := &worker.Plan{Phase: "shard", Warehouse: t.TempDir()}
			for cost := range int64(5) {
				plan.Tasks = append(plan.Tasks, worker.Task{Cost: cost})
			}
			open := source.Stores(store.Options{})
			s, err := open(t.Context(), plan.Warehouse)
			if err != nil {
				t.Fatal(err)
			}
			runner := &fakeRunner{store: s, plan: plan, jobs: c.jobs}
			executor := Executor{Open: open, Cluster: runner, Workers: 10, ProgressTimeout: 10 * time.Second}
			err = executor.Execute(t.Context(), plan, func(int) {})
			if !strings.Contains(fmt.Sprint(err), c.want) || fmt.Sprint(runner.indexes) != c.indexes {
				t.Errorf("%s: got %v, after Jobs with %v indexes", c.name, err, runner.indexes)
			}
		})
	}
}
