package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/jobs/enrich"
)

// Acquisition returns the lists that say where visits came from.
func (p page) Acquisition() []listing {
	campaigns := filtered(p.Breakdowns["campaign"], func(g report.Group) bool { return g.Value != nil })
	return nonEmpty(
		p.groupListing("channel", "Channels", p.Breakdowns["channel"]),
		p.groupListing("source", "Sources", p.Breakdowns["source"]),
		p.groupListing("campaign", "Campaigns", campaigns),
	)
}

// Audience returns the lists that say where visitors are, and what they use.
func (p page) Audience() []listing {
	list := func(dimension, title string) listing {
		groups := p.Breakdowns[dimension]
		if !slices.ContainsFunc(groups, func(g report.Group) bool { return g.Value != nil }) {
			return listing{}
		}
		return p.groupListing(dimension, title, groups)
	}
	return nonEmpty(list("country", "Countries"), list("device", "Devices"), list("browser", "Browsers"), list("os", "Systems"))
}

// groupListing lists the values of a dimension with their visits, and with the most telling figures that there are.
func (p page) groupListing(dimension, title string, groups []report.Group) listing {
	compares := p.Previous != nil && p.Previous.Visits > 0
	hasRevenue := p.Traffic.Revenue != 0
	l := listing{ID: dimension, Title: title, Columns: []string{"Visits", "Share", "Bounce"}}
	if compares {
		l.Columns[1] = "Change"
	}
	if hasRevenue {
		l.Columns[2] = "Revenue"
	}
	return withRows(l, groups, func(g report.Group) row {
		r := groupRow(dimension, g)
		r.Cells = cellsOf(humanize.Comma(g.Visits), percent(share(g.Visits, p.Traffic.Visits)), percent(share(g.Bounces, g.Visits)))
		if compares {
			r.Cells[1] = relativeChange(float64(g.Visits), float64(*g.PreviousVisits))
		}
		if hasRevenue {
			r.Cells[2].Text = p.money(g.Revenue)
		}
		return r
	})
}

// groupRow returns the name and the weight of a group's row.
func groupRow(dimension string, g report.Group) row {
	r := row{weight: g.Visits}
	switch {
	case g.Value == nil:
		r.Label = "(unknown)"
	case dimension == "entry_page":
		r.Names = []string{*g.Value}
	case dimension == "country":
		r.Label = enrich.CountryName(*g.Value)
	case dimension == "device":
		r.Label = capitalize(*g.Value)
	default:
		r.Label = displayName(*g.Value)
	}
	return r
}

// pageName returns a page as the lists show it: after its site, unless that is the report's only one.
func (p page) pageName(site, path string) string {
	isOtherSite := len(p.Sites) > 0 && site != p.Sites[0]
	if (p.SeveralSites || isOtherSite) && path != report.NoPage {
		return site + path
	}
	return path
}

// Content returns the lists of sites and pages.
func (p page) Content() []listing {
	pageRow := func(page report.Page, weight int64, figures ...string) row {
		return row{Names: []string{p.pageName(page.Site, page.Page)}, weight: weight, Cells: cellsOf(figures...)}
	}
	viewed := withRows(listing{
		ID: "pages", Title: "Top pages", Columns: []string{"Views", "Visitors", "Avg. stay"}, Length: p.Lengths.Pages,
		About: "The stay is the time until the visit’s next page.",
	}, p.Pages, func(page report.Page) row {
		stay := "–"
		if page.PV > page.Exits {
			stay = duration(ratio(page.StaySeconds, page.PV-page.Exits))
		}
		return pageRow(page, page.PV, humanize.Comma(page.PV), humanize.Comma(page.UV), stay)
	})
	entered := withRows(listing{
		ID: "entries", Title: "Entry pages", Columns: []string{"Entries", "Bounce"}, Length: p.Lengths.Entries,
		About: "Where visits begin, and how many end there at once.",
	}, p.Entries, func(page report.Page) row {
		return pageRow(page, page.Entries, humanize.Comma(page.Entries), percent(share(page.Bounces, page.Entries)))
	})
	exited := withRows(listing{
		ID: "exits", Title: "Exit pages", Columns: []string{"Visitors", "Exit rate", "Share of exits"}, Length: p.Lengths.Exits,
		About: "The exit rate is how often a view of the page is the last of its visit.",
	}, p.Exits, func(page report.Page) row {
		return pageRow(page, page.ExitUsers, humanize.Comma(page.ExitUsers), percent(100*page.ExitsPerPV), percent(page.ExitRate))
	})
	var sites listing
	if len(p.Sites) > 1 {
		sites = p.groupListing("site", "Sites", p.Breakdowns["site"])
	}
	viewed.FullWidth = len(p.Sites) < 2
	return nonEmpty(viewed, sites, entered, exited)
}

// EventListings returns the list of events, if there are any.
func (p page) EventListings() []listing {
	hasRevenue := slices.ContainsFunc(p.Events, func(e report.Event) bool { return e.Revenue != 0 })
	l := listing{ID: "events", Title: "Events", Columns: []string{"Events", "Visitors"}}
	if hasRevenue {
		l.Title = "Events and revenue"
		l.Columns = []string{"Events", "Revenue", "Visitors"}
	}
	return nonEmpty(withRows(l, p.Events, func(e report.Event) row {
		cells := cellsOf(humanize.Comma(e.Events), humanize.Comma(e.Users))
		if hasRevenue {
			cells = slices.Insert(cells, 1, cell{Text: p.money(e.Revenue)})
		}
		return row{Names: []string{e.Event}, weight: e.Events, Cells: cells}
	}))
}

// Conversions returns the lists of conversion rates.
func (p page) Conversions() []listing {
	list := func(dimension string) listing {
		l := listing{
			ID: "goal-" + dimension, Title: "By " + strings.ReplaceAll(dimension, "_", " "),
			Columns: []string{"Visits", "Rate", "Converted"},
		}
		return withRows(l, p.Breakdowns[dimension], func(g report.Group) row {
			r := groupRow(dimension, g)
			r.Cells = cellsOf(humanize.Comma(g.Visits), percent(*g.ConversionRate), humanize.Comma(*g.Conversions))
			return r
		})
	}
	return nonEmpty(list("channel"), list("source"), list("entry_page"))
}

// FlowListings returns the list of flows, if there are any.
func (p page) FlowListings() []listing {
	l := listing{ID: "flows", Title: "Flows", Columns: []string{"Visitors", "Share", "Times"}, Length: p.Lengths.Flows}
	leastUsers := p.Query.LeastUsers()
	l.About = fmt.Sprintf("Steps from one page to the next that at least %s took.", Counted(leastUsers, "visitor"))
	if p.Query.MinUsers == 0 && len(p.TopFlows) > 0 && p.TopFlows[0].UserCount < leastUsers {
		l.About = "The commonest steps from one page to the next."
	}
	if p.Query.Goal != "" {
		l.About += " Smaller ones are listed too if they mostly lead on to the goal."
		l.Columns = slices.Insert(l.Columns, 1, "To goal")
	}
	return nonEmpty(withRows(l, p.TopFlows, func(f report.Flow) row {
		cells := cellsOf(humanize.Comma(f.UserCount), percent(f.Pct), humanize.Comma(f.FlowCount))
		if f.GoalUsers != nil {
			cells = slices.Insert(cells, 1, cell{Text: percent(share(*f.GoalUsers, f.UserCount))})
		}
		return row{Names: []string{p.pageName(f.Site, f.Source), p.pageName(f.TargetSite, f.Target)}, weight: f.UserCount, Cells: cells}
	}))
}

// Health returns the lists of errors, slow pages, downloads and bots.
func (p page) Health() []listing {
	errors := withRows(listing{
		ID: "errors", Title: "Errors", Columns: []string{"Status", "Requests"},
		About: "Answers of 400 and above, to people and to bots.",
	}, p.Errors, func(e report.ErrorPage) row {
		cells := cellsOf(strconv.Itoa(e.Status), humanize.Comma(e.Requests))
		if e.Page == "-" || e.Page == report.NoPage {
			return row{Label: "(no valid request)", weight: e.Requests, Cells: cells}
		}
		return row{Names: []string{p.pageName(e.Site, e.Page)}, weight: e.Requests, Cells: cells}
	})
	slowest := withRows(listing{
		ID: "slowest", Title: "Slowest pages", Columns: []string{"Avg. time", "Views"},
		About: "The time that the server logged for answering.",
	}, p.Slowest, func(s report.SlowPage) row {
		millis := int64(math.Round(s.AvgRequestMS))
		return row{Names: []string{p.pageName(s.Site, s.Page)}, weight: millis, Cells: cellsOf(humanize.Comma(millis)+" ms", humanize.Comma(s.PV))}
	})
	downloads := withRows(listing{
		ID: "downloads", Title: "Downloads", Columns: []string{"Requests"}, About: "Files that people fetched. Bots are left out.",
	}, p.Downloads, func(d report.Download) row {
		return row{Names: []string{p.pageName(d.Site, d.Page)}, weight: d.Requests, Cells: cellsOf(humanize.Comma(d.Requests))}
	})
	aiBots := withRows(listing{
		ID: "ai-crawlers", Title: "AI crawlers", Columns: []string{"Requests", "Data"},
		About: "Bots that read pages to train a model, or to answer its users.",
	}, filtered(p.Bots, func(b report.Bot) bool { return b.Kind == enrich.AIBot }), botRow)
	otherBots := withRows(listing{
		ID: "bots", Title: "Bots", Columns: []string{"Requests", "Data", "Kind"},
		About: "Search engines, monitors, feed readers and other programs.",
	}, filtered(p.Bots, func(b report.Bot) bool { return b.Kind != enrich.AIBot }), func(b report.Bot) row {
		r := botRow(b)
		r.Cells = append(r.Cells, cell{Text: b.Kind})
		return r
	})
	return nonEmpty(errors, slowest, downloads, otherBots, aiBots)
}

func botRow(b report.Bot) row {
	return row{Label: displayName(b.Name), weight: b.Requests, Cells: cellsOf(humanize.Comma(b.Requests), humanize.Bytes(uint64(b.Bytes)))}
}
