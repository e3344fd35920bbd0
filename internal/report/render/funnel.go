package render

import "github.com/clickmill/clickmill/internal/report"

// A funnel is a funnel as the page draws it.
type funnel struct {
	Rows          []funnelRow
	First, Last   report.FunnelStep
	MedianSeconds *float64
}

// A funnelRow is a step, compared with the one before it.
type funnelRow struct {
	report.FunnelStep
	UsersBefore, UsersLost int64
	LosesMost              bool
}

// DrawnFunnels returns the funnels as the page draws them.
func (p page) DrawnFunnels() []funnel {
	var funnels []funnel
	for _, f := range p.Funnels {
		rows := make([]funnelRow, len(f.Steps))
		worst := 0
		for i, step := range f.Steps {
			before := f.Steps[max(0, i-1)].Users
			rows[i] = funnelRow{FunnelStep: step, UsersBefore: before, UsersLost: before - step.Users}
			if rows[i].UsersLost > rows[worst].UsersLost {
				worst = i
			}
		}
		rows[worst].LosesMost = worst > 0
		funnels = append(funnels, funnel{Rows: rows, First: f.Steps[0], Last: f.Steps[len(f.Steps)-1], MedianSeconds: f.MedianSeconds})
	}
	return funnels
}

// UnnamedSteps returns how many steps a path has beyond its listed pages.
func (page) UnnamedSteps(path report.Path) int64 { return path.Steps - int64(len(path.Pages)) }
