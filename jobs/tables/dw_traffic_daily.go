package tables

import "github.com/clickmill/clickmill/jobs/visits"

var _ = registerAggregate(Table{
	Name:    "dw_traffic_daily",
	Comment: "day",
	Input:   FromVisits,
	Memory:  1,
}, []column[group]{
	count(1, "pv", aboutPV, visits.CountPV),
	count(2, "uv", aboutUV, visits.CountUV),
	count(3, "visits", "Visits begun on the day", visits.DayVisits),
	count(4, "bounces", aboutBounces, visits.DayBounces),
	count(5, "visit_seconds", aboutVisitSeconds, visits.DaySeconds),
}, func(in *feed, groups visits.Aggregator) {
	in.pageViews.subscribe(func(p *pageView) { visits.CountView(groups.At(nil), p.visit) })
	in.visits.subscribe(func(v *visit) { visits.CountVisit(groups.At(nil), v.Visit) })
})
