package worker

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A LinesTask fills tables from some of a day's lines.
type LinesTask struct {
	Day    model.Day       `json:"day"`
	Tables []string        `json:"tables"`
	Inputs []segment.Input `json:"inputs"`
}

func (a *attempt) lines(task *LinesTask) error {
	readerMemory := a.memory / 4
	job := fillJob{day: task.Day, tables: tables.Named(task.Tables...), memory: a.memory - readerMemory}
	return a.fill(job, func(ctx context.Context, out *filling) error {
		sink := tables.NewLineSink(job.tables, task.Day, a.rules, out)
		query := segment.Everything
		query.Payloads = sink.NeedsPayloads()
		var r model.Record
		return segment.NewReader(a.store, readerMemory).Scan(ctx, task.Inputs, query, func(e *segment.Entry) {
			e.ToRecord(&r)
			sink.Add(&r)
		})
	})
}
