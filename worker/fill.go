package worker

import (
	"cmp"
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
)

// scratchShare is the part of a job's memory that each table's scratch counters may take.
const scratchShare = 32

// A fillJob says which tables a task fills.
type fillJob struct {
	day        model.Day
	tables     tables.Set
	fragmented tables.Set // those that are written as fragments, for a later task to pack
	memory     int        // for all the tables together
}

// A filling is a fillJob under way. It implements tables.Outputs.
type filling struct {
	fillJob
	*attempt
	files       *outputs
	partials    []partial
	aggregators []*shuffle.HashAggregator // all that have to be closed
}

// fill calls feed, which passes the task's input to the tables. It then adds
// the tables' files, fragments and partial aggregates to the result.
func (a *attempt) fill(job fillJob, feed func(context.Context, tables.Outputs) error) error {
	f := &filling{fillJob: job, attempt: a}
	err := a.writeFiles(job.day, func(ctx context.Context, files *outputs) error {
		f.files = files
		return feed(ctx, f)
	})
	if err == nil {
		// The memory of the task's input is free by now.
		err = a.writePartials(job.day, f.partials, a.memory-job.memory)
	}
	for _, aggregator := range f.aggregators {
		err = cmp.Or(err, aggregator.Close())
	}
	return err
}

func (f *filling) Rows(t *tables.Table) table.Rows {
	subsets := f.tables.Where(func(other *tables.Table) bool { return other.SubsetOf == t })
	together := append(tables.Set{t}, subsets...)
	memory := 0
	for _, member := range together {
		memory += member.MemoryOf(f.fillJob.memory)
	}
	out := f.files.open(memory, together.Schemas()...)
	if f.fragmented.Has(t) {
		out.format = table.Fragment
	}
	return out
}

func (f *filling) Partial(t *tables.Table) visits.Aggregator {
	groups := f.newAggregator(t.Counters(), t.MemoryOf(f.fillJob.memory))
	f.partials = append(f.partials, partial{t, groups})
	return groups
}

func (f *filling) Scratch(counters int) visits.Aggregator {
	return f.newAggregator(counters, f.fillJob.memory/scratchShare)
}

func (f *filling) newAggregator(counters, memory int) *shuffle.HashAggregator {
	aggregator := shuffle.NewHashAggregator(f.ctx, counters, memory)
	f.aggregators = append(f.aggregators, aggregator)
	return aggregator
}
