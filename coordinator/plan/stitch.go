package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// What the tasks of stitching cost, in nanoseconds for each line.
const (
	linksCost  = 200
	stitchCost = 500
)

// DaysToRestitch returns, in order, the days whose anonymous lines may have other users after a
// change. They include the pruned days that are kept, since later visits may reach into them.
func DaysToRestitch(m *warehouse.Manifest, change Change, visitGap time.Duration) []model.Day {
	if change.Everything {
		return slices.Sorted(maps.Keys(m.Days))
	}
	days := daysReachedBy(change.Lines, m.StatsByDay(), visitGap)
	for day := range change.Lines {
		days[day] = true
	}
	maps.DeleteFunc(days, func(day model.Day, _ bool) bool { return m.Days[day] == nil })
	return slices.Sorted(maps.Keys(days))
}

// LoginDays returns the days whose logged-in lines can give users to a day's anonymous
// lines. If there are none, the day needs no stitching.
func (v *View) LoginDays(day model.Day) []model.Day {
	if v.stats[day].Anonymous == 0 {
		return nil
	}
	days := []model.Day{day}
	if v.reachesNextDay(day - 1) {
		days = append(days, day-1)
	}
	if v.reachesNextDay(day) {
		days = append(days, day+1)
	}
	if v.reachesDayAfterNext(day) {
		days = append(days, day+2)
	}
	return slices.DeleteFunc(days, func(day model.Day) bool { return v.stats[day].LoggedIn == 0 })
}

// stitchTaskCount returns how many tasks share a day's lines, if so many days are stitched together.
func (v *View) stitchTaskCount(day model.Day, slots, days int) int64 {
	wanted := ceilDiv(int64(TasksPerSlot*slots), int64(days))
	return max(taskCount(wanted, v.VisitLines(day), minShardLines, 2*maxFileLines), 1)
}

// LinksTasks returns the tasks that write the links of some days' logged-in lines.
func (v *View) LinksTasks(days []model.Day, slots int) (tasks []worker.Task) {
	for _, day := range days {
		n := v.stitchTaskCount(day, slots, len(days))
		for _, inputs := range splitInputs(v.inputs[day], n) {
			tasks = append(tasks, worker.Task{Cost: v.VisitLines(day) * linksCost / n, Links: &worker.LinksTask{Inputs: inputs}})
		}
	}
	return tasks
}

// StitchTasks returns the tasks that stitch some days, given what the LinksTasks have written.
func (v *View) StitchTasks(days []model.Day, links []model.Segment, slots int) (tasks []worker.Task) {
	byDevice := *v
	byDevice.derived = map[model.Day][]model.Segment{}
	for _, s := range links {
		byDevice.derived[s.Day] = append(byDevice.derived[s.Day], s)
	}
	for _, day := range days {
		shards := byDevice.Shards(day, day, int(v.stitchTaskCount(day, slots, len(days))))
		for _, shard := range shards {
			cost := v.VisitLines(day) * stitchCost / int64(len(shards))
			tasks = append(tasks, worker.Task{Cost: cost, Stitch: &worker.StitchTask{Day: day, Shard: shard}})
		}
	}
	return tasks
}
