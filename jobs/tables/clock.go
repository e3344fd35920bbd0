package tables

import (
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// A clockText is a time as the tables show it: 2013-09-18 06:49:18. Its parts
// are valid until the next call of set.
type clockText struct {
	day  model.Day
	text [len(time.DateTime) + bytesutil.Slack]byte
}

// set takes seconds since 1970, on the tables' clock. It formats the date only when that changes.
func (c *clockText) set(clock int64) {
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

func (c *clockText) dateTime() []byte   { return c.text[:19] }
func (c *clockText) date() []byte       { return c.text[:10] }
func (c *clockText) month() []byte      { return c.text[5:7] }
func (c *clockText) dayOfMonth() []byte { return c.text[8:10] }
func (c *clockText) timeOfDay() []byte  { return c.text[11:19] }
func (c *clockText) hour() []byte       { return c.text[11:13] }

func putTwoDigits(text []byte, n uint32) {
	text[0] = byte('0' + n/10)
	text[1] = byte('0' + n%10)
}
