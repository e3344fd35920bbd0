// Package processes runs a job on single-core `clickmill worker` processes of
// this machine, as Kubernetes would on pods, for benchmarks and tests:
//
//	cluster, err := processes.Build(ctx, dir)
//	options.Executor = &kubernetes.Executor{Open: env.Open, Cluster: cluster, Workers: 2}
//	summary, err := coordinator.Run(ctx, env, options)
package processes

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/coordinator/kubernetes"
	"github.com/clickmill/clickmill/worker"
)

// A Cluster is a kubernetes.JobRunner whose pods are processes. It retries nothing.
type Cluster struct{ program string }

// Build compiles the workers' program into dir. It gets this process's version, or it would refuse its plans.
func Build(ctx context.Context, dir string) (Cluster, error) {
	const module = "github.com/clickmill/clickmill"
	c := Cluster{filepath.Join(dir, "clickmill-worker")}
	return c, run(exec.CommandContext(ctx, "go", "build", "-o", c.program,
		"-ldflags", "-X "+module+"/worker.release="+worker.Version(), module+"/cmd/clickmill"))
}

// Cores is one.
func (Cluster) Cores() int { return 1 }

// Run starts a process for each index, with this one's environment, and waits for them.
func (c Cluster) Run(ctx context.Context, job kubernetes.Job) error {
	group, ctx := errgroup.WithContext(ctx)
	for index := range job.Indexes {
		cmd := exec.CommandContext(ctx, c.program, job.Args...)
		cmd.Env = append(cmd.Environ(), "GOMAXPROCS=1", "JOB_COMPLETION_INDEX="+strconv.Itoa(index))
		group.Go(func() error { return run(cmd) })
	}
	return group.Wait()
}

// Delete does nothing: no process outlasts Run.
func (Cluster) Delete(context.Context, string) error { return nil }

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
