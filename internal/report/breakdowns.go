package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters of a group of visits.
const (
	groupVisits = iota
	groupUsers
	groupPageViews
	groupBounces
	groupSeconds
	groupConversions
	groupPreviousVisits
	groupRevenue
	groupCounters = groupRevenue + visits.AmountCounters
)

// A breakdownCounter counts visits by the value of each dimension. A key is the dimension's index, and then the value.
type breakdownCounter struct {
	dimensions []*visitColumn
	table      visits.Aggregator
	key        []byte
}

func newBreakdownCounter(q *Query, table visits.Aggregator) breakdownCounter {
	c := breakdownCounter{table: table}
	for _, name := range []string{siteColumn, "channel", "source", "campaign", "browser", "os", "device", "country"} {
		c.dimensions = append(c.dimensions, visitColumnNamed(name))
	}
	if q.Goal != "" {
		c.dimensions = append(c.dimensions, visitColumnNamed(entryPageColumn))
	}
	return c
}

func (c *breakdownCounter) groupOf(dimension int, attributes *visits.Attributes) model.Counts {
	c.key = append(c.key[:0], byte(dimension))
	c.key = append(c.key, visits.TextKey(c.dimensions[dimension].value(attributes))...)
	return c.table.At(c.key)
}

func (c *breakdownCounter) addVisit(v *visits.Visit, attributes *visits.Attributes, converted bool) {
	for dimension := range c.dimensions {
		counts := c.groupOf(dimension, attributes)
		counts.Add(groupVisits, 1)
		counts.AddUser(groupUsers, v.User)
		counts.Add(groupPageViews, int64(v.PageViews))
		counts.Add(groupSeconds, v.Seconds())
		attributes.Revenue.AddTo(counts, groupRevenue)
		if v.IsBounce() {
			counts.Add(groupBounces, 1)
		}
		if converted {
			counts.Add(groupConversions, 1)
		}
	}
}

func (c *breakdownCounter) addPreviousVisit(attributes *visits.Attributes) {
	for dimension := range c.dimensions {
		c.groupOf(dimension, attributes).Add(groupPreviousVisits, 1)
	}
}

// figures returns the groups of each dimension, by visits.
func (c *breakdownCounter) figures(q *Query, hasPrevious bool) map[string][]Group {
	rankings := make([]ranking, len(c.dimensions))
	for i := range rankings {
		rankings[i].limit = q.Top
	}
	c.table.Drain(func(key []byte, counts model.Counts) {
		rankings[key[0]].offer(counts.Value(groupVisits), key[1:], counts)
	})
	toGroup := func(value []byte, counts model.Counts) Group {
		g := Group{
			Value:        nullableText(value),
			Visits:       counts.Value(groupVisits),
			Users:        counts.Value(groupUsers),
			PV:           counts.Value(groupPageViews),
			Bounces:      counts.Value(groupBounces),
			VisitSeconds: counts.Value(groupSeconds),
			Revenue:      visits.AmountAt(counts, groupRevenue).Float(),
		}
		if hasPrevious {
			g.PreviousVisits = new(counts.Value(groupPreviousVisits))
		}
		if q.Goal != "" {
			g.Conversions = new(counts.Value(groupConversions))
			g.ConversionRate = new(percent(*g.Conversions, g.Visits))
		}
		return g
	}
	breakdowns := map[string][]Group{}
	for i, dimension := range c.dimensions {
		breakdowns[dimension.name] = listOf(&rankings[i], toGroup)
	}
	return breakdowns
}
