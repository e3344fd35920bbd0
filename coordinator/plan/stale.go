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
	"github.com/clickmill/clickmill/jobs/tables"
)

// Stale has the days that are out of date, each with the tables to write again.
// For a table that is made from sightings, it is the day's sightings that are written again.
// A day may have no table, if it only has partitions to drop.
type Stale map[model.Day]tables.Set

// Days returns the stale days in order.
func (s Stale) Days() []model.Day { return slices.Sorted(maps.Keys(s)) }

// A Change is what a run has done to the stored lines.
type Change struct {
	Lines      source.StatsByDay // that have come or gone
	Restitched []model.Day       // the days on which stitching has given lines to other users
	Everything bool              // the rules or the settings are new
}

// StaleDays returns what is out of date among the chosen tables: what a change
// has made stale, and the partitions that are missing, lost, of another version or due to be merged.
func StaleDays(m *warehouse.Manifest, chosen tables.Set, change Change, visitGap time.Duration) Stale {
	stats := m.StatsByDay()
	reached := daysReachedBy(change.Lines, stats, visitGap)
	restitched := source.StatsByDay{}
	for _, day := range change.Restitched {
		restitched[day] = stats[day]
		reached[day] = true
	}
	maps.Copy(reached, daysReachedBy(restitched, stats, visitGap))
	firstOpen := m.FirstOpenDay(visitGap)
	stale := Stale{}
	for day, d := range m.Days {
		_, hasNewLines := change.Lines[day]
		isWhollyStale := hasNewLines || change.Everything
		toWrite := TablesOf(stats[day], chosen).Where(func(t *tables.Table) bool {
			p := d.Partitions[t.Name]
			switch {
			case isWhollyStale, t.DayInput() == tables.FromVisits && reached[day]:
				return true
			case t.Input == tables.FromSightings:
				return !hasSightings(d, chosen, t.DayInput())
			default:
				return !IsCurrent(p, t) || needsMerging(p, day, firstOpen)
			}
		})
		if day >= m.Pruned && (isWhollyStale || len(toWrite) > 0) {
			stale[day] = toWrite
		}
	}
	return stale
}

// TablesOf returns those of the chosen tables to which a day with these lines contributes.
func TablesOf(day source.DayStats, chosen tables.Set) tables.Set {
	if day.Lines == 0 {
		return nil
	}
	return chosen.FilledBy(day.Kinds)
}

// IsCurrent reports whether a partition exists, and was written as its table is now declared.
func IsCurrent(p *warehouse.Partition, t *tables.Table) bool {
	return p != nil && !p.Dropped && !p.Lost && p.Version == t.Version
}

// HasOtherVersions reports whether any partition of the chosen tables was written under another declaration.
func HasOtherVersions(m *warehouse.Manifest, chosen tables.Set) bool {
	versions := map[string]string{}
	for _, t := range chosen {
		versions[t.Name] = t.Version
	}
	for name, p := range m.Partitions() {
		version, isChosen := versions[name.Table]
		if isChosen && !p.Dropped && p.Version != version {
			return true
		}
	}
	return false
}

// daysReachedBy returns the days whose visits may have lines on the days that have changed.
func daysReachedBy(changed, present source.StatsByDay, visitGap time.Duration) map[model.Day]bool {
	days := timeline{stats: maps.Clone(present), gap: int64(visitGap / time.Second)}
	for _, stats := range changed {
		days.stats.Add(stats) // lines that have gone may have been part of a neighbour's visits
	}
	reached := map[model.Day]bool{}
	for day := range changed {
		if days.reachesDayAfterNext(day - 2) {
			reached[day-2] = true
		}
		if days.reachesNextDay(day - 1) {
			reached[day-1] = true
		}
		if days.reachesNextDay(day) {
			reached[day+1] = true
		}
	}
	return reached
}

// DaysThatRead returns the days whose visits may have lines on any of the given days.
func DaysThatRead(m *warehouse.Manifest, days map[model.Day]bool, visitGap time.Duration) map[model.Day]bool {
	if len(days) == 0 {
		return nil
	}
	stats := m.StatsByDay()
	ofDays := source.StatsByDay{}
	for day := range days {
		ofDays[day] = stats[day]
	}
	return daysReachedBy(ofDays, stats, visitGap)
}

// LostDays returns the days with a staged file that expired before it was published.
// For an unpartitioned table, that is publish.NoDay.
func LostDays(m *warehouse.Manifest) (days []model.Day) {
	for name, p := range m.Partitions() {
		if p.Lost {
			days = append(days, name.Day)
		}
	}
	return slices.Compact(days)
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
