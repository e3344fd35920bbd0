package tables

import "github.com/clickmill/clickmill/jobs/visits"

// The counters of dw_bot.
const (
	botRequests = iota
	botBytes
)

var _ = registerAggregate(Table{
	Name:    "dw_bot",
	Comment: "bot, over all its lines",
	Input:   FromLines,
	Memory:  1,
}, []column[group]{
	keyPart(1, "bot_name", aboutBotName, 0),
	keyPart(2, "bot_kind", aboutBotKind, 1),
	count(3, "requests", "Its requests", botRequests),
	count(4, "bytes", "The summed sizes of the responses", botBytes),
}, func(in *feed, groups visits.Aggregator) {
	var key []byte
	in.agentLines.subscribe(func(l *agentLine) {
		if l.agent.BotKind != nil {
			key = visits.JoinKey(key[:0], l.agent.BotName, l.agent.BotKind)
			counts := groups.At(key)
			counts.Add(botRequests, 1)
			counts.Add(botBytes, max(l.Bytes, 0))
		}
	})
})
