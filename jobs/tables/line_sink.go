package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

// An agentLine is a line with what its agent says.
type agentLine struct {
	*model.Record
	agent      *visits.Agent
	isNewAgent bool // as visits.Agents.Of reports it
}

// A LineSink fills tables from the lines of one day.
type LineSink struct {
	feed      *feed
	app       appLine
	agents    *visits.Agents
	agentLine agentLine
}

// NewLineSink returns a LineSink for some of the tables that are FedBy FromLines.
func NewLineSink(chosen Set, day model.Day, rules *rules.Rules, out Outputs) *LineSink {
	in := &feed{day: day, rules: rules, out: out}
	in.start(chosen, FromLines)
	return &LineSink{feed: in, agents: visits.NewAgents()}
}

// NeedsPayloads reports whether any of the tables reads Record.Payload.
func (s *LineSink) NeedsPayloads() bool { return len(s.feed.appLines) > 0 }

// Add takes the next line.
func (s *LineSink) Add(r *model.Record) {
	s.feed.lines.send(r)
	if len(s.feed.agentLines) > 0 {
		s.agentLine.Record = r
		s.agentLine.agent, s.agentLine.isNewAgent = s.agents.Of(r)
		s.feed.agentLines.send(&s.agentLine)
	}
	if r.Kind == model.AppLog && s.NeedsPayloads() {
		s.app.SetPayload(r.Payload)
		s.app.millis = millis(r)
		s.feed.appLines.send(&s.app)
	}
}

// millis returns the time of a line, in milliseconds since 1970.
func millis(r *model.Record) int64 { return r.Time / 1e6 }
