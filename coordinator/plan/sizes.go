package plan

import (
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// What a task costs, in nanoseconds for each line or row. Only the ratios matter.
const (
	sessionizeCost = 1500
	linesCost      = 550
	reshardCost    = 500
	partialCost    = 350
	packCost       = 200
)

// TasksPerSlot is enough tasks for the slots to finish at about the same time.
const TasksPerSlot = 6

// These say how tasks are cut, and so how large files are. They count lines of
// plain text, which take about 350 bytes each in the widest table.
const (
	minShardLines = 50_000
	minFileLines  = 400_000
	maxFileLines  = 3_000_000
	// A compressed file of the same size holds about six times the lines. The minimum
	// only doubles, because longer tasks would leave cores idle.
	compressedMinFactor = 2
	compressedMaxFactor = 6
)

// SizeOptions say what tasks are cut for.
type SizeOptions struct {
	Slots      int // how many tasks run at once
	Shards     int // --shards, or zero
	Compressed bool
}

// fileLines returns how many lines a file should have, at least and at most.
func (o SizeOptions) fileLines() (least, most int64) {
	if o.Compressed {
		return minFileLines * compressedMinFactor, maxFileLines * compressedMaxFactor
	}
	return minFileLines, maxFileLines
}

// A Sizer cuts the work of the stale days into tasks: few enough for large files, and enough for every slot.
type Sizer struct {
	SizeOptions
	view                       *View
	costPerSlot                int64
	minFileLines, maxFileLines int64
}

// NewSizer returns a Sizer for days that view covers.
func NewSizer(view *View, stale Stale, o SizeOptions) *Sizer {
	s := &Sizer{SizeOptions: o, view: view}
	s.minFileLines, s.maxFileLines = o.fileLines()
	var cost int64
	for day, toWrite := range stale {
		if len(toWrite.FedBy(tables.FromVisits)) > 0 {
			cost += view.VisitLines(day) * sessionizeCost
		}
		if len(toWrite.FedBy(tables.FromLines)) > 0 {
			cost += s.weightedLines(day) * linesCost
		}
	}
	s.costPerSlot = max(cost/int64(o.Slots), 1)
	return s
}

// taskCount returns the wanted number of tasks, as far as each then has from minLines to maxLines.
func taskCount(wanted, lines, minLines, maxLines int64) int64 {
	return max(min(wanted, lines/minLines), ceilDiv(lines, maxLines))
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// SessionizeTasks returns the tasks that fill a day's tables from its visits. It makes
// as few shards as it can, since a day with one shard leaves no fragments to pack.
func (s *Sizer) SessionizeTasks(day model.Day, toWrite tables.Set) (tasks []worker.Task) {
	if len(toWrite) == 0 {
		return nil
	}
	lines := s.view.VisitLines(day)
	n := taskCount(ceilDiv(lines*sessionizeCost, s.costPerSlot), lines, minShardLines, 2*s.maxFileLines)
	shards := s.view.Shards(day, day, cmp.Or(s.Shards, int(n)))
	fragmented := toWrite.Where(func(t *tables.Table) bool {
		fillsFile := t == tables.PageViews && lines >= int64(len(shards))*s.minFileLines
		return len(shards) > 1 && !fillsFile && t.Input == tables.FromVisits && !t.IsAggregate()
	})
	for _, shard := range shards {
		task := &worker.SessionizeTask{Day: day, Tables: toWrite.Names(), Shard: shard, Fragmented: fragmented.Names()}
		tasks = append(tasks, worker.Task{Cost: lines * sessionizeCost / int64(len(shards)), Sessionize: task})
	}
	return tasks
}

// weightedLines counts a line of an app log twice, for its rows in the dwd_ tables.
func (s *Sizer) weightedLines(day model.Day) int64 {
	if s.view.stats[day].Kinds.Has(model.AppLog) {
		return 2 * s.view.Lines(day)
	}
	return s.view.Lines(day)
}

// LinesTasks returns the tasks that fill a day's tables from its lines.
func (s *Sizer) LinesTasks(day model.Day, toWrite tables.Set) []worker.Task {
	lines := s.weightedLines(day)
	if lines == 0 || len(toWrite) == 0 {
		return nil
	}
	n := taskCount(ceilDiv(lines*linesCost*TasksPerSlot, s.costPerSlot), lines, s.minFileLines, s.maxFileLines)
	return splitLinesTask(&worker.LinesTask{Day: day, Tables: toWrite.Names(), Inputs: s.view.inputs[day]}, lines*linesCost, n)
}

func splitLinesTask(whole *worker.LinesTask, cost, n int64) (tasks []worker.Task) {
	for _, inputs := range splitInputs(whole.Inputs, n) {
		part := *whole
		part.Inputs = inputs
		tasks = append(tasks, worker.Task{Cost: cost / n, Lines: &part})
	}
	return tasks
}

// splitInputs cuts inputs into at most n parts of about the same number of bytes.
func splitInputs(inputs []segment.Input, n int64) [][]segment.Input {
	var total int64
	for _, in := range inputs {
		total += in.End() - in.From
	}
	partSize := ceilDiv(total, n)
	parts := make([][]segment.Input, n)
	var assigned int64
	for _, in := range inputs {
		for end := in.End(); in.From < end; in.From = in.To {
			part := assigned / partSize
			room := (part+1)*partSize - assigned
			in.To = min(in.From+room, end)
			parts[part] = append(parts[part], in)
			assigned += in.To - in.From
		}
	}
	return slices.DeleteFunc(parts, func(part []segment.Input) bool { return len(part) == 0 })
}

// ReduceTasks cuts up what a day's other tasks have left to do, if anything. That is one task, unless the fragments have many rows.
func ReduceTasks(all *worker.ReduceTask, o SizeOptions) []worker.Task {
	if len(all.Fragments)+len(all.Partials) == 0 {
		return nil
	}
	_, maxRows := o.fileLines()
	aggregates := *all
	aggregates.Fragments = nil
	tasks := []worker.Task{{Reduce: &aggregates}}
	for _, partial := range all.Partials {
		tasks[0].Cost += partial.Entries * partialCost
	}
	var totalRows int64
	for _, fragment := range all.Fragments {
		totalRows += fragment.Rows
	}
	fragments := slices.SortedStableFunc(slices.Values(all.Fragments), func(a, b worker.Fragment) int { return cmp.Compare(a.Table, b.Table) })
	var rows int64 // of the last task
	for i, fragment := range fragments {
		startsTable := i == 0 || fragment.Table != fragments[i-1].Table
		if totalRows > minFileLines && (startsTable || rows > 2*maxRows) {
			tasks = append(tasks, worker.Task{Reduce: &worker.ReduceTask{Day: all.Day}})
			rows = 0
		}
		task := &tasks[len(tasks)-1]
		task.Cost += fragment.Rows * packCost
		task.Reduce.Fragments = append(task.Reduce.Fragments, fragment)
		rows += fragment.Rows
	}
	return tasks
}
