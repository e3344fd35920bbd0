package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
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
	r := reporter{store: s, open: env.Open}
	r.tasks, r.memory = env.Resources.ShareReading()
	r.flows = shuffle.NewSorter(r.memory / 4)
	defer r.flows.Close()

	var figures *report.Figures
	// If a run replaces what is being read, read starts again on the new snapshot.
	err = read(ctx, s, func(snapshot warehouse.Snapshot) error {
		r.flows.Close() // empties what an earlier attempt left
		env.raiseHeapLimit(len(snapshot.Sources))
		figures, err = r.figures(ctx, snapshot, query)
		return err
	})
	if err != nil {
		return err
	}
	return use(figures)
}

// A reporter holds what every attempt at a report works with.
type reporter struct {
	store         store.Store
	open          source.Opener
	tasks, memory int // how many tasks run at once, and the memory of each
	flows         *shuffle.Sorter
}

func (r *reporter) figures(ctx context.Context, snapshot warehouse.Snapshot, asked report.Query) (*report.Figures, error) {
	days := plan.DaysWithLines(snapshot.Manifest)
	query, err := resolveRange(asked, days)
	if err != nil {
		return nil, err
	}
	var notes []string
	if (asked.From != 0 && asked.From < query.From) || asked.To > query.To {
		notes = append(notes, fmt.Sprintf("The range is narrowed to the days that the warehouse has, from %s to %s.", days[0], days[len(days)-1]))
	}
	if snapshot.NeedsMigration() {
		notes = append(notes, "Page views and visitors are counted by the rules of release 0.1, which wrote this warehouse, until a run migrates it.")
	}

	// A report is often made on another machine than the runs, which may not have their database.
	geo, err := worker.OpenGeo(ctx, r.open, snapshot.GeoDB)
	if model.IsRefusal(err) && !query.FiltersByPlace() {
		notes = append(notes, fmt.Sprintf("Only the countries that the logs name are shown: %v.", err))
	} else if err != nil {
		return nil, err
	}
	defer geo.Close()

	job, err := r.planJob(snapshot.Manifest, &query, days[0])
	if err != nil {
		return nil, err
	}
	job.Locate = geo.Locator()
	figures, err := job.Run(ctx, r.flows)
	if err != nil {
		return nil, err
	}
	figures.Settings = *snapshot.Settings
	figures.Timezone = cmp.Or(snapshot.Settings.Timezone, "as logged")
	figures.Notes = append(figures.Notes, notes...)
	return figures, nil
}

// planJob chooses what a report reads from a warehouse that begins with firstDay.
func (r *reporter) planJob(m *warehouse.Manifest, query *report.Query, firstDay model.Day) (*worker.ReportJob, error) {
	lineRules, err := rules.New(m.Settings)
	if err != nil {
		return nil, err
	}
	job := &worker.ReportJob{Store: r.store, Settings: m.Settings, Query: query, AtOnce: r.tasks, Memory: r.memory}
	job.Sightings, _ = plan.FirstDays(m)
	view := plan.NewView(m, lineRules, query.From, query.To)
	job.Shards = view.ReportShards(query.From, query.To, r.tasks)
	for day := query.From; day <= query.To; day++ {
		if view.Lines(day) > 0 {
			job.Days = append(job.Days, view.Inputs(day))
		}
	}
	// A period that the warehouse has only part of would make any traffic look like growth.
	if previous := query.Previous(); previous.From >= firstDay {
		previousView := plan.NewView(m, lineRules, previous.From, previous.To)
		job.PreviousShards = previousView.ReportShards(previous.From, previous.To, r.tasks)
	}
	return job, nil
}

// resolveRange fills in the ends that a query leaves open, and narrows its range to the warehouse's days.
func resolveRange(q report.Query, days []model.Day) (report.Query, error) {
	if len(days) == 0 {
		return q, model.Refusef("the warehouse has no day to report on")
	}
	first, last := days[0], days[len(days)-1]
	if q.To == 0 || q.To > last {
		q.To = last
	}
	// The days in the range are days[start:end].
	start, _ := slices.BinarySearch(days, q.From)
	end, _ := slices.BinarySearch(days, q.To+1)
	if start >= end {
		nearest := days[max(start-1, 0):min(start+1, len(days))]
		return q, model.Refusef("the warehouse has no day in that range; the nearest that it has: %v", nearest)
	}
	if q.From == 0 {
		q.From = days[max(end-report.DefaultDays, 0)]
	}
	q.From = max(q.From, first)
	return q, nil
}
