package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/alecthomas/kong"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
)

type runCommand struct {
	Input         []string       `sep:"none" placeholder:"LOGS" help:"A file, a folder or a glob, local or under s3://bucket/. Repeats."`
	Output        string         `required:"" placeholder:"WAREHOUSE" help:"A folder or s3://bucket/prefix."`
	JSON          bool           `name:"json" help:"Print the summary as JSON."`
	DryRun        bool           `help:"Show what would be read, and write nothing."`
	Rebuild       bool           `help:"Recompute every table with these settings, from what the warehouse holds."`
	Reset         []string       `placeholder:"SETTING" help:"Return a setting to its default, with --rebuild. Repeats."`
	Metrics       string         `placeholder:"FILE|URL" help:"Write Prometheus metrics to a file, or push them to a Pushgateway, also when the run fails."`
	GeoDB         *string        `name:"geo-db" placeholder:"FILE" help:"A MaxMind or DB-IP .mmdb file for countries, local or on S3. The warehouse remembers it; '' forgets it."`
	KeepSnapshots *time.Duration `placeholder:"DURATION" help:"How long Iceberg tables keep replaced snapshots and their files. The warehouse remembers it. Default: 24h."`
	lockFlags
	catalogFlags

	MaxRejected  share  `group:"Input" default:"10%" help:"Leave out a file of 100 lines or more with a greater share of rejects."`
	ChangedFiles string `group:"Input" enum:"leave-out,replace,add" default:"leave-out" help:"For a name that now holds other lines for the same time: leave-out, replace or add."`
	logFlags

	resourceFlags
	Shards int `group:"Tuning" placeholder:"N" help:"Shards of each day, up to 256. Default: from the size of the data."`
	executorFlags
}

type lockFlags struct {
	LockWait time.Duration `default:"2m" help:"How long to wait for another run to finish."`
	Lease    time.Duration `hidden:""` // so that tests needn't wait for the real one to lapse
}

func (f lockFlags) options() warehouse.LockOptions {
	return warehouse.LockOptions{Wait: f.LockWait, Lease: f.Lease}
}

func (*runCommand) Help() string {
	return `Examples:

    clickmill run --input /var/log/nginx --exclude 'error*' --output warehouse
    clickmill run --input 's3://logs/web/{yyyy}/{mm}/{dd}' --from 3d --output s3://lake/clicks --format parquet

The warehouse records its settings, and a run takes from it those that it is not given. Changing one needs --rebuild.`
}

func (r *runCommand) Run(c *console, parsed *kong.Context) error {
	env, err := c.environment(r.resourceFlags)
	if err != nil {
		return err
	}
	if r.DryRun {
		return r.dryRun(c, env, parsed)
	}
	recorder, err := newRunRecorder(c, env, r.Output, r.Metrics)
	if err != nil {
		return err
	}
	summary, err := r.run(c, env, parsed)
	recorder.record(summary, err)
	return err
}

func (r *runCommand) runOptions(c *console, env coordinator.Environment, parsed *kong.Context) (coordinator.RunOptions, error) {
	options := coordinator.RunOptions{
		Logs: r.logs(r.Input), Output: r.Output, MaxRejected: float64(r.MaxRejected), ChangedFiles: r.ChangedFiles,
		Rebuild: r.Rebuild, Lock: r.options(), Shards: r.Shards, KeepSnapshots: r.KeepSnapshots, GeoDB: r.GeoDB,
		Catalog: r.catalogOptions(),
	}
	if r.KeepSnapshots != nil && *r.KeepSnapshots < 0 {
		return options, model.Refusef("--keep-snapshots %v is negative: give a time such as 24h, or 0s", *r.KeepSnapshots)
	}
	if r.Shards < 0 || r.Shards > segment.Buckets {
		return options, model.Refusef("--shards %d is not from 1 to %d", r.Shards, segment.Buckets)
	}
	var err error
	options.Inherited, err = inheritedSettings(parsed, r.Reset)
	if err != nil {
		return options, err
	}
	settings, err := coordinator.SettingsOf(c.ctx, env, options)
	if err != nil {
		return options, err
	}
	options.Dates, err = r.dates(settings)
	return options, err
}

func (r *runCommand) dryRun(c *console, env coordinator.Environment, parsed *kong.Context) error {
	options, err := r.runOptions(c, env, parsed)
	if err != nil {
		return err
	}
	dry, err := coordinator.PlanRun(c.ctx, env, options)
	if err != nil {
		return err
	}
	return c.show(r.JSON, dry, func(w io.Writer) { describeDryRun(w, dry) })
}

// run loads the logs and prints the summary. It may return a summary together with an error.
func (r *runCommand) run(c *console, env coordinator.Environment, parsed *kong.Context) (summary *coordinator.Summary, err error) {
	defer model.CatchPanic(&err) // here too, so that such a run is recorded
	options, err := r.runOptions(c, env, parsed)
	if err != nil {
		return nil, err
	}
	options.Executor, err = r.executor(c, env, r.Memory)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	progress := c.newProgress(env.Log)
	options.Progress = progress
	summary, err = coordinator.Run(c.ctx, env, options)
	progress.close()
	if err != nil && !errors.Is(err, coordinator.ErrCatalogBehind) {
		return summary, err
	}
	if err := c.show(r.JSON, summary, func(w io.Writer) { describeRun(w, summary, time.Since(start)) }); err != nil {
		return summary, err
	}
	return summary, cmp.Or(err, incompleteRunError(summary))
}

// incompleteRunError returns the error of a run that has published all but some of its input, or nil.
func incompleteRunError(summary *coordinator.Summary) error {
	if days := summary.DamagedDays; len(days) > 0 {
		return fmt.Errorf("%w (%d), and the others are published. %s: %s. Repair them with run --rebuild --input LOGS",
			errDamagedDays, len(days), days[0].Day, days[0].Reason)
	}
	if left := summary.FilesLeftOut; len(left) > 0 {
		return fmt.Errorf("%w (%d), and the rest is published. %s: %s", errLeftOut, len(left), left[0].URL, left[0].Reason)
	}
	return nil
}
