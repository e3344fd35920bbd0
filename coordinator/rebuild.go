package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

const (
	// reshardSize is how many bytes of segments one task files afresh.
	reshardSize = 64 << 20
	// A day's segments are compacted when earlier runs have left so many that are so small.
	smallSegment     = 8 << 20
	maxSmallSegments = 8
)

// reshard applies the settings to every line that the warehouse holds. That may
// move a line to another bucket, and with a time zone to another day.
func (p *pass) reshard(ctx context.Context) error {
	var tasks []worker.Task
	for _, d := range p.m.SortedDays() {
		tasks, d.Segments = append(tasks, reshardTasks(d.Segments)...), nil
	}
	chunks := liveChunks(p.m)
	for _, chunk := range chunks {
		chunk.Days = nil
	}
	p.changed = true
	return p.execute(ctx, phaseReshard, tasks, func(_ int, result *worker.Result) {
		addSegments(p.m, result.Segments)
		for id, spans := range result.Days {
			for _, span := range spans {
				source.AddDayStats(&chunks[id].Days, &span)
			}
		}
	})
}

func addSegments(m *warehouse.Manifest, segments []model.Segment) {
	for _, seg := range segments {
		m.Day(seg.Day).Segments = append(m.Day(seg.Day).Segments, seg)
	}
}

func reshardTasks(segments []model.Segment) (tasks []worker.Task) {
	var size int64
	for _, input := range segment.Inputs(segments) {
		if size += input.Size; len(tasks) == 0 || size > reshardSize {
			tasks, size = append(tasks, worker.Task{Reshard: &worker.ReshardTask{}}), input.Size
		}
		task := &tasks[len(tasks)-1]
		task.Cost, task.Reshard.Inputs = task.Cost+input.Entries*500, append(task.Reshard.Inputs, input)
	}
	return tasks
}

// planCompaction takes a day's small segments out of the manifest, if hourly runs
// have piled them up, and returns the tasks that put fewer back.
func (p *pass) planCompaction(d *warehouse.Day) []worker.Task {
	isSmall := func(s model.Segment) bool { return s.Size < smallSegment }
	small := slices.DeleteFunc(slices.Clone(d.Segments), func(s model.Segment) bool { return !isSmall(s) })
	keys := warehouse.Keys{Generation: p.m.Generation}
	if earlier := slices.DeleteFunc(slices.Clone(small), func(s model.Segment) bool { return keys.Made(s.Key) }); len(earlier) < maxSmallSegments {
		return nil
	}
	d.Segments = slices.DeleteFunc(d.Segments, isSmall)
	return reshardTasks(small)
}
