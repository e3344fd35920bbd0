package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A LineSink fills tables from the lines of one day.
type LineSink struct {
	feed *feed
	app  appLine
}

// NewLineSink returns a LineSink for some of the tables that are made FromLines.
func NewLineSink(chosen Set, day model.Day, rules *rules.Rules, out Outputs) *LineSink {
	return &LineSink{feed: newFeed(chosen, day, rules, out)}
}

// NeedsPayloads reports whether any of the tables reads Record.Payload.
func (s *LineSink) NeedsPayloads() bool { return len(s.feed.appLines) > 0 }

// Add takes the next line.
func (s *LineSink) Add(r *model.Record) {
	s.feed.lines.send(r)
	if r.Kind == model.AppLog && s.NeedsPayloads() {
		s.app.SetPayload(r.Payload)
		s.app.millis = millis(r)
		s.feed.appLines.send(&s.app)
	}
}

// millis returns the time of a line, in milliseconds since 1970.
func millis(r *model.Record) int64 { return r.Time / 1e6 }
