package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of dw_active_users.
const (
	activeUsers = iota
	activeNew
	activeIn7Days
	activeIn30Days
	activeCounters
)

var _ = registerAggregate(Table{
	Name:     "dw_active_users",
	Comment:  "day with a visit",
	Input:    FromSightings,
	Memory:   1,
	keys:     userKeys,
	hasNoRow: func(g *group) bool { return g.counts.Value(activeUsers) == 0 },
}, []column[group]{
	count(1, "users", "Distinct visitors who began a visit on the day", activeUsers),
	count(2, "new_users", "Those for whom it is the first such day", activeNew),
	bigint(3, "returning_users", "The others", func(g *group) int64 { return g.counts.Value(activeUsers) - g.counts.Value(activeNew) }),
	count(4, "users_7d", "Distinct visitors over the 7 days that end with it", activeIn7Days),
	count(5, "users_30d", "Distinct visitors over the 30 days that end with it", activeIn30Days),
}, func(in *feed, groups visits.Aggregator) {
	counter := newActivityCounter(in.period.From, in.period.To)
	in.histories.subscribe(counter.add)
	in.end.subscribe(func(*Period) { counter.addTo(groups) })
})

// An activityCounter counts visitors for the days [from, to]. A visitor counts for runs
// of consecutive days, so it keeps each day's difference from the day before.
type activityCounter struct {
	from, to    model.Day
	differences [][activeCounters]int64
}

func newActivityCounter(from, to model.Day) *activityCounter {
	return &activityCounter{from: from, to: to, differences: make([][activeCounters]int64, to-from+2)}
}

func (c *activityCounter) add(h *sightings.History) {
	var previous model.Day // the visitor's active day before this one
	for _, day := range h.ActiveDays {
		c.countOn(activeUsers, day, day)
		if day == h.First {
			c.countOn(activeNew, day, day)
		}
		c.countInWindow(activeIn7Days, 7, previous, day)
		c.countInWindow(activeIn30Days, sightings.LongestWindow, previous, day)
		previous = day
	}
}

// countInWindow counts a visitor for the days whose window has day in it, unless it has previous too.
func (c *activityCounter) countInWindow(counter int, length, previous, day model.Day) {
	first := day
	if previous != 0 {
		first = max(day, previous+length)
	}
	c.countOn(counter, first, day+length-1)
}

func (c *activityCounter) countOn(counter int, first, last model.Day) {
	first = max(first, c.from)
	last = min(last, c.to)
	if first <= last {
		c.differences[first-c.from][counter]++
		c.differences[last+1-c.from][counter]--
	}
}

func (c *activityCounter) addTo(groups visits.Aggregator) {
	var users [activeCounters]int64
	for day := c.from; day <= c.to; day++ {
		for counter, difference := range c.differences[day-c.from] {
			users[counter] += difference
		}
		if users[activeIn30Days] == 0 {
			continue
		}
		counts := groups.At(appendDay(nil, day))
		for counter, n := range users {
			counts.Add(counter, n)
		}
	}
}
