package report

import (
	"math"
	"strconv"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of a page, after those of dw_page.
const (
	pageBounces      = visits.PageExitUsers + 1 + iota
	pageSankeyVisits // how often it is one of the diagram's steps
	pageTimedViews   // the views whose line logs a duration
	pageMicros       // the sum of those durations
	pageCounters
)

const refererCounters = visits.RefererVisits + 1

// minTimedViews is the fewest timed views with which a page can be among the slowest. One slow view is chance.
const minTimedViews = 3

// appendPageKey appends the key of a page, which includes its site.
func appendPageKey(key, page, host []byte) []byte { return visits.JoinKey(key, page, rules.Site(host)) }

// decodePageKey returns NoPage for a page that is NULL, and "" for such a site.
func decodePageKey(key []byte) (page, site string) { return decodePageAt(key, 0) }

// decodePageAt decodes the page key that begins at one of a key's parts.
func decodePageAt(key []byte, part int) (page, site string) {
	site = string(visits.KeyPart(key, part+1))
	if text := visits.KeyPart(key, part); text != nil {
		return string(text), site
	}
	return NoPage, site
}

// pathName returns the name of a page in the Sankey diagram and the paths. It includes the site if there are several.
func (f *Figures) pathName(key []byte) string {
	page, site := decodePageKey(key)
	if f.SeveralSites {
		return site + page
	}
	return page
}

func countPage(counts model.Counts, v *visits.Visit, p *visits.PageView) {
	visits.CountPage(counts, v, p)
	if p.Last && v.IsBounce() {
		counts.Add(pageBounces, 1)
	}
	if text := p.Attributes.Get(model.RequestMillis); text != nil {
		const maxMillis = 1000 * model.SecondsPerDay
		millis, err := strconv.ParseFloat(string(text), 64)
		if err == nil && 0 <= millis && millis < maxMillis {
			counts.Add(pageTimedViews, 1)
			counts.Add(pageMicros, int64(math.Round(1000*millis)))
		}
	}
}

// addPages fills in the lists of pages. It returns the keys of the pages that the Sankey diagram names.
func (a *Aggregator) addPages(f *Figures) (sankeyPages []string) {
	viewed := ranking{limit: a.query.Top}
	entered := ranking{limit: a.query.Top}
	exited := ranking{limit: a.query.Top}
	slowest := ranking{limit: a.query.Top}
	inSankey := ranking{limit: maxSankeyPages}
	var exitUsers int64
	var firstSite *string
	a.pages.Drain(func(key []byte, c model.Counts) {
		viewed.offer(c.Value(visits.CountPV), key, c)
		entered.offer(c.Value(visits.PageEntries), key, c)
		exited.offer(c.Value(visits.PageExitUsers), key, c)
		inSankey.offer(c.Value(pageSankeyVisits), key, nil)
		if c.Value(pageTimedViews) >= minTimedViews {
			slowest.offer(c.Value(pageMicros)/c.Value(pageTimedViews), key, c)
		}
		exitUsers += c.Value(visits.PageExitUsers)
		site := visits.KeyPart(key, 1)
		if firstSite == nil {
			firstSite = new(string(site))
		}
		f.SeveralSites = f.SeveralSites || string(site) != *firstSite
	})
	f.Slowest = listOf(&slowest, func(key []byte, c model.Counts) SlowPage {
		p := SlowPage{PV: c.Value(pageTimedViews)}
		p.Page, p.Site = decodePageKey(key)
		p.AvgRequestMS = average(c.Value(pageMicros), 1000*p.PV)
		return p
	})
	toPage := func(key []byte, c model.Counts) Page {
		p := Page{
			PV:          c.Value(visits.CountPV),
			UV:          c.Value(visits.CountUV),
			StaySeconds: c.Value(visits.PageStay),
			Entries:     c.Value(visits.PageEntries),
			Bounces:     c.Value(pageBounces),
			Exits:       c.Value(visits.PageExits),
			ExitUsers:   c.Value(visits.PageExitUsers),
		}
		p.Page, p.Site = decodePageKey(key)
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
	a.referers.Drain(func(key []byte, c model.Counts) {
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
