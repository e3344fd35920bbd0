package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of dw_event.
const (
	eventCount = iota
	eventUsers
	eventRevenue // the first of several
)

var _ = registerAggregate(Table{
	Name:    "dw_event",
	Comment: "type of event that is not a page view",
	Input:   FromVisits,
	OnlyFor: []model.Kind{model.EventLog, model.AppLog},
	Memory:  1,
}, []column[group]{
	keyPart(1, "event", aboutEvent, 0),
	count(2, "events", "Events of this type", eventCount),
	count(3, "users", "Distinct visitors with such an event", eventUsers),
	revenue(4, "revenue", aboutRevenueSum, eventRevenue),
}, func(in *feed, groups visits.Aggregator) {
	in.events.subscribe(func(e *event) {
		counts := groups.At(visits.TextKey(e.Event))
		counts.Add(eventCount, 1)
		counts.AddUser(eventUsers, e.visit.User)
		visits.RevenueOf(e.Record).AddTo(counts, eventRevenue)
	})
})
