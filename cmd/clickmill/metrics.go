package main

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/metrics"
	"github.com/clickmill/clickmill/internal/warehouse"
)

const (
	// recordTimeout limits each step of recording a run that ended by itself.
	recordTimeout = 30 * time.Second
	// recordTimeoutAfterSignal is shorter, because a kill follows.
	recordTimeoutAfterSignal = 3 * time.Second
)

// A runRecorder stores how a run ended in its warehouse, and sends its metrics. It never changes the exit code.
type runRecorder struct {
	console   *console
	env       coordinator.Environment
	warehouse string
	sink      metrics.Sink // nil without --metrics
	started   time.Time
}

func newRunRecorder(c *console, env coordinator.Environment, warehouse, metricsTarget string) (*runRecorder, error) {
	r := &runRecorder{console: c, env: env, warehouse: warehouse, started: time.Now()}
	var err error
	if metricsTarget != "" {
		r.sink, err = metrics.NewSink(metricsTarget)
	}
	return r, err
}

// record takes what the run returned. The summary of a failed run may be nil.
func (r *runRecorder) record(summary *coordinator.Summary, runErr error) {
	ended := time.Now()
	run := warehouse.LastRun{
		Started:  r.started.UTC().Truncate(time.Second),
		Ended:    ended.UTC().Truncate(time.Second),
		Seconds:  ended.Sub(r.started).Round(time.Millisecond).Seconds(),
		ExitCode: exitCodeOf(r.console.causeOf(runErr)),
	}
	if summary != nil {
		run.FilesRead = summary.FilesRead
		run.FilesLeftOut = len(summary.FilesLeftOut)
		run.LinesParsed = summary.LinesParsed
		run.LinesRejected = summary.LinesRejected
		run.LinesSkipped = summary.LinesSkipped
	}
	succeeded := run.ExitCode == 0 || run.ExitCode == exitLeftOut
	if succeeded {
		run.LastSuccess = run.Ended
	}

	ctx, cancel := r.newContext()
	defer cancel()
	err := coordinator.RecordRun(ctx, r.env, r.warehouse, run)
	if err != nil && succeeded { // a failed run has already said what is wrong with the warehouse
		r.env.Log.Warn("could not record the run in the warehouse", "error", err)
	}
	if r.sink == nil {
		return
	}
	values := r.metricsOf(ctx, run)
	ctx, cancel = r.newContext() // a warehouse that doesn't respond has used up the first
	defer cancel()
	if err := r.sink.Send(ctx, values); err != nil {
		r.env.Log.Warn("could not write --metrics", "error", err)
	}
}

// newContext returns a context that outlasts a signal, so that a stopped run is recorded too.
func (r *runRecorder) newContext() (context.Context, context.CancelFunc) {
	timeout := recordTimeout
	if r.console.ctx.Err() != nil {
		timeout = recordTimeoutAfterSignal
	}
	return context.WithTimeout(context.WithoutCancel(r.console.ctx), timeout)
}

// metricsOf adds to a run's own figures what the warehouse knows, if that can be read.
func (r *runRecorder) metricsOf(ctx context.Context, run warehouse.LastRun) metrics.Run {
	values := metrics.Run{
		Warehouse:     warehouseLabel(r.warehouse),
		Ended:         run.Ended,
		Duration:      time.Duration(run.Seconds * float64(time.Second)),
		ExitCode:      run.ExitCode,
		LinesParsed:   run.LinesParsed,
		LinesRejected: run.LinesRejected,
		LinesSkipped:  run.LinesSkipped,
		FilesRead:     run.FilesRead,
		FilesLeftOut:  run.FilesLeftOut,
		LastSuccess:   run.LastSuccess,
	}
	status, err := coordinator.ReadStatus(ctx, r.env, r.warehouse, false)
	if err != nil {
		return values
	}
	values.NewestLine = status.NewestLine
	values.FilesLeftOut = len(status.FilesLeftOut)
	if values.LastSuccess.IsZero() && status.LastRun != nil {
		values.LastSuccess = status.LastRun.LastSuccess
	}
	return values
}

// warehouseLabel names a warehouse in the same way whether or not it can be opened, and without any password.
func warehouseLabel(location string) string {
	location = strings.ToValidUTF8(location, "\uFFFD")
	if !strings.Contains(location, "://") {
		path, _ := filepath.Abs(location)
		return path
	}
	u, err := url.Parse(location)
	if err != nil {
		return "invalid"
	}
	return u.Scheme + "://" + u.Host + strings.TrimRight(u.Path, "/")
}
