package model

import (
	"fmt"
	"time"
)

// SecondsPerDay is the length of a day on a clock.
const SecondsPerDay = 86400

const datestrLayout = "20060102"

// A Day is a calendar date, counted from 1970-01-01.
type Day int32

// DayOf returns the date of a clock given in seconds since 1970.
func DayOf(clock int64) Day { return Day(clock / SecondsPerDay) }

// Time is the day's first second, on a clock read as UTC.
func (d Day) Time() time.Time { return time.Unix(int64(d)*SecondsPerDay, 0).UTC() }

// String is the day as a datestr: 20130918.
func (d Day) String() string { return d.Time().Format(datestrLayout) }

// MarshalText writes the day as a datestr.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a date with its year first: 20130918, 2013-09-18 or 2013/9/18.
func (d *Day) UnmarshalText(text []byte) error {
	for _, layout := range []string{datestrLayout, "2006-1-2", "2006/1/2", "2006.1.2"} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			*d = DayOf(t.Unix())
			return nil
		}
	}
	return fmt.Errorf("%q is not a date like 2024-03-05 or 20240305", text)
}
