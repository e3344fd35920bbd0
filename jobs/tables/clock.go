package tables

import (
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// A clockText is a time as the tables show it: 2013-09-18 06:49:18. It is
// valid until the next call of set.
type clockText struct {
	seconds int64 // as set took them
	day     model.Day
	text    [len(time.DateTime) + bytesutil.Slack]byte
}

// set takes seconds since 1970, on the tables' clock. It formats the date only when that changes.
func (c *clockText) set(clock int64) {
	c.seconds = clock
	day := model.DayOf(clock)
	if day != c.day {
		c.day = day
		day.Time().AppendFormat(c.text[:0], time.DateTime)
	}
	second := uint32(clock - int64(day)*model.SecondsPerDay)
	putTwoDigits(c.text[11:], second/3600)
	putTwoDigits(c.text[14:], second/60%60)
	putTwoDigits(c.text[17:], second%60)
}

func (c *clockText) dateTime() []byte { return c.text[:len(time.DateTime)] }

// These return the parts of a clockText's dateTime.

func dateOf(dateTime []byte) []byte       { return dateTime[:10] }
func monthOf(dateTime []byte) []byte      { return dateTime[5:7] }
func dayOfMonthOf(dateTime []byte) []byte { return dateTime[8:10] }
func timeOfDayOf(dateTime []byte) []byte  { return dateTime[11:19] }
func hourOf(dateTime []byte) []byte       { return dateTime[11:13] }

func putTwoDigits(text []byte, n uint32) {
	text[0] = byte('0' + n/10)
	text[1] = byte('0' + n%10)
}

// A datestrText formats days as the partition column does: 20130918.
type datestrText struct {
	day  model.Day
	text [len("20060102") + bytesutil.Slack]byte
}

// of returns a text that is valid until the next call.
func (d *datestrText) of(day model.Day) []byte {
	if day != d.day || d.text[0] == 0 {
		d.day = day
		year, month, dayOfMonth := day.Time().Date()
		putTwoDigits(d.text[0:], uint32(year/100))
		putTwoDigits(d.text[2:], uint32(year%100))
		putTwoDigits(d.text[4:], uint32(month))
		putTwoDigits(d.text[6:], uint32(dayOfMonth))
	}
	return d.text[:8]
}
