package tables

import "github.com/clickmill/clickmill/internal/model"

var _ = registerRows(Table{
	Name:    "ods_click_events",
	Comment: "event that is not a page view",
	Input:   FromVisits,
	OnlyFor: []model.Kind{model.EventLog, model.AppLog},
	Memory:  1,
}, []column[event]{
	text(1, "session", aboutSession, func(e *event) []byte { return e.visit.ID() }),
	text(2, "uid", aboutUID, func(e *event) []byte { return e.visit.UID }),
	text(3, "time_local", aboutTime, func(e *event) []byte { return e.clock.dateTime() }),
	text(4, "event", aboutEvent, func(e *event) []byte { return e.Event }),
	text(5, "request", aboutRequest, func(e *event) []byte { return e.Request }),
	text(6, "page", aboutPage, func(e *event) []byte { return e.page }),
}, func(in *feed, rows *rowWriter[event]) {
	in.events.subscribe(rows.write)
})
