package tables

import (
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerAggregate(Table{
	Name:    "dw_referer",
	Comment: "referring host, or NULL",
	Input:   FromVisits,
	Memory:  1,
}, []column[group]{
	keyPart(1, "ref_host", aboutRefHost, 0),
	count(2, "pv", aboutPV, visits.CountPV),
	count(3, "uv", aboutUV, visits.CountUV),
	count(4, "visits", "Visits entered from the host", visits.RefererVisits),
}, func(in *feed, groups visits.Aggregator) {
	in.pageViews.subscribe(func(p *pageView) {
		visits.CountReferer(groups.At(visits.TextKey(p.refHost)), p.visit, p.PageView)
	})
})
