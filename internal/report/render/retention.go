package render

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// A grid shows, for each cohort, the share that came back in each later period.
type grid struct {
	Period  string // such as "day", "week" or "28-day period"
	Columns []int  // periods since the first
	Rows    []gridRow
}

type gridRow struct {
	Name, Size string
	Cells      []gridCell
}

type gridCell struct {
	Text, Tooltip string
	Shade         coord // in percent of the strongest cell
}

// Grid returns the retention grid. It is nil if no cohort has a later period.
func (p page) Grid() *grid {
	if p.Retention == nil || len(p.Retention.Cohorts) == 0 || len(p.Retention.Cohorts[0].Users) < 2 {
		return nil
	}
	cohorts := p.Retention.Cohorts
	g := &grid{Period: fmt.Sprintf("%d-day period", p.Retention.PeriodDays)}
	switch p.Retention.PeriodDays {
	case 1:
		g.Period = "day"
	case 7:
		g.Period = "week"
	}
	for later := 1; later < len(cohorts[0].Users); later++ {
		g.Columns = append(g.Columns, later)
	}
	highest := 1.0
	for _, cohort := range cohorts {
		for _, users := range cohort.Users[1:] {
			highest = max(highest, share(users, cohort.Users[0]))
		}
	}
	for _, cohort := range cohorts {
		size := cohort.Users[0]
		row := gridRow{Name: cohort.Day.Time().Format("2 Jan"), Size: humanize.Comma(size)}
		for _, users := range cohort.Users[1:] {
			returned := share(users, size)
			row.Cells = append(row.Cells, gridCell{
				Text:    fmt.Sprintf("%.0f%%", returned),
				Tooltip: humanize.Comma(users) + " of " + Counted(size, "visitor"),
				Shade:   coord(100 * returned / highest),
			})
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}
