package worker

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A SessionizeTask makes one day's visits of a shard: the rows of
// tables.UserTables, and its part of the aggregates.
type SessionizeTask struct {
	Day model.Day `json:"day"`
	Shard
	// Whole are the tables of which it has enough rows for a file. Those of the others become fragments.
	Whole []string `json:"whole,omitempty"`
}

func (a *attempt) sessionize(task *SessionizeTask) error {
	// In 32nds of the memory: 11 to walk, 6 for the tables, 15 for the tallies.
	unit := a.memory / 32
	tallyUnits := map[string]int{"dw_page_flow": 10, "dw_page": 3}
	tallies := map[*table.Schema]*shuffle.HashAggregator{}
	err := a.writing(task.Day, func(ctx context.Context, o *outputs) error {
		open := func(schema *table.Schema) table.Rows {
			out := o.open(unit, schema)
			if schema == tables.PageViews {
				out.memory = 2 * unit
			}
			if !slices.Contains(task.Whole, schema.Name) {
				out.format = table.Fragment
			}
			return out
		}
		newTally := func(schema *table.Schema, counters int) visits.Aggregator {
			tallies[schema] = shuffle.NewHashAggregator(a.ctx, counters, max(tallyUnits[schema.Name], 1)*unit)
			return tallies[schema]
		}
		return task.Walk(ctx, a.store, a.rules, 11*unit, tables.NewDaySink(&a.Settings, task.Day, open, newTally))
	})
	if err == nil {
		err = a.writePartials(task.Day, tallies, 8*unit)
	}
	for _, tally := range tallies {
		err = cmp.Or(err, tally.Close())
	}
	return err
}

// writePartials files the shard's counters like lines, each aggregate in the cell of its number.
func (a *attempt) writePartials(day model.Day, tallies map[*table.Schema]*shuffle.HashAggregator, memory int) (err error) {
	partials := segment.NewWriter(a.ctx, a.store, memory, a.Keys().Scratch)
	a.result.Totals = make([]int64, len(tables.Aggregates))
	e := segment.Entry{ChunkID: 1}
	for i, aggregate := range tables.Aggregates {
		counters := aggregate.Counters()
		tallies[aggregate.Schema].Drain(func(key []byte, counts model.Counts) {
			e.Key, e.Body = key, e.Body[:0]
			for counter := range counters {
				e.Body = binary.AppendUvarint(e.Body, uint64(counts.Value(counter)))
			}
			partials.Add(day, i, &e)
			a.result.Totals[i] += counts.Value(aggregate.Share)
		})
	}
	a.result.Partials, err = partials.Close()
	return err
}

// addPartial is the reverse of what writePartials does to one row.
func addPartial(counts model.Counts, e *segment.Entry) {
	for counter, rest := 0, e.Body; len(rest) > 0; counter++ {
		n, size := binary.Uvarint(rest)
		counts.Add(counter, int64(n))
		rest = rest[size:]
	}
}
