package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

const (
	// reshardSize is how many bytes of spills one task files afresh.
	reshardSize = 64 << 20
	// A day's spills are compacted when earlier runs have left so many that are so small.
	smallSpill     = 8 << 20
	maxSmallSpills = 8
)

// reshard applies the settings to every line that the warehouse holds. That may
// move a line to another bucket, and with a time zone to another day.
func (p *pass) reshard(ctx context.Context) error {
	var tasks []worker.Task
	for _, d := range p.m.SortedDays() {
		tasks, d.Spills = append(tasks, reshardTasks(d.Spills)...), nil
	}
	pieces := livePieces(p.m)
	for _, piece := range pieces {
		piece.Spans = nil
	}
	p.changed = true
	return p.execute(ctx, phaseReshard, tasks, func(_ int, result *worker.Result) {
		addSpills(p.m, result.Spills)
		for id, spans := range result.Spans {
			for _, span := range spans {
				source.AddSpan(&pieces[id].Spans, &span)
			}
		}
	})
}

func addSpills(m *warehouse.Manifest, spills []model.Spill) {
	for _, spill := range spills {
		m.Day(spill.Day).Spills = append(m.Day(spill.Day).Spills, spill)
	}
}

func reshardTasks(spills []model.Spill) (tasks []worker.Task) {
	var size int64
	for _, input := range inputsOf(spills) {
		if size += input.Size; len(tasks) == 0 || size > reshardSize {
			tasks, size = append(tasks, worker.Task{Reshard: &worker.ReshardTask{}}), input.Size
		}
		task := &tasks[len(tasks)-1]
		task.Cost, task.Reshard.Inputs = task.Cost+input.Entries*500, append(task.Reshard.Inputs, input)
	}
	return tasks
}

// planCompaction takes a day's small spills out of the manifest, if hourly runs
// have piled them up, and returns the tasks that put fewer back.
func (p *pass) planCompaction(d *warehouse.Day) []worker.Task {
	isSmall := func(s model.Spill) bool { return s.Size < smallSpill }
	small := slices.DeleteFunc(slices.Clone(d.Spills), func(s model.Spill) bool { return !isSmall(s) })
	keys := warehouse.Keys{Generation: p.m.Generation}
	if earlier := slices.DeleteFunc(slices.Clone(small), func(s model.Spill) bool { return keys.Made(s.Key) }); len(earlier) < maxSmallSpills {
		return nil
	}
	d.Spills = slices.DeleteFunc(d.Spills, isSmall)
	return reshardTasks(small)
}
