package tables

import (
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// A clockText spells times as the tables do: 2013-09-18 06:49:18.
type clockText struct {
	day  model.Day
	text [len(time.DateTime) + bytesutil.Slack]byte
}

// of holds until the next call.
func (c *clockText) of(clock int64) []byte {
	if day := model.DayOf(clock); day != c.day {
		c.day = day
		day.Time().AppendFormat(c.text[:0], time.DateTime)
	}
	second := uint32(clock - int64(c.day)*model.SecondsPerDay)
	putTwoDigits(c.text[11:], second/3600)
	putTwoDigits(c.text[14:], second/60%60)
	putTwoDigits(c.text[17:], second%60)
	return c.text[:len(time.DateTime)]
}

func putTwoDigits(text []byte, n uint32) { text[0], text[1] = byte('0'+n/10), byte('0'+n%10) }
