package render

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
)

// The page shows a list's first rows, and unfolds more. The JSON has the rest.
const shownRows = 10

// A listing is a ranked list as the page shows it.
type listing struct {
	ID, Title, About string
	Wide             bool
	Name             string   // heads the column of names
	Columns          []string // a phone shows the first two
	Shown, Folded    []row
	Length           int64
}

type row struct {
	Names       []string // from the logs: a page, a host, or the two ends of a flow
	Placeholder string   // where there are none
	Weight      int64    // what the list is ranked by
	Bar         coord
	Cells       []string
}

// Rows returns how many rows the page has of the list.
func (l listing) Rows() int64 { return int64(len(l.Shown) + len(l.Folded)) }

func fill[T any](l listing, items []T, length int64, spell func(T) row) listing {
	rows := make([]row, min(len(items), report.ListedRows))
	for i := range rows {
		rows[i] = spell(items[i])
		rows[i].Bar = coord(share(rows[i].Weight, rows[0].Weight))
	}
	shown := min(len(rows), shownRows)
	l.Shown, l.Folded, l.Length = rows[:shown], rows[shown:], length
	return l
}

// Listings are the page's tables.
func (v view) Listings() []listing {
	comma := humanize.Comma
	pages := listing{ID: "pages", Title: "Top pages", Name: "Page", Columns: []string{"Views", "Visitors", "Avg. stay"},
		About: "The stay is the time until the visit’s next page."}
	entries := listing{ID: "entries", Title: "Entry pages", Name: "Page", Columns: []string{"Entries", "Bounced"},
		About: "Where visits begin, and how many end there at once."}
	exits := listing{ID: "exits", Title: "Exit pages", Name: "Page", Columns: []string{"Visitors", "Exit rate", "Per view"},
		About: "Exit rate is the page’s share of all who leave. Per view is how often a view of it is the last."}
	referrers := listing{ID: "referrers", Title: "Referrers", Name: "Site", Columns: []string{"Visits", "Visitors", "Views"},
		About: "The sites that visits came from. Visitors and views count every page reached from the site."}
	return []listing{
		fill(pages, v.Pages, v.Lengths.Pages, func(p report.Page) row {
			stay := "–"
			if p.PV > p.Exits {
				stay = duration(ratio(p.StaySeconds, p.PV-p.Exits))
			}
			return row{Names: []string{p.Page}, Weight: p.PV, Cells: []string{comma(p.PV), comma(p.UV), stay}}
		}),
		fill(entries, v.Entries, v.Lengths.Entries, func(p report.Page) row {
			return row{Names: []string{p.Page}, Weight: p.Entries, Cells: []string{comma(p.Entries), percent(share(p.Bounces, p.Entries))}}
		}),
		fill(exits, v.Exits, v.Lengths.Exits, func(p report.Page) row {
			return row{Names: []string{p.Page}, Weight: p.ExitUsers, Cells: []string{comma(p.ExitUsers), percent(p.ExitRate), percent(100 * p.ExitsPerPV)}}
		}),
		fill(referrers, v.Referrers, v.Lengths.Referrers, func(r report.Referrer) row {
			line := row{Placeholder: "Direct or unknown", Weight: r.Visits, Cells: []string{comma(r.Visits), comma(r.UV), comma(r.PV)}}
			if r.Host != nil {
				line.Names = []string{*r.Host}
			}
			return line
		}),
		v.flows(),
	}
}

func (v view) flows() listing {
	l := listing{ID: "flows", Title: "Flows", Wide: true, Name: "From → to", Columns: []string{"Visitors", "Share", "Times"}}
	least := v.Query.LeastUsers()
	l.About = fmt.Sprintf("Steps from one page to the next that at least %s took.", Counted(least, "visitor"))
	if v.Query.MinUsers == 0 && len(v.TopFlows) > 0 && v.TopFlows[0].UserCount < least {
		l.About = fmt.Sprintf("No step from one page to the next has %s, so these are the top ones.", Counted(least, "visitor"))
	}
	if v.Query.Goal != "" {
		l.About += fmt.Sprintf(" Smaller ones are listed too if they mostly lead on to the goal, %s.", shorten(report.Readable(v.Query.Goal), 60))
		l.Columns = []string{"Visitors", "To goal", "Share", "Times"}
	}
	return fill(l, v.TopFlows, v.Lengths.Flows, func(f report.Flow) row {
		cells := []string{humanize.Comma(f.UserCount)}
		if f.GoalUsers != nil {
			cells = append(cells, percent(share(*f.GoalUsers, f.UserCount)))
		}
		return row{Names: []string{f.Source, f.Target}, Weight: f.UserCount, Cells: append(cells, percent(f.Pct), humanize.Comma(f.FlowCount))}
	})
}
