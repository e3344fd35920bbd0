package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// buildTables stages the files of every partition that is out of date, and puts them in the manifest.
func (a *attempt) buildTables(ctx context.Context) error {
	change := plan.Change{Lines: a.changedLines, Everything: a.recomputeAll}
	stale := plan.StaleDays(a.manifest, change, a.Settings.VisitGap)
	if len(stale) == 0 {
		return nil
	}
	days := stale.Days()
	view := plan.NewView(a.manifest, a.rules, days[0], days[len(days)-1])
	daysByTable := map[string][]model.Day{}
	for _, day := range days {
		for _, schema := range tablesToWrite(view.Stats(day), stale[day]) {
			daysByTable[schema.Name] = append(daysByTable[schema.Name], day)
		}
	}
	if err := a.warehouse.CheckForeign(ctx, a.manifest, daysByTable); err != nil {
		return err
	}
	staged, err := a.stageTables(ctx, view, stale)
	if err != nil {
		return err
	}
	for _, day := range days {
		written := tablesToWrite(view.Stats(day), stale[day])
		d := a.manifest.Day(day)
		for _, schema := range tables.Tables(model.AllKinds) {
			if slices.Contains(written, schema) {
				d.Replace(schema.Name, staged[partition{schema.Name, day}])
			} else if stale[day] == plan.AllTables {
				d.Drop(schema.Name)
			}
		}
	}
	a.needsCommit = true
	return nil
}

func tablesToWrite(day source.DayStats, scope plan.Scope) []*table.Schema {
	switch {
	case day.Lines == 0:
		return nil
	case scope == plan.AllTables:
		return tables.Tables(day.Kinds)
	default:
		return tables.VisitTables(day.Kinds)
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
func (a *attempt) stageTables(ctx context.Context, view *plan.View, stale plan.Stale) (stagedFiles, error) {
	sizer := plan.NewSizer(view, stale, plan.SizeOptions{Slots: a.Executor.Slots(), Shards: a.Shards, Compressed: a.Settings.Compression != "none"})
	var sessionize, lines []worker.Task
	for _, day := range stale.Days() {
		sessionize = append(sessionize, sizer.SessionizeTasks(day)...)
		if stale[day] == plan.AllTables {
			sessionize = append(sessionize, a.compact(day)...)
			lines = append(lines, sizer.LinesTasks(day)...)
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
		r[day] = &worker.ReduceTask{Day: day, Totals: make([]int64, len(shard.Totals))}
	}
	task := r[day]
	task.Shards++
	task.Fragments = append(task.Fragments, shard.Fragments...)
	task.Partials = append(task.Partials, segment.Inputs(shard.Partials)...)
	for i, total := range shard.Totals {
		task.Totals[i] += total
	}
}
