package plan

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

const (
	// maxReshardBytes is how many bytes of segments one task rewrites.
	maxReshardBytes = 64 << 20
	// A day is compacted once earlier runs have left it maxSmallSegments segments below smallSegmentBytes.
	smallSegmentBytes = 8 << 20
	maxSmallSegments  = 8
)

// ReshardTasks returns the tasks that rewrite some segments.
func ReshardTasks(segments []model.Segment) []worker.Task {
	var tasks []worker.Task
	var bytes int64 // of the last task
	for _, input := range segment.Inputs(segments) {
		if len(tasks) == 0 || bytes+input.Size > maxReshardBytes {
			tasks = append(tasks, worker.Task{Reshard: &worker.ReshardTask{}})
			bytes = 0
		}
		task := &tasks[len(tasks)-1]
		task.Cost += input.Entries * reshardCost
		task.Reshard.Inputs = append(task.Reshard.Inputs, input)
		bytes += input.Size
	}
	return tasks
}

// Compaction returns the tasks that merge a day's small segments, if hourly runs have piled
// them up, and the segments that those tasks leave alone. Keys are those of the present run.
func Compaction(segments []model.Segment, keys warehouse.Keys) (tasks []worker.Task, untouched []model.Segment) {
	var small []model.Segment
	fromEarlierRuns := 0
	for _, s := range segments {
		if s.Size >= smallSegmentBytes {
			untouched = append(untouched, s)
			continue
		}
		small = append(small, s)
		if !keys.Made(s.Key) {
			fromEarlierRuns++
		}
	}
	if fromEarlierRuns < maxSmallSegments {
		return nil, segments
	}
	return ReshardTasks(small), untouched
}
