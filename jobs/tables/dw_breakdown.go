package tables

import (
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of dw_breakdown.
const (
	breakdownVisits = iota
	breakdownUsers
	breakdownPageViews
	breakdownBounces
	breakdownSeconds
	breakdownRevenue // the first of several
)

var _ = registerAggregate(Table{
	Name:    "dw_breakdown",
	Comment: "value of a dimension among the visits begun on the day",
	Input:   FromVisits,
	Memory:  1,
}, []column[group]{
	keyPart(1, "dimension", "site, channel, source, campaign, browser, os, device or country", 0),
	keyPart(2, "value", "That column of ods_click_stream_visit; NULL has a row too", 1),
	count(3, "visits", "Visits with this value", breakdownVisits),
	count(4, "users", "Distinct visitors with such a visit", breakdownUsers),
	count(5, "pv", "Page views in those visits", breakdownPageViews),
	count(6, "bounces", aboutBounces, breakdownBounces),
	count(7, "visit_seconds", aboutVisitSeconds, breakdownSeconds),
	revenue(8, "revenue", aboutRevenueSum, breakdownRevenue),
}, func(in *feed, groups visits.Aggregator) {
	in.describeVisits()
	var key []byte
	in.visits.subscribe(func(v *visit) {
		for _, dimension := range breakdownDimensions {
			key = visits.JoinKey(key[:0], dimension.name, dimension.value(v))
			counts := groups.At(key)
			counts.Add(breakdownVisits, 1)
			counts.AddUser(breakdownUsers, v.User)
			counts.Add(breakdownPageViews, int64(v.PageViews))
			counts.Add(breakdownSeconds, v.Seconds())
			if v.IsBounce() {
				counts.Add(breakdownBounces, 1)
			}
			v.Revenue.AddTo(counts, breakdownRevenue)
		}
	})
})

var breakdownDimensions = []struct {
	name  []byte
	value func(*visit) []byte
}{
	{constant("site"), func(v *visit) []byte { return v.Site }},
	{constant("channel"), func(v *visit) []byte { return v.Channel }},
	{constant("source"), func(v *visit) []byte { return v.Source }},
	{constant("campaign"), func(v *visit) []byte { return v.Campaign }},
	{constant("browser"), func(v *visit) []byte { return v.Browser }},
	{constant("os"), func(v *visit) []byte { return v.OS }},
	{constant("device"), func(v *visit) []byte { return v.Device }},
	{constant("country"), func(v *visit) []byte { return v.Country }},
}
