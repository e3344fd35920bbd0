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
	// ClockLead is the gap, in seconds, between the last two lines. Format 1 does not store it.
	ClockLead int32 `json:"clock_lead,omitempty"`
	// These count the lines with a device id that have a user, and that have none. Stitching needs both.
	LoggedIn  int64 `json:"logged_in,omitempty"`
	Anonymous int64 `json:"anonymous,omitempty"`
	// Sum adds up the lines' Fingerprints, so that it is the same however they are cut into chunks.
	Sum uint64 `json:"sum"`
	// TextSum is the same for the same lines in any order, and with any line endings. Format 1 does not store it.
	TextSum uint64 `json:"text_sum,omitempty"`
}

// Fingerprint is a hash of a line's digest and its offset in its file.
func Fingerprint(digest uint32, offset int64) uint64 {
	high, low := bits.Mul64(uint64(digest)<<32^0x9E3779B97F4A7C15, uint64(offset)^0xD6E8FEB86659FD93)
	return high ^ low
}

// SetLine makes s describe one line, which has that digest and that offset in its file.
func (s *DayStats) SetLine(r *model.Record, digest uint32, offset int64) {
	clock := r.Clock()
	s.Day = model.DayOf(clock)
	s.Lines = 1
	s.Kinds = 1 << r.Kind
	s.Earliest = r.Second()
	s.Latest = s.Earliest
	s.Clock = int32(clock % model.SecondsPerDay)
	s.Sum = Fingerprint(digest, offset)
	s.TextSum = Fingerprint(digest, 0)
}

// Period returns the seconds from the earliest line to the latest.
func (s DayStats) Period() Period { return Period{From: s.Earliest, To: s.Latest} }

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
	s.Clock = max(s.Clock, more.Clock)
	s.Lines += more.Lines
	s.Kinds |= more.Kinds
	s.Earliest = min(s.Earliest, more.Earliest)
	s.Latest = max(s.Latest, more.Latest)
	s.Sum += more.Sum
	s.TextSum += more.TextSum
}

// SecondClock is the time of day of the second latest line, or -1 if there is only one.
func (s *DayStats) SecondClock() int32 {
	if s.Lines < 2 {
		return -1
	}
	return s.Clock - s.ClockLead
}

// AddDayStats adds lines to a list that has one element for each day, in order.
func AddDayStats(list *[]DayStats, more *DayStats) {
	at := len(*list) - 1
	if at < 0 || (*list)[at].Day != more.Day {
		var found bool
		at, found = slices.BinarySearchFunc(*list, more.Day, func(s DayStats, day model.Day) int { return int(s.Day - day) })
		if !found {
			*list = slices.Insert(*list, at, DayStats{})
		}
	}
	(*list)[at].Add(more)
}

// TotalOf sums up the stored lines of some chunks over all their days. Its Day and its clocks mean nothing.
func TotalOf(chunks []Chunk) (total DayStats) {
	for i := range chunks {
		for j := range chunks[i].Days {
			total.Add(&chunks[i].Days[j])
		}
	}
	return total
}

// StatsByDay sums up lines for each day.
type StatsByDay map[model.Day]DayStats

// Add takes in more lines of one day.
func (s StatsByDay) Add(more DayStats) {
	stats := s[more.Day]
	stats.Add(&more)
	s[more.Day] = stats
}

// AddChunks takes in the stored lines of some chunks.
func (s StatsByDay) AddChunks(chunks []Chunk) {
	for i := range chunks {
		for _, stats := range chunks[i].Days {
			s.Add(stats)
		}
	}
}
