package worker

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/tables"
)

// A SessionizeTask fills tables from the visits of one shard on one day.
type SessionizeTask struct {
	Day    model.Day `json:"day"`
	Tables []string  `json:"tables"`
	Shard
	// Fragmented are the tables of which the shard has too few rows for a file of their own.
	Fragmented []string `json:"fragmented,omitempty"`
}

func (a *attempt) sessionize(task *SessionizeTask) error {
	walkMemory := a.memory / 3
	job := fillJob{
		day:        task.Day,
		tables:     tables.Named(task.Tables...),
		fragmented: tables.Named(task.Fragmented...),
		memory:     a.memory - walkMemory,
	}
	return a.fill(job, func(ctx context.Context, out *filling) error {
		sink := tables.NewVisitSink(job.tables, task.Day, a.rules, a.geo.Locator(), out)
		return task.Walk(ctx, a.store, a.rules, walkMemory, sink)
	})
}
