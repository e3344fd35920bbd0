package worker

import (
	"cmp"
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
)

// The parts of a job's memory that the sightings take, and each table's scratch counters.
const (
	sightingsShare = 6
	scratchShare   = 32
)

// A fillJob says which tables a task fills.
type fillJob struct {
	day        model.Day
	tables     tables.Set
	fragmented tables.Set // those that are written as fragments, for a later task to pack
	memory     int        // for all the tables and the sightings together
}

// A filling is a fillJob under way. It implements tables.Outputs.
type filling struct {
	fillJob
	*attempt
	files       *outputs
	tableMemory int
	sightings   *sightingWriter
	partials    []partial
	aggregators []*shuffle.HashAggregator // all that have to be closed
}

// fill calls feed, which passes the task's input to the tables. It then adds
// the tables' files, fragments, sightings and partial aggregates to the result.
func (a *attempt) fill(job fillJob, feed func(context.Context, *filling) error) error {
	sightingsMemory := job.memory / sightingsShare
	f := &filling{fillJob: job, attempt: a, tableMemory: job.memory, sightings: a.newSightingWriter(sightingsMemory)}
	if len(job.tables.From(tables.FromSightings)) > 0 {
		f.tableMemory -= sightingsMemory
	}
	err := a.writeFiles(job.day, func(ctx context.Context, files *outputs) error {
		f.files = files
		return feed(ctx, f)
	})
	if err == nil {
		a.result.Sightings, err = f.sightings.segments.Close()
	}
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
		memory += f.tables.MemoryOf(member, f.tableMemory)
	}
	out := f.files.open(memory, together.Schemas()...)
	if f.fragmented.Has(t) {
		out.format = table.Fragment
	}
	return out
}

func (f *filling) Partial(t *tables.Table) visits.Aggregator {
	groups := f.newAggregator(t.Counters(), f.tables.MemoryOf(t, f.tableMemory))
	f.partials = append(f.partials, partial{t, groups})
	return groups
}

func (f *filling) Scratch(counters int) visits.Aggregator {
	return f.newAggregator(counters, f.tableMemory/scratchShare)
}

func (f *filling) AddSighting(s *sightings.Sighting) { f.sightings.add(f.day, s) }

func (f *filling) newAggregator(counters, memory int) *shuffle.HashAggregator {
	aggregator := shuffle.NewHashAggregator(f.ctx, counters, memory)
	f.aggregators = append(f.aggregators, aggregator)
	return aggregator
}
