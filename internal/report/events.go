package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of a type of event.
const (
	eventCount = iota
	eventUsers
	eventRevenue
	eventCounters = eventRevenue + visits.AmountCounters
)

// countEvent counts nothing for a page view. Its type still gets a row, so that it can be suggested as a goal.
func countEvent(counts model.Counts, v *visits.Visit, r *model.Record) {
	if r.PageView {
		return
	}
	counts.Add(eventCount, 1)
	counts.AddUser(eventUsers, v.User)
	visits.RevenueOf(r).AddTo(counts, eventRevenue)
}

func (a *Aggregator) eventFigures() []Event {
	return listOf(rankBy(eventCount, a.events, a.query.Top), func(name []byte, counts model.Counts) Event {
		return Event{
			Event:   string(name),
			Events:  counts.Value(eventCount),
			Users:   counts.Value(eventUsers),
			Revenue: visits.AmountAt(counts, eventRevenue).Float(),
		}
	})
}
