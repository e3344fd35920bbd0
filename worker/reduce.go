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

// A ReduceTask finishes what other tasks have left of a day's tables. It packs
// fragments into one file for each table, and adds up the parts of aggregates.
type ReduceTask struct {
	Day       model.Day       `json:"day"`
	Fragments []Fragment      `json:"fragments,omitempty"`
	Partials  []segment.Input `json:"partials,omitempty"`
	Totals    Totals          `json:"totals,omitempty"` // of the aggregates to add up
	Parts     int             `json:"parts,omitempty"`  // how many tasks the partials come from
}

// Add takes on what one more task has left.
func (t *ReduceTask) Add(result *Result) {
	if t.Totals == nil {
		t.Totals = Totals{}
	}
	t.Parts++
	t.Fragments = append(t.Fragments, result.Fragments...)
	t.Partials = append(t.Partials, segment.Inputs(result.Partials)...)
	t.Totals.Add(result.Totals)
}

// reduce writes one table at a time, so that each can have much of the memory.
func (a *attempt) reduce(task *ReduceTask) error {
	return a.writeFiles(task.Day, func(ctx context.Context, files *outputs) error {
		reader := segment.NewReader(a.store, a.memory/4)
		for _, t := range tables.All() {
			var out *output
			var err error
			if totals, isListed := task.Totals[t.Name]; isListed {
				out = files.open(a.memory/4, t.Schema)
				err = a.addUp(ctx, reader, task, t, t.GroupWriter(task.Day, totals, out))
			} else {
				out = files.open(a.memory/2, t.Schema)
				err = a.pack(ctx, task.Fragments, t.Schema, out)
			}
			if err != nil {
				return err
			}
			if err := out.finish(); err != nil {
				return err
			}
		}
		return nil
	})
}

// addUp calls write for each key of an aggregate, with the sums of its partial counters.
func (a *attempt) addUp(ctx context.Context, reader *segment.Reader, task *ReduceTask, t *tables.Table, write func([]byte, model.Counts)) error {
	bucket := partialBucket(t)
	query := segment.Query{First: bucket, End: bucket + 1}
	if task.Parts == 1 { // no key comes twice, so there is nothing to add
		counts := make(model.Counts, t.Counters()*model.CountSize)
		return reader.Scan(ctx, task.Partials, query, func(e *segment.Entry) {
			clear(counts)
			addPartial(counts, e)
			write(e.Key, counts)
		})
	}
	sums := shuffle.NewHashAggregator(ctx, t.Counters(), a.memory/2)
	err := reader.Scan(ctx, task.Partials, query, func(e *segment.Entry) { addPartial(sums.At(e.Key), e) })
	if err == nil {
		sums.Drain(write)
	}
	return cmp.Or(err, sums.Close())
}

// pack copies the rows of one table's fragments to out.
func (a *attempt) pack(ctx context.Context, fragments []Fragment, schema *table.Schema, out *output) error {
	for _, fragment := range fragments {
		if fragment.Table != schema.Name {
			continue
		}
		body, err := a.store.Read(ctx, fragment.Key, "", 0, fragment.Size)
		if err != nil {
			return err
		}
		err = table.Unpack(body, schema, out.writer())
		_ = body.Close() // Unpack has checked all that was read
		if err != nil {
			return fmt.Errorf("%s: %w", a.store.URL(fragment.Key), err)
		}
	}
	return nil
}
