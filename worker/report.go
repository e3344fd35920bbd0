package worker

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A ReportJob counts a report from the stored lines. It runs in this process,
// and spills to local disk, so it only reads the warehouse.
type ReportJob struct {
	Store    store.Store
	Settings *settings.Settings
	Locate   visits.Locator // nil without a geo database
	Query    *report.Query

	Shards         []Shard           // the visitors of the range
	PreviousShards []Shard           // those of the period before it, if the report compares with that
	Days           [][]segment.Input // all lines of the range, by day
	Sightings      []segment.Input   // that give the visitors' first days; empty if the warehouse keeps none

	AtOnce int // how many parts are counted at the same time
	Memory int // for each of those
}

// A reportPart is a share of the job that can be counted by itself.
type reportPart func(context.Context, *reportCounts) error

// Run returns the figures. Their flows stay in flowSorter.
func (j *ReportJob) Run(ctx context.Context, flowSorter *shuffle.Sorter) (*report.Figures, error) {
	var mu sync.Mutex
	var total *reportCounts // the first part to finish, to which the others are added
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(j.AtOnce)
	for _, count := range j.parts() {
		group.Go(func() error {
			counts, err := j.newCounts(ctx)
			if err != nil {
				return err
			}
			if err := count(groupCtx, counts); err != nil {
				return cmp.Or(err, counts.close())
			}
			mu.Lock()
			defer mu.Unlock()
			if total == nil {
				total = counts
				return nil
			}
			total.Merge(counts.Aggregator)
			return counts.close()
		})
	}
	err := group.Wait()
	if total == nil {
		return nil, err
	}
	var figures *report.Figures
	if err == nil {
		figures, err = total.Figures(ctx, flowSorter)
	}
	// A failed spill comes first, because the counts that it lost may have caused the other error.
	return figures, cmp.Or(total.close(), err)
}

// parts returns at least one part.
func (j *ReportJob) parts() []reportPart {
	var parts []reportPart
	for i := range j.Shards {
		parts = append(parts, func(ctx context.Context, counts *reportCounts) error {
			return counts.CountVisits(j.walk(ctx, &j.Shards[i], counts.rules), j.firstDays(ctx, &j.Shards[i]))
		})
	}
	for i := range j.PreviousShards {
		parts = append(parts, func(ctx context.Context, counts *reportCounts) error {
			return counts.CountPreviousVisits(j.walk(ctx, &j.PreviousShards[i], counts.rules))
		})
	}
	// Each day's lines are read in two halves, so that even a report of one day uses two cores.
	halves := []segment.Query{{End: segment.Buckets}, {First: segment.Unkeyed, End: segment.AllBuckets}}
	for slot := range j.AtOnce {
		parts = append(parts, func(ctx context.Context, counts *reportCounts) error {
			reader := segment.NewReader(j.Store, j.readingMemory())
			for n := slot; n < len(halves)*len(j.Days); n += j.AtOnce {
				scan := scanRecords(ctx, reader, j.Days[n%len(j.Days)], halves[n/len(j.Days)])
				if err := counts.CountLines(scan); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return parts
}

// readingMemory is what a part may read and sort with. Its counts have the rest.
func (j *ReportJob) readingMemory() int { return j.Memory / 3 }

func (j *ReportJob) walk(ctx context.Context, shard *Shard, lineRules *rules.Rules) report.Walk {
	return func(sink visits.VisitSink) error {
		return shard.Walk(ctx, j.Store, lineRules, j.readingMemory(), sink)
	}
}

// firstDays returns the first days of a shard's visitors, or nil if the warehouse keeps none.
func (j *ReportJob) firstDays(ctx context.Context, visitors *Shard) report.FirstDays {
	if len(j.Sightings) == 0 {
		return nil
	}
	shard := Shard{First: visitors.First, End: visitors.End, Own: j.Sightings}
	return func(visit func(uid []byte, first model.Day)) error {
		return scanFirstDays(ctx, j.Store, shard, j.readingMemory(), visit)
	}
}

func scanRecords(ctx context.Context, reader *segment.Reader, inputs []segment.Input, query segment.Query) report.Scan {
	return func(visit func(*model.Record)) error {
		var record model.Record
		return reader.Scan(ctx, inputs, query, func(e *segment.Entry) {
			e.ToRecord(&record)
			visit(&record)
		})
	}
}

// reportCounts are an aggregator, the rules that it applies, and the tables that it counts in.
type reportCounts struct {
	*report.Aggregator
	rules  *rules.Rules
	tables []*shuffle.HashAggregator
}

func (j *ReportJob) newCounts(ctx context.Context) (*reportCounts, error) {
	lineRules, err := rules.New(j.Settings)
	if err != nil {
		return nil, err
	}
	// The total is held beside the parts that are being counted.
	memory := (j.Memory - j.readingMemory()) * j.AtOnce / (j.AtOnce + 1)
	counts := &reportCounts{rules: lineRules}
	counts.Aggregator = report.NewAggregator(j.Query, lineRules, j.Locate, func(counters, share int) visits.Aggregator {
		table := shuffle.NewHashAggregator(ctx, counters, memory/report.MemoryShares*share)
		counts.tables = append(counts.tables, table)
		return table
	})
	return counts, nil
}

func (c *reportCounts) close() (err error) {
	for _, table := range c.tables {
		err = cmp.Or(err, table.Close())
	}
	return err
}
