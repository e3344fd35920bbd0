package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of a page, after those of dw_page.
const (
	pageBounces      = visits.PageExitUsers + 1 + iota
	pageSankeyVisits // how often it is one of the diagram's steps
	pageCounters
)

const refererCounters = visits.RefererVisits + 1

// pageName returns the page that a key stands for.
func pageName(key []byte) string {
	if visits.KeyText(key) == nil {
		return NoPage
	}
	return string(key)
}

// addPages fills in the lists of pages. It returns the keys of the pages that the Sankey diagram names.
func (a *Aggregator) addPages(f *Figures) (sankeyPages []string) {
	viewed := ranking{limit: a.query.Top}
	entered := ranking{limit: a.query.Top}
	exited := ranking{limit: a.query.Top}
	inSankey := ranking{limit: maxSankeyPages}
	var exitUsers int64
	a.views.Pages.Drain(func(key []byte, c model.Counts) {
		viewed.offer(c.Value(visits.CountPV), key, c)
		entered.offer(c.Value(visits.PageEntries), key, c)
		exited.offer(c.Value(visits.PageExitUsers), key, c)
		inSankey.offer(c.Value(pageSankeyVisits), key, nil)
		exitUsers += c.Value(visits.PageExitUsers)
	})
	toPage := func(key []byte, c model.Counts) Page {
		p := Page{
			Page:        pageName(key),
			PV:          c.Value(visits.CountPV),
			UV:          c.Value(visits.CountUV),
			StaySeconds: c.Value(visits.PageStay),
			Entries:     c.Value(visits.PageEntries),
			Bounces:     c.Value(pageBounces),
			Exits:       c.Value(visits.PageExits),
			ExitUsers:   c.Value(visits.PageExitUsers),
		}
		p.ExitRate = percent(p.ExitUsers, exitUsers)
		p.ExitsPerPV = average(p.Exits, p.PV)
		return p
	}
	f.Pages = listOf(&viewed, toPage)
	f.Entries = listOf(&entered, toPage)
	f.Exits = listOf(&exited, toPage)
	f.Lengths.Pages = viewed.offered
	f.Lengths.Entries = entered.offered
	f.Lengths.Exits = exited.offered
	return listOf(&inSankey, func(key []byte, _ model.Counts) string { return string(key) })
}

func (a *Aggregator) addReferrers(f *Figures) {
	hosts := ranking{limit: a.query.Top}
	a.views.Referers.Drain(func(key []byte, c model.Counts) {
		// The 1 keeps hosts in the list that referred page views but began no visit.
		hosts.offer(1+c.Value(visits.RefererVisits), key, c)
	})
	f.Lengths.Referrers = hosts.offered
	f.Referrers = listOf(&hosts, func(key []byte, c model.Counts) Referrer {
		return Referrer{
			Host:   nullableText(key),
			PV:     c.Value(visits.CountPV),
			UV:     c.Value(visits.CountUV),
			Visits: c.Value(visits.RefererVisits),
		}
	})
}

// nullableText returns the text that a key stands for, or nil if that is NULL.
func nullableText(key []byte) *string {
	if visits.KeyText(key) == nil {
		return nil
	}
	return new(string(key))
}
