package worker

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
)

// A ReportJob counts the visits of some shards. It runs in this process, and
// what exceeds its memory goes to local disk, so it only reads the warehouse.
type ReportJob struct {
	Store    store.Store
	Settings *settings.Settings
	Query    *report.Query
	Shards   []Shard
	AtOnce   int
	Memory   int // for each shard at work
}

// A survey is a jobs.ReportAggregator with the tallies that it counts in.
type survey struct {
	*jobs.ReportAggregator
	tallies []*shuffle.HashAggregator
}

func (s *survey) close() (err error) {
	for _, tally := range s.tallies {
		err = cmp.Or(err, tally.Close())
	}
	return err
}

// Run returns the figures, whose flows wait in flowSorter.
func (j *ReportJob) Run(ctx context.Context, flowSorter *shuffle.Sorter) (figures *report.Figures, err error) {
	var mu sync.Mutex
	var sum *survey // the first to finish takes in the others
	group, walking := errgroup.WithContext(ctx)
	group.SetLimit(j.AtOnce)
	for i := range j.Shards {
		group.Go(func() error {
			s := j.newSurvey(ctx)
			err := j.walk(walking, &j.Shards[i], s.ReportAggregator)
			mu.Lock()
			defer mu.Unlock()
			if sum == nil {
				sum = s
				return err
			} else if err == nil {
				sum.Add(s.ReportAggregator)
			}
			return cmp.Or(err, s.close())
		})
	}
	if err = group.Wait(); sum == nil {
		sum = j.newSurvey(ctx)
	}
	if err == nil {
		figures, err = sum.Figures(ctx, flowSorter)
	}
	return figures, cmp.Or(sum.close(), err) // counts that fell short may have caused the other error
}

func (j *ReportJob) newSurvey(ctx context.Context) *survey {
	memory := j.Memory / 3 * 2
	if len(j.Shards) > j.AtOnce { // the sum is held beside them
		memory = memory * j.AtOnce / (j.AtOnce + 1)
	}
	s := &survey{}
	s.ReportAggregator = jobs.NewReportAggregator(j.Query, func(counters, share int) visits.Aggregator {
		s.tallies = append(s.tallies, shuffle.NewHashAggregator(ctx, counters, memory/jobs.ReportAggregatorShares*share))
		return s.tallies[len(s.tallies)-1]
	})
	return s
}

func (j *ReportJob) walk(ctx context.Context, shard *Shard, s *jobs.ReportAggregator) error {
	rules, err := rules.New(j.Settings)
	if err != nil {
		return err
	}
	if j.Query.MinPageViews > 0 {
		active := &jobs.ActiveUsers{Query: j.Query}
		if err := shard.Walk(ctx, j.Store, rules, j.Memory/3, active); err != nil {
			return err
		}
		s.Keep = active.Has
	}
	return shard.Walk(ctx, j.Store, rules, j.Memory/3, s)
}
