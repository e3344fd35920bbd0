package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerRows(Table{
	Name:          "dim_agent",
	Comment:       "agent of any line",
	Input:         FromSightings,
	Unpartitioned: true,
	Memory:        2,
	keys:          agentKeys,
}, []column[agentRow]{
	text(1, "http_user_agent", aboutAgent, func(a *agentRow) []byte { return a.text }),
	text(2, "browser", aboutBrowser, func(a *agentRow) []byte { return a.Browser }),
	text(3, "browser_version", "The version of the browser", func(a *agentRow) []byte { return a.BrowserVersion }),
	text(4, "os", aboutOS, func(a *agentRow) []byte { return a.OS }),
	text(5, "os_version", "The version of the operating system", func(a *agentRow) []byte { return a.OSVersion }),
	text(6, "device", aboutDevice, func(a *agentRow) []byte { return a.Device }),
	text(7, "bot_name", aboutBotName, func(a *agentRow) []byte { return a.BotName }),
	text(8, "bot_kind", aboutBotKind, func(a *agentRow) []byte { return a.BotKind }),
}, func(in *feed, rows *rowWriter[agentRow]) {
	var row agentRow
	in.subscribeToKeys(sightings.Agent, func(d *dimensionRow) {
		inAccessLog := d.Attributes.Get(sentEvents) == nil
		row = agentRow{text: d.Key, Agent: visits.ParseAgent(d.Key, inAccessLog)}
		rows.write(&row)
	})
})

type agentRow struct {
	text []byte
	*visits.Agent
}

// sentEvents marks a sighting in an event or app log, where an HTTP library is no bot. Sightings
// with no attributes sort first, so an access log decides if both had the agent on its first day.
const sentEvents model.Attribute = 1

var agentKeys = &keySource{kind: sightings.Agent, input: FromLines, start: func(in *feed) {
	inEvents := model.Attributes{}.Add(sentEvents, []byte{})
	in.agentLines.subscribe(func(l *agentLine) {
		switch {
		case !l.isNewAgent:
		case l.Kind == model.AccessLog:
			in.sight(sightings.Agent, l.Agent, nil)
		default:
			in.sight(sightings.Agent, l.Agent, inEvents)
		}
	})
}}
