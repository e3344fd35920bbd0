package plan

import (
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/worker"
)

// Balance shares line tasks, which can run at any time, between the sessionize and
// the reduce phase, so that slots are idle in neither. It returns the tasks of each.
func (s *Sizer) Balance(sessionize, lines []worker.Task) (first, second []worker.Task) {
	if len(sessionize) == 0 { // a second phase would only add a wait for the slowest task
		return nil, s.splitLastRound(lines)
	}
	// Costs are only estimates, so a slot that ends early should find a line task left. One round is kept for the reduce phase.
	n := max(fitInIdleSlots(sessionize, lines, s.Slots), len(lines)-s.Slots)
	return slices.Concat(sessionize, s.halveLast(lines[:n], s.Slots)), s.splitLastRound(lines[n:])
}

// fitInIdleSlots returns how many of the extra tasks fit in the time that slots
// would otherwise spend waiting for the longest of the planned ones.
func fitInIdleSlots(planned, extra []worker.Task, slots int) int {
	busy := make([]int64, slots)
	for i, share := range (&worker.Plan{Tasks: planned}).Split(slots) {
		for _, task := range share.Tasks {
			busy[i] += task.Cost
		}
	}
	end := slices.Max(busy)
	for n, task := range extra {
		idlest := slices.Index(busy, slices.Min(busy))
		if busy[idlest]+task.Cost/2 >= end {
			return n
		}
		busy[idlest] += task.Cost
	}
	return len(extra)
}

// splitLastRound halves the line tasks that run last, if half the slots would be idle meanwhile.
func (s *Sizer) splitLastRound(tasks []worker.Task) []worker.Task {
	inLastRound := len(tasks) % s.Slots
	if len(tasks) < s.Slots || 2*inLastRound > s.Slots {
		return tasks
	}
	return s.halveLast(tasks, inLastRound)
}

// halveLast halves the n line tasks that run last, unless their files would be too small.
func (s *Sizer) halveLast(tasks []worker.Task, n int) []worker.Task {
	// The cheapest tasks run last.
	slices.SortStableFunc(tasks, func(a, b worker.Task) int { return cmp.Compare(a.Cost, b.Cost) })
	n = min(n, len(tasks))
	split := slices.Clone(tasks[n:])
	for _, task := range tasks[:n] {
		if task.Cost/linesCost < s.minFileLines {
			split = append(split, task)
		} else {
			split = append(split, splitLinesTask(task.Lines, task.Cost, 2)...)
		}
	}
	return split
}
