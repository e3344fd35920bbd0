package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// Defaults and limits of a Query.
const (
	DefaultDays     = 30
	DefaultMinUsers = 100
	DefaultSteps    = 5
	DefaultTop      = 10000
	// ListedRows is the most rows that the page shows of a list.
	ListedRows = 100
	// MaxSteps is how many pages of a path are kept by name.
	MaxSteps = 10
	// EventPrefix marks a goal or a funnel step as an event's type, not a page.
	EventPrefix = "event:"
)

// A Query is what a report is asked. A field's JSON name is its flag.
type Query struct {
	From         model.Day   `json:"from"`
	To           model.Day   `json:"to"`
	Where        []Condition `json:"where,omitempty"`
	MinUsers     int64       `json:"min-users,omitempty"` // 0: DefaultMinUsers, or failing that the top flows
	Goal         string      `json:"goal,omitempty"`
	Start        string      `json:"start,omitempty"`
	Steps        int         `json:"steps"`
	Funnels      [][]string  `json:"funnel,omitempty"`
	MinPageViews int64       `json:"min-pageviews,omitempty"`
	Sample       float64     `json:"sample"` // % of users
	Top          int         `json:"top"`
}

// Check refuses a query that asks for something impossible.
func (q *Query) Check() error {
	switch {
	case q.MinUsers < 0 || q.MinPageViews < 0:
		return model.Refusef("--min-users and --min-pageviews can't be negative")
	case q.Steps < 2 || q.Steps > MaxSteps:
		return model.Refusef("--steps %d: the Sankey diagram has from 2 to %d steps", q.Steps, MaxSteps)
	case !(q.Sample > 0 && q.Sample <= 100):
		return model.Refusef("--sample %g%%: give a share above 0%% and up to 100%%", q.Sample)
	case q.Top < 1:
		return model.Refusef("--top %d: a list needs at least one row", q.Top)
	}
	for _, steps := range q.Funnels {
		if len(steps) < 2 || slices.Contains(steps, "") {
			return model.Refusef("--funnel %q: give two steps or more, like /cart,/checkout or event:cart,event:buy", steps)
		}
	}
	return nil
}

// Covers reports whether day lies in the range.
func (q *Query) Covers(day model.Day) bool { return q.From <= day && day <= q.To }

// Days returns the length of the range.
func (q *Query) Days() int { return int(q.To-q.From) + 1 }

// Previous returns the same query for as many days just before the range.
func (q *Query) Previous() *Query {
	previous := *q
	previous.From = q.From - model.Day(q.Days())
	previous.To = q.From - 1
	return &previous
}

// LeastUsers is how many users make a flow large enough to keep.
func (q *Query) LeastUsers() int64 { return cmp.Or(q.MinUsers, DefaultMinUsers) }

// selectsVisits reports whether the query leaves out some of the visits in its range.
func (q *Query) selectsVisits() bool { return q.Sample < 100 || q.MinPageViews > 0 || len(q.Where) > 0 }

// scope says, for a message, which visits the query is about.
func (q *Query) scope() string {
	scope := fmt.Sprintf("from %s to %s", q.From, q.To)
	if q.selectsVisits() {
		scope += " among those that --where, --sample and --min-pageviews keep"
	}
	return scope
}
