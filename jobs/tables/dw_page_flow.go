package tables

import (
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerAggregate(Table{
	Name:    "dw_page_flow",
	Comment: "step from a page to the next, with a stay above 0",
	Input:   FromVisits,
	Memory:  16,
}, []column[group]{
	keyPart(1, "source", "The page that was left", 0),
	keyPart(2, "target", "The next page", 1),
	count(3, "user_count", "Distinct visitors who took the step", visits.FlowUsers),
	count(4, "flow_count", "How often the step was taken", visits.FlowCount),
	percent(5, "pct", "user_count, in percent of its sum over the day", visits.FlowUsers),
	keyPart(6, "site", "The site of source", 2),
	keyPart(7, "target_site", "The site of target", 3),
}, func(in *feed, groups visits.Aggregator) {
	var key []byte
	in.pageViews.subscribe(func(p *pageView) {
		if p.IsStep() {
			key = visits.JoinKey(key[:0], p.Page, p.Next, rules.Site(p.Host), rules.Site(p.NextHost))
			visits.CountStep(groups.At(key), p.visit)
		}
	})
})
