package visits

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/jobs/enrich"
)

// An Agent is what a user agent says, as the values of columns.
type Agent struct {
	Browser, BrowserVersion []byte
	OS, OSVersion           []byte
	Device                  []byte
	BotName, BotKind        []byte // NULL unless it is a bot
}

// ParseAgent describes an agent. In event and app logs, HTTP libraries are no bots.
func ParseAgent(text []byte, inAccessLog bool) *Agent {
	parse := enrich.ParseEventAgent
	if inAccessLog {
		parse = enrich.ParseAgent
	}
	a := parse(text)
	return &Agent{
		Browser: NullIfEmpty(a.Browser), BrowserVersion: NullIfEmpty(a.BrowserVersion),
		OS: NullIfEmpty(a.OS), OSVersion: NullIfEmpty(a.OSVersion), Device: NullIfEmpty(a.Device),
		BotName: NullIfEmpty(a.BotName), BotKind: NullIfEmpty(a.BotKind),
	}
}

// Agents parses each distinct agent once, as far as it has memory to remember them.
type Agents struct {
	ofAccessLogs, ofOtherLogs textid.Memo[*Agent]
	parsed                    int // how many times it has had to parse
}

// NewAgents returns an empty Agents.
func NewAgents() *Agents {
	const agentSize = 400 // the struct and its texts
	a := &Agents{}
	memo := func(inAccessLog bool) textid.Memo[*Agent] {
		return textid.NewMemo(func(text []byte) (*Agent, int) {
			a.parsed++
			return ParseAgent(text, inAccessLog), agentSize
		})
	}
	a.ofAccessLogs = memo(true)
	a.ofOtherLogs = memo(false)
	return a
}

// noAgent describes the lines of a format that logs no agent.
var noAgent = &Agent{}

// Of describes a line's agent. IsNew is true the first time that an agent is met, and may be true again later.
func (a *Agents) Of(r *model.Record) (agent *Agent, isNew bool) {
	parsedBefore := a.parsed
	switch {
	case r.Agent == nil:
		agent = noAgent
	case r.Kind == model.AccessLog:
		agent = a.ofAccessLogs.Of(r.Agent)
	default:
		agent = a.ofOtherLogs.Of(r.Agent)
	}
	return agent, a.parsed > parsedBefore
}
