package worker

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A LinesTask writes a file of each of tables.LineTables, from some of a day's lines.
type LinesTask struct {
	Day    model.Day       `json:"day"`
	Inputs []segment.Input `json:"inputs"`
}

func (a *attempt) lines(task *LinesTask) error {
	return a.writing(task.Day, func(ctx context.Context, o *outputs) error {
		detail := tables.NewDetailRows(a.rules, o.open(a.memory/3, tables.Detail, tables.Origin))
		appTables := make([]table.Rows, len(tables.AppTables))
		for i, schema := range tables.AppTables {
			appTables[i] = o.open(a.memory/12, schema)
		}
		app := tables.NewAppRows(appTables)
		var r model.Record
		return segment.NewReader(a.store, a.memory/4).Scan(ctx, task.Inputs, segment.Everything, func(e *segment.Entry) {
			e.ToRecord(&r)
			detail.Add(&r)
			app.Add(&r)
		})
	})
}

// A ReduceTask finishes what the shards of a day have left: it packs fragments
// into one file a table, and adds up partial aggregates. It may have only one of the two.
type ReduceTask struct {
	Day       model.Day       `json:"day"`
	Fragments []Fragment      `json:"fragments,omitempty"`
	Partials  []segment.Input `json:"partials,omitempty"`
	Shards    int             `json:"shards,omitempty"` // that the partials come from
	Totals    []int64         `json:"totals,omitempty"`
}

func (a *attempt) reduce(task *ReduceTask) error {
	return a.writing(task.Day, func(ctx context.Context, o *outputs) error {
		for _, schema := range tables.UserTables(model.AllKinds) {
			if err := a.pack(ctx, task.Fragments, schema, o.open(a.memory/2, schema)); err != nil {
				return err
			}
		}
		reader := segment.NewReader(a.store, a.memory/4)
		for i, total := range task.Totals {
			out := o.open(a.memory/4, tables.Aggregates[i].Schema)
			if err := a.addUp(ctx, reader, task, i, tables.Aggregates[i].Rows(total, out)); err != nil {
				return err
			}
			if err := out.finish(); err != nil {
				return err
			}
		}
		return nil
	})
}

// addUp visits each key of an aggregate with the sums of its partial counters.
func (a *attempt) addUp(ctx context.Context, reader *segment.Reader, task *ReduceTask, aggregate int, visit func([]byte, model.Counts)) error {
	cell, counters := segment.Query{First: aggregate, End: aggregate + 1}, tables.Aggregates[aggregate].Counters()
	if task.Shards == 1 { // no key comes twice
		counts := make(model.Counts, counters*model.CountSize)
		return reader.Scan(ctx, task.Partials, cell, func(e *segment.Entry) {
			clear(counts)
			addPartial(counts, e)
			visit(e.Key, counts)
		})
	}
	tally := shuffle.NewHashAggregator(ctx, counters, a.memory/2)
	err := reader.Scan(ctx, task.Partials, cell, func(e *segment.Entry) { addPartial(tally.At(e.Key), e) })
	if err == nil {
		tally.Drain(visit)
	}
	return cmp.Or(err, tally.Close())
}

func (a *attempt) pack(ctx context.Context, fragments []Fragment, schema *table.Schema, out *output) error {
	for _, fragment := range fragments {
		if fragment.Table != schema.Name {
			continue
		}
		body, err := a.store.Read(ctx, fragment.Key, "", 0, fragment.Size)
		if err != nil {
			return err
		}
		err = table.Unpack(body, schema, out.started())
		if _ = body.Close(); err != nil {
			return fmt.Errorf("%s: %w", a.store.URL(fragment.Key), err)
		}
	}
	return out.finish()
}
