package coordinator

import (
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

// What a task costs, in nanoseconds for each line or row. Only the ratios matter.
const (
	sessionizeCost = 1000
	linesCost      = 600
	partialCost    = 350
	packCost       = 200
)

// How tasks are cut, and so how large files are. Lines are counted for plain
// text, where one takes about 350 bytes in the widest table.
const (
	minShardLines = 50_000
	minFileLines  = 400_000
	maxFileLines  = 3_000_000
	// Compressed, a file holds about this many times the lines; but a task that long would leave cores idle.
	packedMaxFactor = 6
	packedMinFactor = 2
)

// A sizer cuts the work of a run's days into tasks: few enough for large files, and enough for every slot.
type sizer struct {
	view               *shardsView
	shards             int   // --shards
	share              int64 // of the cost, for each slot
	minLines, maxLines int64 // of a file
}

func newSizer(p *pass, view *shardsView, days []model.Day, withLines map[model.Day]bool) *sizer {
	s := &sizer{view: view, shards: p.Shards, minLines: minFileLines, maxLines: maxFileLines}
	if p.Settings.Compression != "none" {
		s.minLines, s.maxLines = minFileLines*packedMinFactor, maxFileLines*packedMaxFactor
	}
	for _, day := range days {
		if s.share += view.total(day).Bucketed * sessionizeCost; withLines[day] {
			s.share += s.lines(day) * linesCost
		}
	}
	s.share = max(s.share/int64(p.Executor.Slots()), 1)
	return s
}

// sessionizeTasks makes as few shards as it can, since a day's only shard needs no packing.
func (s *sizer) sessionizeTasks(day model.Day) (tasks []worker.Task) {
	lines := s.view.total(day).Bucketed
	n := max(min(ceilDiv(lines*sessionizeCost, s.share), lines/minShardLines), ceilDiv(lines, 2*s.maxLines))
	shards := s.view.shards(day, day, cmp.Or(s.shards, int(n)))
	var whole []string
	for _, schema := range tables.UserTables(model.AllKinds) {
		if len(shards) == 1 || schema == tables.PageViews && lines >= int64(len(shards))*s.minLines {
			whole = append(whole, schema.Name)
		}
	}
	for _, shard := range shards {
		cost := lines * sessionizeCost / int64(len(shards))
		tasks = append(tasks, worker.Task{Cost: cost, Sessionize: &worker.SessionizeTask{Day: day, Shard: shard, Whole: whole}})
	}
	return tasks
}

// lines counts an app's line as two, for its rows in the dwd_ tables.
func (s *sizer) lines(day model.Day) int64 {
	if s.view.spans[day].Kinds.Has(model.AppLog) {
		return 2 * s.view.total(day).Entries
	}
	return s.view.total(day).Entries
}

func (s *sizer) linesTasks(day model.Day) []worker.Task {
	lines := s.lines(day)
	if lines == 0 {
		return nil
	}
	n := max(min(ceilDiv(lines*linesCost*tasksPerSlot, s.share), lines/s.minLines), ceilDiv(lines, s.maxLines))
	return cutLines(&worker.LinesTask{Day: day, Inputs: s.view.inputs[day]}, lines*linesCost, n)
}

func cutLines(whole *worker.LinesTask, cost, n int64) (tasks []worker.Task) {
	for _, inputs := range cutInputs(whole.Inputs, n) {
		tasks = append(tasks, worker.Task{Cost: cost / n, Lines: &worker.LinesTask{Day: whole.Day, Inputs: inputs}})
	}
	return tasks
}

// fillLastRound halves the line tasks that run last, if half the slots would be idle meanwhile.
func (s *sizer) fillLastRound(tasks []worker.Task, slots int) []worker.Task {
	last := len(tasks) % slots
	if len(tasks) < slots || 2*last > slots {
		return tasks
	}
	slices.SortStableFunc(tasks, func(a, b worker.Task) int { return cmp.Compare(a.Cost, b.Cost) })
	filled := slices.Clone(tasks[last:])
	for _, task := range tasks[:last] {
		filled = append(filled, cutLines(task.Lines, task.Cost, min(1+task.Cost/linesCost/s.minLines, 2))...)
	}
	return filled
}

// reduceTasks leaves a day's leftovers as one task, unless its fragments are many.
func (s *sizer) reduceTasks(all *worker.ReduceTask) []worker.Task {
	tasks := []worker.Task{{Reduce: &worker.ReduceTask{Day: all.Day, Partials: all.Partials, Shards: all.Shards, Totals: all.Totals}}}
	for _, partial := range all.Partials {
		tasks[0].Cost += partial.Entries * partialCost
	}
	var total, rows int64
	for _, fragment := range all.Fragments {
		total += fragment.Rows
	}
	fragments := slices.SortedStableFunc(slices.Values(all.Fragments), func(a, b worker.Fragment) int { return cmp.Compare(a.Table, b.Table) })
	for i, fragment := range fragments {
		if total > minFileLines && (i == 0 || fragment.Table != fragments[i-1].Table || rows > 2*s.maxLines) {
			tasks, rows = append(tasks, worker.Task{Reduce: &worker.ReduceTask{Day: all.Day}}), 0
		}
		task := &tasks[len(tasks)-1]
		task.Cost, task.Reduce.Fragments = task.Cost+fragment.Rows*packCost, append(task.Reduce.Fragments, fragment)
		rows += fragment.Rows
	}
	return tasks
}

// fillIdleSlots brings forward as many of the later tasks as fit in the time
// that slots would wait for the longest of the early ones.
func fillIdleSlots(early, later []worker.Task, slots int) (_, _ []worker.Task) {
	busy := make([]int64, slots)
	for i, share := range (&worker.Plan{Tasks: early}).Split(slots) {
		for _, task := range share.Tasks {
			busy[i] += task.Cost
		}
	}
	for end := slices.Max(busy); len(later) > 0; later = later[1:] {
		idlest := slices.Index(busy, slices.Min(busy))
		if busy[idlest]+later[0].Cost/2 >= end {
			break
		}
		early, busy[idlest] = append(early, later[0]), busy[idlest]+later[0].Cost
	}
	return early, later
}
