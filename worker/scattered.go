package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// AllDayGroups is how many groups the days of scattered lines are divided into.
const AllDayGroups = 64

// DayGroups are the groups [First, End).
type DayGroups struct {
	First int `json:"first"`
	End   int `json:"end"`
}

const (
	// A task writes a segment for each of the first freeDays days that it meets.
	freeDays = 32
	// A later day gets one once it has busyDayLines of the last countedLines scattered lines.
	busyDayLines = 1000
	countedLines = 1 << 16
)

// scatteredLines gathers a task's lines of the days that it has only a few lines of.
//
// Devices with wrong clocks spread lines over thousands of days, and a segment for
// each day from each task would be millions of tiny files. So those lines go into one
// working file, with a bucket for each group of days. A later phase reads a group from
// all such files, and writes one segment for each day.
type scatteredLines struct {
	writer  *segment.Writer
	ownDays map[model.Day]bool // that have segments of their own
	lastOwn model.Day
	recent  map[model.Day]int // scattered lines, by day
	lines   int
}

func (a *attempt) newScatteredLines(memory int) *scatteredLines {
	return &scatteredLines{
		writer:  segment.NewWriter(a.ctx, a.store, memory, a.Keys().Scratch),
		ownDays: map[model.Day]bool{},
		recent:  map[model.Day]int{},
	}
}

// takes reports whether the next line of a day belongs with the scattered ones.
func (s *scatteredLines) takes(day model.Day) bool {
	return day != s.lastOwn && !s.hasOwnSegment(day)
}

func (s *scatteredLines) hasOwnSegment(day model.Day) bool {
	if !s.ownDays[day] && len(s.ownDays) >= freeDays && s.recent[day] < busyDayLines {
		return false
	}
	s.ownDays[day] = true
	s.lastOwn = day
	return true
}

func (s *scatteredLines) add(day model.Day, e *segment.Entry) {
	s.writer.Add(publish.NoDay, int(day)%AllDayGroups, e)
	s.recent[day]++
	s.lines++
	if s.lines%countedLines == 0 {
		clear(s.recent)
	}
}
