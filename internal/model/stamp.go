package model

import "time"

// Zoning says how a logged time relates to UTC.
type Zoning uint8

// The ways that logs give a time. The zero value is no time at all.
const (
	WithOffset Zoning = iota + 1 // a clock and its offset, "Z" and W3C's UTC included
	Epoch                        // an instant with no clock
	ClockOnly                    // a clock with no offset
)

// Times outside these years are rejected.
const (
	FirstYear = 1990
	LastYear  = 2099
)

// MaxOffsetSpread is how far apart the offsets of lines may be without --timezone: daylight saving's hour.
const MaxOffsetSpread = time.Hour

// A Stamp is a time as it was logged.
type Stamp struct {
	// Nanos is the instant since 1970; for ClockOnly, the clock read as if in UTC.
	Nanos  int64  `json:"nanos"`
	Offset int32  `json:"offset,omitempty"` // seconds ahead of UTC, for WithOffset
	Zoning Zoning `json:"zoning"`
}

// In returns the stamp's instant and the offset of the clock that the tables
// show it on. A nil zone keeps the clock as logged.
func (s Stamp) In(zone *time.Location) (nanos int64, offset int32) {
	if zone == nil {
		return s.Nanos, s.Offset
	}
	t := time.Unix(0, s.Nanos).UTC()
	if s.Zoning == ClockOnly {
		t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	}
	_, ahead := t.In(zone).Zone()
	return t.UnixNano(), int32(ahead)
}
