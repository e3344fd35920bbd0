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

// buildTables stages the files of every partition that is out of date, and puts them in the manifest.
func (a *attempt) buildTables(ctx context.Context) error {
	chosen, err := tables.Choose(a.Settings.Tables)
	if err != nil {
		return err
	}
	if plan.HasOtherVersions(a.manifest, chosen) {
		a.summary.SchemaChanged = true
	}
	stale := plan.StaleDays(a.manifest, chosen, a.change(), a.Settings.VisitGap)
	days := a.holdBack(stale.Days())
	if len(days) == 0 {
		return nil
	}
	maps.DeleteFunc(stale, func(day model.Day, _ tables.Set) bool { return a.manifest.Day(day).Outdated })
	daysByTable := map[string][]model.Day{}
	for _, day := range days {
		for _, t := range stale[day] {
			daysByTable[t.Name] = append(daysByTable[t.Name], day)
		}
	}
	if err := a.warehouse.CheckForeign(ctx, a.manifest, daysByTable); err != nil {
		return err
	}
	view := plan.NewView(a.manifest, a.rules, days[0], days[len(days)-1])
	var appends map[model.Day]plan.Append
	if !a.recomputeAll {
		appends = a.openDays.TakeAppends(stale, a.manifest, view, a.rules)
	}
	staged, err := a.stageTables(ctx, view, stale, appends)
	if err != nil {
		return err
	}
	for _, day := range days {
		d := a.manifest.Day(day)
		for _, t := range stale[day] {
			d.Replace(t.Name, t.Version, staged[partition{t.Name, day}])
		}
		for _, t := range appends[day].Tables {
			d.Append(t.Name, staged[partition{t.Name, day}])
		}
		dropAllBut(d, plan.TablesOf(view.Stats(day), chosen))
	}
	a.needsCommit = true
	return nil
}

func dropAllBut(d *warehouse.Day, kept tables.Set) {
	keptNames := kept.Names()
	for name := range d.Partitions {
		if !slices.Contains(keptNames, name) {
			d.Drop(name)
		}
	}
}

type partition struct {
	table string
	day   model.Day
}

// stagedFiles are the files that tasks have written for each partition.
type stagedFiles map[partition][]warehouse.File

func (s stagedFiles) add(result *worker.Result) {
	for _, file := range result.Files {
		key := partition{file.Table, file.Day}
		s[key] = append(s[key], file.File)
	}
}

// stageTables runs the sessionize and reduce phases.
func (a *attempt) stageTables(ctx context.Context, view *plan.View, stale plan.Stale, appends map[model.Day]plan.Append) (stagedFiles, error) {
	sizer := plan.NewSizer(view, stale, plan.SizeOptions{Slots: a.Executor.Slots(), Shards: a.Shards, Compressed: a.Settings.Compression != "none"})
	var sessionize, lines []worker.Task
	for _, day := range stale.Days() {
		sessionize = append(sessionize, sizer.SessionizeTasks(day, stale[day].From(tables.FromVisits))...)
		lines = append(lines, sizer.LinesTasks(day, stale[day].From(tables.FromLines))...)
		lines = append(lines, sizer.AppendTasks(day, appends[day])...)
		if _, hasNewLines := a.changedLines[day]; hasNewLines {
			sessionize = append(sessionize, a.compact(day)...)
		}
	}
	sessionize, reduce := sizer.Balance(sessionize, lines)

	staged := stagedFiles{}
	remaining := remainingWork{}
	err := a.execute(ctx, phaseSessionize, sessionize, func(i int, result *worker.Result) {
		staged.add(result)
		addSegments(a.manifest, result.Segments) // of a compaction
		if task := sessionize[i].Sessionize; task != nil {
			remaining.add(task.Day, result)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, day := range stale.Days() {
		if remaining[day] != nil {
			reduce = append(reduce, sizer.ReduceTasks(remaining[day])...)
		}
	}
	err = a.execute(ctx, phaseReduce, reduce, func(_ int, result *worker.Result) { staged.add(result) })
	return staged, err
}

// compact takes a day's small segments out of the manifest, and returns the tasks that
// write fewer in their place. Other tasks can still read the old ones until the commit.
func (a *attempt) compact(day model.Day) []worker.Task {
	d := a.manifest.Day(day)
	tasks, untouched := plan.Compaction(d.Segments, warehouse.Keys{Generation: a.manifest.Generation})
	d.Segments = untouched
	return tasks
}

// remainingWork is what the shards of each day leave to the reduce phase.
type remainingWork map[model.Day]*worker.ReduceTask

func (r remainingWork) add(day model.Day, shard *worker.Result) {
	if r[day] == nil {
		r[day] = &worker.ReduceTask{Day: day}
	}
	r[day].Add(shard)
}
