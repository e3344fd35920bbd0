package tables

import "github.com/clickmill/clickmill/jobs/visits"

var _ = registerAggregate(Table{
	Name:    "dw_traffic_hourly",
	Comment: "hour",
	Input:   FromVisits,
	Memory:  1,
}, []column[group]{
	keyPart(1, "hour", aboutHour, 0),
	count(2, "pv", aboutPV, visits.CountPV),
	count(3, "uv", aboutUV, visits.CountUV),
}, func(in *feed, groups visits.Aggregator) {
	in.pageViews.subscribe(func(p *pageView) { visits.CountView(groups.At(hourOf(p.clock.dateTime())), p.visit) })
})
