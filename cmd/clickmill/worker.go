package main

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/worker"
)

type workerCommand struct {
	warehouseArgument
	Plan  string `required:"" placeholder:"KEY" help:"The phase's plan in the warehouse, as the coordinator has named it."`
	Index string `placeholder:"N" help:"Which share of the plan to run, from 0. Default: JOB_COMPLETION_INDEX."`
	resourceFlags
}

func (*workerCommand) Help() string {
	return `It runs the tasks of its share that have no result yet. Running it again, or twice at once, is safe. Example, with the arguments of a pod that failed:

    clickmill worker s3://lake/clicks --plan _clickmill/work/7-plan-clickmill-shard-mzxw6ytb --index 3`
}

// Run prints nothing until it has succeeded: the coordinator shows what a failed worker printed as its error.
func (w *workerCommand) Run(c *console) error {
	given := cmp.Or(w.Index, os.Getenv("JOB_COMPLETION_INDEX"))
	index, err := strconv.Atoi(given)
	if err != nil || index < 0 {
		return model.Refusef("a worker needs its index, a number from 0, in --index or JOB_COMPLETION_INDEX; it has %q", given)
	}
	quiet := *c
	quiet.stderr = io.Discard // the coordinator has warned of the same flags
	env, err := quiet.environment(w.resourceFlags)
	if err != nil {
		return err
	}
	var tasks atomic.Int64
	if err := worker.RunSaved(c.ctx, w.Warehouse, worker.IndexKey(w.Plan, index), env.Open, env.Resources, func() { tasks.Add(1) }); err != nil {
		return err
	}
	c.logger().Info("done", "index", index, "tasks", tasks.Load())
	return nil
}
