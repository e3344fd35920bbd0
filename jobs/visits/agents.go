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
func ParseAgent(text []byte, inAccessLog bool) *Agent { return newAgent(parseAgent(text, inAccessLog)) }

func parseAgent(text []byte, inAccessLog bool) *enrich.Agent {
	if inAccessLog {
		return enrich.CachedAgent(text)
	}
	return enrich.CachedEventAgent(text)
}

func newAgent(a *enrich.Agent) *Agent {
	return &Agent{
		Browser: NullIfEmpty(a.Browser), BrowserVersion: NullIfEmpty(a.BrowserVersion),
		OS: NullIfEmpty(a.OS), OSVersion: NullIfEmpty(a.OSVersion), Device: NullIfEmpty(a.Device),
		BotName: NullIfEmpty(a.BotName), BotKind: NullIfEmpty(a.BotKind),
	}
}

// Agents parses each distinct agent once, as far as it has memory to remember them.
type Agents struct {
	ofAccessLogs, ofOtherLogs textid.Memo[*Agent]
	// shared has one copy of each description. Thousands of agents differ only in a build
	// number or a model, and sharing lets the memos remember several times as many.
	shared map[*enrich.Agent]*Agent
	parsed int // how many times it has had to parse
}

// NewAgents returns an empty Agents.
func NewAgents() *Agents {
	a := &Agents{shared: map[*enrich.Agent]*Agent{}}
	memo := func(inAccessLog bool) textid.Memo[*Agent] {
		return textid.NewMemo(func(text []byte) (*Agent, int) {
			a.parsed++
			return a.share(parseAgent(text, inAccessLog))
		})
	}
	a.ofAccessLogs = memo(true)
	a.ofOtherLogs = memo(false)
	return a
}

// share returns the one copy of a description, and how many bytes it has had to allocate for it.
func (a *Agents) share(parsed *enrich.Agent) (agent *Agent, size int) {
	const maxShared = 1024
	const agentSize = 400 // the struct and its texts
	if known := a.shared[parsed]; known != nil {
		return known, 0
	}
	if len(a.shared) == maxShared {
		clear(a.shared)
	}
	agent = newAgent(parsed)
	a.shared[parsed] = agent
	return agent, agentSize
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
