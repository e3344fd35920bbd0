package worker

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
)

// A ReportJob counts the visits of some shards. It runs in this process, and
// spills to local disk, so it only reads the warehouse.
type ReportJob struct {
	Store    store.Store
	Settings *settings.Settings
	Query    *report.Query
	Shards   []Shard
	AtOnce   int // how many shards are counted at the same time
	Memory   int // for each of those
}

// Run returns the figures. Their flows stay in flowSorter.
func (j *ReportJob) Run(ctx context.Context, flowSorter *shuffle.Sorter) (*report.Figures, error) {
	var mu sync.Mutex
	var total *reportCounts // the first shard to finish, to which the others are added
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(j.AtOnce)
	for i := range j.Shards {
		group.Go(func() error {
			counts := j.newCounts(ctx)
			if err := j.countShard(groupCtx, &j.Shards[i], counts.Aggregator); err != nil {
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
		total = j.newCounts(ctx)
	}
	var figures *report.Figures
	if err == nil {
		figures, err = total.Figures(ctx, flowSorter)
	}
	// A failed spill comes first, because the counts that it lost may have caused the other error.
	return figures, cmp.Or(total.close(), err)
}

func (j *ReportJob) countShard(ctx context.Context, shard *Shard, aggregator *report.Aggregator) error {
	lineRules, err := rules.New(j.Settings)
	if err != nil {
		return err
	}
	walk := func(sink visits.VisitSink) error {
		return shard.Walk(ctx, j.Store, lineRules, j.Memory/3, sink)
	}
	return j.Query.WalkSelected(walk, aggregator)
}

// reportCounts are an aggregator and the tables that it counts in.
type reportCounts struct {
	*report.Aggregator
	tables []*shuffle.HashAggregator
}

func (j *ReportJob) newCounts(ctx context.Context) *reportCounts {
	memory := j.Memory / 3 * 2 // the walk has the rest
	if len(j.Shards) > j.AtOnce {
		// The total is held beside the shards that are being counted.
		memory = memory * j.AtOnce / (j.AtOnce + 1)
	}
	counts := &reportCounts{}
	counts.Aggregator = report.NewAggregator(j.Query, func(counters, share int) visits.Aggregator {
		table := shuffle.NewHashAggregator(ctx, counters, memory/report.MemoryShares*share)
		counts.tables = append(counts.tables, table)
		return table
	})
	return counts
}

func (c *reportCounts) close() (err error) {
	for _, table := range c.tables {
		err = cmp.Or(err, table.Close())
	}
	return err
}
