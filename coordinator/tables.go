package coordinator

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// staleDays returns the days whose visit tables are out of date, and for each whether its line tables are too.
func (p *pass) staleDays() map[model.Day]bool {
	stale := map[model.Day]bool{}
	spans, gap := p.m.StatsByDay(), int64(p.Settings.VisitGap/time.Second)
	for _, span := range p.touched {
		spans.Add(span) // lines that have gone met their neighbours too
	}
	for day := range p.touched {
		for neighbour, affected := range map[model.Day]bool{
			day - 2: reachesPastNext(spans, day-2, gap), day - 1: meets(spans, day-1, gap), day + 1: meets(spans, day, gap),
		} {
			if affected {
				stale[neighbour] = false
			}
		}
	}
	whole := slices.AppendSeq(lostDays(p.m), maps.Keys(p.touched))
	if p.Rebuild {
		whole = slices.AppendSeq(whole, maps.Keys(p.m.Days))
	}
	for _, day := range whole {
		stale[day] = true
	}
	maps.DeleteFunc(stale, func(day model.Day, _ bool) bool { return day < p.m.Pruned })
	return stale
}

func lostDays(m *warehouse.Manifest) (days []model.Day) {
	for day, d := range m.Days {
		if d.Has(func(p *warehouse.Partition) bool { return p.Lost }) {
			days = append(days, day)
		}
	}
	return days
}

// buildTables stages the files of every partition that is out of date, and puts them in the manifest.
func (p *pass) buildTables(ctx context.Context) error {
	stale := p.staleDays()
	if len(stale) == 0 {
		return nil
	}
	days := slices.Sorted(maps.Keys(stale))
	view := viewShards(p.m, p.rules, days[0], days[len(days)-1])
	tablesOf := func(day model.Day) []*table.Schema {
		switch span := view.spans[day]; {
		case span.Lines == 0:
			return nil
		case stale[day]:
			return tables.Tables(span.Kinds)
		default:
			return tables.VisitTables(span.Kinds)
		}
	}
	partitions := map[string][]model.Day{}
	for _, day := range days {
		for _, schema := range tablesOf(day) {
			partitions[schema.Name] = append(partitions[schema.Name], day)
		}
	}
	if err := p.warehouse.CheckForeign(ctx, p.m, partitions); err != nil {
		return err
	}
	files, err := p.runTablePhases(ctx, view, days, stale)
	if err != nil {
		return err
	}
	for _, day := range days {
		d, wanted := p.m.Day(day), tablesOf(day)
		for _, schema := range tables.Tables(model.AllKinds) {
			if slices.Contains(wanted, schema) {
				d.Replace(schema.Name, files[partition{schema.Name, day}])
			} else if stale[day] {
				d.Drop(schema.Name)
			}
		}
	}
	p.changed = true
	return nil
}

type partition struct {
	table string
	day   model.Day
}

// runTablePhases runs the sessionize and reduce phases, and returns the files that they staged.
func (p *pass) runTablePhases(ctx context.Context, view *shardsView, days []model.Day, withLines map[model.Day]bool) (map[partition][]warehouse.File, error) {
	sizes := newSizer(p, view, days, withLines)
	var early, lines []worker.Task
	for _, day := range days {
		if early = append(early, sizes.sessionizeTasks(day)...); withLines[day] {
			// The other tasks read the segments that compaction is about to replace, which stay until the commit.
			early, lines = append(early, p.planCompaction(p.m.Day(day))...), append(lines, sizes.linesTasks(day)...)
		}
	}
	early, lines = fillIdleSlots(early, lines, p.Executor.Slots())
	lines = sizes.fillLastRound(lines, p.Executor.Slots())

	files, leftovers := map[partition][]warehouse.File{}, map[model.Day]*worker.ReduceTask{}
	takeFiles := func(_ int, result *worker.Result) {
		for _, file := range result.Files {
			key := partition{file.Table, file.Day}
			files[key] = append(files[key], file.File)
		}
	}
	err := p.execute(ctx, phaseSessionize, early, func(i int, result *worker.Result) {
		takeFiles(i, result)
		if addSegments(p.m, result.Segments); early[i].Sessionize != nil {
			addLeftovers(leftovers, early[i].Sessionize.Day, result)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, day := range days {
		if leftovers[day] != nil {
			lines = append(lines, sizes.reduceTasks(leftovers[day])...)
		}
	}
	return files, p.execute(ctx, phaseReduce, lines, takeFiles)
}

// addLeftovers gathers what a day's shards leave to the reduce phase.
func addLeftovers(leftovers map[model.Day]*worker.ReduceTask, day model.Day, result *worker.Result) {
	if leftovers[day] == nil {
		leftovers[day] = &worker.ReduceTask{Day: day, Totals: make([]int64, len(result.Totals))}
	}
	task := leftovers[day]
	task.Shards++
	task.Fragments, task.Partials = append(task.Fragments, result.Fragments...), append(task.Partials, segment.Inputs(result.Partials)...)
	for i, total := range result.Totals {
		task.Totals[i] += total
	}
}
