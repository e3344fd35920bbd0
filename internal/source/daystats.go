package source

import (
	"math/bits"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// A DayStats sums up some lines of one day.
type DayStats struct {
	Day      model.Day   `json:"day"`
	Lines    int64       `json:"lines"`
	Kinds    model.Kinds `json:"kinds"`
	Earliest int64       `json:"earliest"` // instants, in seconds
	Latest   int64       `json:"latest"`
	Clock    int32       `json:"clock"` // the latest time of day
	// ClockLead is how many seconds the second latest line is before Clock. Format 1 has none.
	ClockLead int32 `json:"clock_lead,omitempty"`
	// These count the lines with a device id that have a user, and that have none. Stitching needs both.
	LoggedIn  int64 `json:"logged_in,omitempty"`
	Anonymous int64 `json:"anonymous,omitempty"`
	// Sum adds up the lines' Fingerprints, so that it is the same however they are cut into chunks.
	Sum uint64 `json:"sum"`
}

// Fingerprint stands for a line, by its digest, at a place in a file.
func Fingerprint(digest uint32, offset int64) uint64 {
	high, low := bits.Mul64(uint64(digest)<<32^0x9E3779B97F4A7C15, uint64(offset)^0xD6E8FEB86659FD93)
	return high ^ low
}

// SetLine makes it the span of one line.
func (s *DayStats) SetLine(r *model.Record, fingerprint uint64) {
	second, clock := r.Second(), r.Clock()
	s.Day, s.Lines, s.Kinds, s.Sum = model.DayOf(clock), 1, 1<<r.Kind, fingerprint
	s.Earliest, s.Latest, s.Clock = second, second, int32(clock%model.SecondsPerDay)
}

// Add takes in more lines of the day.
func (s *DayStats) Add(more *DayStats) {
	if s.Lines == 0 {
		*s = *more
		return
	}
	s.LoggedIn += more.LoggedIn
	s.Anonymous += more.Anonymous
	secondClock := max(min(s.Clock, more.Clock), s.SecondClock(), more.SecondClock())
	s.ClockLead = max(s.Clock, more.Clock) - secondClock
	s.Lines, s.Kinds, s.Sum = s.Lines+more.Lines, s.Kinds|more.Kinds, s.Sum+more.Sum
	s.Earliest, s.Latest, s.Clock = min(s.Earliest, more.Earliest), max(s.Latest, more.Latest), max(s.Clock, more.Clock)
}

// SecondClock is the time of day of the second latest line, or -1 if there is only one.
func (s *DayStats) SecondClock() int32 {
	if s.Lines < 2 {
		return -1
	}
	return s.Clock - s.ClockLead
}

// AddDayStats takes a span into a list that has one for each day, in order.
func AddDayStats(list *[]DayStats, more *DayStats) {
	at := len(*list) - 1
	if at < 0 || (*list)[at].Day != more.Day {
		var found bool
		if at, found = slices.BinarySearchFunc(*list, more.Day, func(s DayStats, day model.Day) int { return int(s.Day - day) }); !found {
			*list = slices.Insert(*list, at, DayStats{})
		}
	}
	(*list)[at].Add(more)
}

// StatsByDay are spans by day.
type StatsByDay map[model.Day]DayStats

// Add takes in a span.
func (s StatsByDay) Add(more DayStats) {
	span := s[more.Day]
	span.Add(&more)
	s[more.Day] = span
}

// AddChunks takes in the spans of chunks.
func (s StatsByDay) AddChunks(chunks []Chunk) {
	for i := range chunks {
		for _, span := range chunks[i].Days {
			s.Add(span)
		}
	}
}

// Range returns the first and the last instant.
func (s StatsByDay) Range() (earliest, latest int64) {
	var all DayStats
	for _, span := range s {
		all.Add(&span)
	}
	return all.Earliest, all.Latest
}

// ShareWithin estimates the share of the lines that lie in the times that other
// covers. Going by days keeps one line with a wild clock from stretching those.
func (s StatsByDay) ShareWithin(other StatsByDay) float64 {
	var within, all float64
	for day, a := range s {
		all += float64(a.Lines)
		if b, found := other[day]; found {
			overlap := max(min(a.Latest, b.Latest)-max(a.Earliest, b.Earliest)+1, 0)
			within += float64(a.Lines) * float64(overlap) / float64(a.Latest-a.Earliest+1)
		}
	}
	return within / max(all, 1)
}
