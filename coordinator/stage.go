package coordinator

import (
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

// stageDays runs the sessionize and reduce phases. It takes out of stale the tables that it only appends to.
func (a *attempt) stageDays(ctx context.Context, stale plan.Stale) (*dayWork, error) {
	work := &dayWork{staged: stagedFiles{}, sightings: map[sightedInput][]model.Segment{}, visits: remainingWork{}, lines: remainingWork{}}
	days := stale.Days()
	if len(days) == 0 {
		return work, nil
	}
	work.view = plan.NewView(a.manifest, a.rules, days[0], days[len(days)-1])
	if !a.recomputeAll {
		work.appends = a.openDays.TakeAppends(stale, a.manifest, work.view, a.rules)
	}
	sizer := plan.NewSizer(work.view, stale, a.sizeOptions())
	var sessionize, lines []worker.Task
	for _, day := range days {
		sessionize = append(sessionize, sizer.SessionizeTasks(day, stale[day].FedBy(tables.FromVisits))...)
		lines = append(lines, sizer.LinesTasks(day, stale[day].FedBy(tables.FromLines))...)
		lines = append(lines, sizer.AppendTasks(day, work.appends[day])...)
		if _, hasNewLines := a.changedLines[day]; hasNewLines {
			sessionize = append(sessionize, a.compact(day)...)
		}
	}
	sessionize, reduce := sizer.Balance(sessionize, lines)

	err := a.execute(ctx, phaseSessionize, sessionize, func(i int, result *worker.Result) {
		work.add(&sessionize[i], result)
		a.manifest.AddSegments(result.Segments) // of a compaction
	})
	if err != nil {
		return nil, err
	}
	reduce = append(reduce, work.visits.tasks(a.sizeOptions())...)
	err = a.execute(ctx, phaseReduce, reduce, func(i int, result *worker.Result) { work.add(&reduce[i], result) })
	return work, err
}

// compact takes a day's small segments out of the manifest, and returns the tasks that
// write fewer in their place. Other tasks can still read the old ones until the commit.
func (a *attempt) compact(day model.Day) []worker.Task {
	d := a.manifest.Day(day)
	tasks, untouched := plan.Compaction(d.Segments, warehouse.Keys{Generation: a.manifest.Generation})
	d.Segments = untouched
	return tasks
}

type partition struct {
	table string
	day   model.Day
}

// stagedFiles are the files that tasks have written for each partition.
type stagedFiles map[partition][]warehouse.File

func (s stagedFiles) add(_ int, result *worker.Result) {
	for _, file := range result.Files {
		key := partition{file.Table, file.Day}
		s[key] = append(s[key], file.File)
	}
}

// dayWork is what the tasks over the stale days have written.
type dayWork struct {
	view      *plan.View
	appends   map[model.Day]plan.Append
	staged    stagedFiles
	sightings map[sightedInput][]model.Segment
	// What the tasks over visits and over lines leave to later phases.
	visits, lines remainingWork
}

type sightedInput struct {
	day   model.Day
	input tables.Input
}

func (w *dayWork) add(task *worker.Task, result *worker.Result) {
	w.staged.add(0, result)
	var source sightedInput
	switch {
	case task.Sessionize != nil:
		source = sightedInput{task.Sessionize.Day, tables.FromVisits}
		w.visits.add(source.day, result)
	case task.Lines != nil:
		source = sightedInput{task.Lines.Day, tables.FromLines}
		w.lines.add(source.day, result)
	default:
		return
	}
	w.sightings[source] = append(w.sightings[source], result.Sightings...)
}

// remainingWork is the fragments and partial aggregates that tasks have left of each day.
type remainingWork map[model.Day]*worker.ReduceTask

func (r remainingWork) add(day model.Day, shard *worker.Result) {
	if r[day] == nil {
		r[day] = &worker.ReduceTask{Day: day}
	}
	r[day].Add(shard)
}

func (r remainingWork) tasks(o plan.SizeOptions) []worker.Task {
	var tasks []worker.Task
	for _, day := range slices.Sorted(maps.Keys(r)) {
		tasks = append(tasks, plan.ReduceTasks(r[day], o)...)
	}
	return tasks
}
