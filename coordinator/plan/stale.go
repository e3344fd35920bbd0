// Package plan works out which days a run has to recompute, and cuts that work
// into tasks. It reads the manifest, changes nothing, and does no I/O.
package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// A Scope says which of a day's tables are out of date.
type Scope int

// The scopes, from the narrowest.
const (
	// VisitTables is the scope of a day whose own lines are as they were, but whose
	// visits may reach into a day that has changed.
	VisitTables Scope = iota + 1
	AllTables
)

// Stale has the days whose tables are out of date.
type Stale map[model.Day]Scope

// Days returns the stale days in order.
func (s Stale) Days() []model.Day { return slices.Sorted(maps.Keys(s)) }

// A Change is what a run has done to the stored lines.
type Change struct {
	Lines      source.StatsByDay // that have come or gone
	Everything bool              // the rules or the settings are new
}

// StaleDays returns the days that a change makes stale, and those that an earlier run left stale.
func StaleDays(m *warehouse.Manifest, change Change, visitGap time.Duration) Stale {
	days := timeline{stats: m.StatsByDay(), gap: int64(visitGap / time.Second)}
	for _, stats := range change.Lines {
		days.stats.Add(stats) // lines that have gone may have been part of a neighbour's visits
	}
	stale := Stale{}
	for day := range change.Lines {
		if days.reachesDayAfterNext(day - 2) {
			stale[day-2] = VisitTables
		}
		if days.reachesNextDay(day - 1) {
			stale[day-1] = VisitTables
		}
		if days.reachesNextDay(day) {
			stale[day+1] = VisitTables
		}
	}
	for day := range change.Lines {
		stale[day] = AllTables
	}
	for _, day := range LostDays(m) {
		stale[day] = AllTables
	}
	if change.Everything {
		for day := range m.Days {
			stale[day] = AllTables
		}
	}
	maps.DeleteFunc(stale, func(day model.Day, _ Scope) bool { return day < m.Pruned })
	return stale
}

// LostDays returns the days with a staged file that expired before it was published.
func LostDays(m *warehouse.Manifest) (days []model.Day) {
	for day, d := range m.Days {
		if d.Has(func(p *warehouse.Partition) bool { return p.Lost }) {
			days = append(days, day)
		}
	}
	return days
}

// A timeline says between which days a visit could lead, from the times of their first and last lines.
type timeline struct {
	stats source.StatsByDay
	gap   int64 // the visit gap, in seconds
}

// isWithin reports whether the first line of the next day comes at most so many seconds after day's last.
func (t timeline) isWithin(day model.Day, seconds int64) bool {
	this, next := t.stats[day], t.stats[day+1]
	return this.Lines > 0 && next.Lines > 0 && next.Earliest-this.Latest <= seconds
}

// reachesNextDay reports whether a visit could lead from a day's lines into the next day's.
func (t timeline) reachesNextDay(day model.Day) bool { return t.isWithin(day, t.gap) }

// reachesDayAfterNext reports whether a day's visits can depend on the day after next. Such
// a visit is cut at that day's first line. That only matters if lines of the day between come
// later still, which they can where the logs' offsets from UTC are mixed.
func (t timeline) reachesDayAfterNext(day model.Day) bool {
	return t.reachesNextDay(day) && t.isWithin(day+1, 0)
}
