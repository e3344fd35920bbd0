package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/worker"
)

// Report calls use with the figures of a range of days. It takes no lock, and writes nothing to the warehouse.
func Report(ctx context.Context, env Environment, location string, query report.Query, use func(*report.Figures) error) error {
	if err := query.Check(); err != nil {
		return err
	}
	s, err := env.Open(ctx, location)
	if err != nil {
		return err
	}
	tasks, memory := env.Resources.ShareReading()
	flows := shuffle.NewSorter(memory / 4)
	defer flows.Close()
	var figures *report.Figures
	err = read(ctx, s, func(v warehouse.Snapshot) error {
		flows.Close() // of an earlier try
		env.allowFor(len(v.Sources))
		q := query
		notes, err := settleRange(&q, v.Manifest)
		if err != nil {
			return err
		}
		rules, err := rules.New(v.Settings)
		if err != nil {
			return err
		}
		shards := plan.NewView(v.Manifest, rules, q.From, q.To).ReportShards(q.From, q.To, tasks)
		job := worker.ReportJob{Store: s, Settings: v.Settings, Query: &q, Shards: shards, AtOnce: tasks, Memory: memory}
		if figures, err = job.Run(ctx, flows); err == nil {
			figures.Settings, figures.Timezone = *v.Settings, cmp.Or(v.Settings.Timezone, "as logged")
			figures.Notes = append(figures.Notes, notes...)
		}
		return err
	})
	if err != nil {
		return err
	}
	return use(figures)
}

// settleRange fills in the days that a query leaves open, and narrows it to those that the warehouse has.
func settleRange(q *report.Query, m *warehouse.Manifest) (notes []string, err error) {
	days := slices.DeleteFunc(slices.Sorted(maps.Keys(m.StatsByDay())), func(day model.Day) bool { return day < m.Pruned })
	if len(days) == 0 {
		return nil, model.Refusef("the warehouse has no day to report on")
	}
	first, last := days[0], days[len(days)-1]
	from, _ := slices.BinarySearch(days, q.From)
	end, _ := slices.BinarySearch(days, cmp.Or(q.To, last)+1)
	if from >= end {
		return nil, model.Refusef("the warehouse has no day in that range; the nearest that it has: %v", days[max(from-1, 0):min(from+1, len(days))])
	}
	if q.From != 0 && q.From < first || q.To > last {
		notes = append(notes, fmt.Sprintf("The range is narrowed to the days that the warehouse has, from %s to %s.", first, last))
	}
	q.From, q.To = max(cmp.Or(q.From, days[max(end-report.DefaultDays, 0)]), first), min(cmp.Or(q.To, last), last)
	return notes, nil
}
