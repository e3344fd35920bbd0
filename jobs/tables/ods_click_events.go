package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerRows(Table{
	Name:    "ods_click_events",
	Comment: "event that is not a page view",
	Input:   FromVisits,
	OnlyFor: []model.Kind{model.EventLog, model.AppLog},
	Memory:  4,
}, []column[event]{
	text(1, "session", aboutSession, func(e *event) []byte { return e.visit.ID() }),
	text(2, "uid", aboutUID, func(e *event) []byte { return e.visit.UID }),
	text(3, "time_local", aboutTime, func(e *event) []byte { return e.clock.dateTime() }).
		codedBy(func(e *event) int64 { return e.clock.seconds }),
	text(4, "event", aboutEvent, func(e *event) []byte { return e.Event }),
	text(5, "request", aboutRequest, func(e *event) []byte { return e.Request }),
	text(6, "page", aboutPage, func(e *event) []byte { return e.page }),
	bigint(7, "ts", aboutTS, func(e *event) int64 { return millis(e.Record) }),
	text(8, "site", aboutSite, func(e *event) []byte { return rules.Site(e.Host) }),
	double(9, "revenue", "The revenue, in the currency that it was logged in", func(e *event) int64 { return fromAmount(visits.RevenueOf(e.Record)) }),
	text(10, "properties", aboutProperties, func(e *event) []byte { return e.Attributes.Get(model.Properties) }),
}, func(in *feed, rows *rowWriter[event]) {
	in.events.subscribe(rows.write)
})
