package tables

import (
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerAggregate(Table{
	Name:    "dw_page",
	Comment: "page of a site",
	Input:   FromVisits,
	Memory:  4,
}, []column[group]{
	keyPart(1, "page", aboutPage, 0),
	count(2, "pv", aboutPV, visits.CountPV),
	count(3, "uv", aboutUV, visits.CountUV),
	count(4, "stay_seconds", "The summed stays, last pages left out", visits.PageStay),
	count(5, "entries", "Visits that began here", visits.PageEntries),
	count(6, "exits", "Visits that ended here", visits.PageExits),
	count(7, "exit_users", "Distinct visitors with a visit that ended here", visits.PageExitUsers),
	percent(8, "exit_rate", "exit_users, in percent of their sum over the day", visits.PageExitUsers),
	keyPart(9, "site", aboutSite, 1),
}, func(in *feed, groups visits.Aggregator) {
	var key []byte
	in.pageViews.subscribe(func(p *pageView) {
		key = visits.JoinKey(key[:0], p.Page, rules.Site(p.Host))
		visits.CountPage(groups.At(key), p.visit, p.PageView)
	})
})
