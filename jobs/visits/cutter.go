package visits

import (
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// LongStretch is how long before a midnight a stretch of lines must have begun to be
// cut there. A stretch is one visitor's lines with no pause longer than the visit gap.
// The cut bounds how far one day's lines reach into another day's rows.
const LongStretch = 12 * time.Hour

// A Cutter finds where visits begin. It takes a visitor's lines together, and
// those of each client session together and in order.
type Cutter struct {
	gap int64 // in seconds

	// Of the last line. The uid is nil before the first.
	uid, session []byte
	texts        bytesutil.Arena
	second       int64

	stretchStart int64
	latestDay    model.Day // of the stretch
}

// NewCutter returns a Cutter that ends a visit at a pause longer than gap.
func NewCutter(gap time.Duration) *Cutter { return &Cutter{gap: int64(gap / time.Second)} }

// Next takes the next line. It reports whether the line begins a visit, and
// whether it is also the first line of its visitor.
func (c *Cutter) Next(r *model.Record) (newVisit, newVisitor bool) {
	second, clock := r.Second(), r.Clock()
	day := model.DayOf(clock)
	pause := second - c.second
	c.second = second

	newVisitor = c.uid == nil || string(r.UID) != string(c.uid)
	newSession := newVisitor || (r.Session == nil) != (c.session == nil) || string(r.Session) != string(c.session)
	if newSession {
		c.texts.Reset()
		c.uid = c.texts.Copy(r.UID)
		c.session = c.texts.Copy(r.Session)
	}
	if newSession || pause > c.gap {
		c.stretchStart = second
		c.latestDay = day
		return true, newVisitor
	}
	if day <= c.latestDay {
		return false, false
	}
	c.latestDay = day
	midnight := second - clock%model.SecondsPerDay
	return midnight-c.stretchStart >= int64(LongStretch/time.Second), false
}
