package enrich

import (
	"strings"

	"github.com/clickmill/clickmill/internal/textid"
)

// Parsing an agent takes microseconds, and every task of every phase meets much the same agents.
var (
	requestAgents = newAgentCache(ParseAgent)
	eventAgents   = newAgentCache(ParseEventAgent)
)

// CachedAgent is ParseAgent, cached for the whole process. Agents that are
// described alike share one result, which the caller must not change.
func CachedAgent(agent []byte) *Agent { return requestAgents.Of(agent) }

// CachedEventAgent is the same for ParseEventAgent.
func CachedEventAgent(agent []byte) *Agent { return eventAgents.Of(agent) }

func newAgentCache(parse func([]byte) Agent) *textid.SharedMemo[Agent] {
	return textid.NewSharedMemo(func(text []byte) Agent {
		a := parse(text)
		// These may be parts of the agent's text, which the cache would then keep whole.
		a.BrowserVersion = strings.Clone(a.BrowserVersion)
		a.OSVersion = strings.Clone(a.OSVersion)
		a.BotName = strings.Clone(a.BotName)
		return a
	})
}
