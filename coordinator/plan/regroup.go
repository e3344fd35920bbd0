package plan

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// maxRegroupDays is about as many days as the smallest task can hold segments for at once.
const maxRegroupDays = 256

// RegroupTasks returns the tasks that move scattered lines to segments of their own days.
func RegroupTasks(scattered []model.Segment) []worker.Task {
	var lines int64
	for _, s := range scattered {
		lines += s.Entries
	}
	// At worst, every line has a day of its own.
	tasks := make([]worker.Task, min((lines+maxRegroupDays-1)/maxRegroupDays, worker.AllDayGroups))
	inputs := segment.Inputs(scattered)
	for i := range tasks {
		groups := &worker.DayGroups{First: i * worker.AllDayGroups / len(tasks), End: (i + 1) * worker.AllDayGroups / len(tasks)}
		tasks[i] = worker.Task{Cost: lines * reshardCost / int64(len(tasks)), Reshard: &worker.ReshardTask{Inputs: inputs, Groups: groups}}
	}
	return tasks
}
