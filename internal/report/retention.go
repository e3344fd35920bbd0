package report

import (
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// maxRetentionPeriods is the most rows and columns that the retention grid has.
const maxRetentionPeriods = 14

// FirstDays visits, in any order, each user of a shard with the first day on which they began a visit.
type FirstDays func(visit func(uid []byte, first model.Day)) error

// The counters of a user. Each is set once.
const (
	userEarliestDay = iota // of their visits in the range
	userLatestDay
	userPeriods // a bit for each period in which they began a visit
	userFirstDay
	userCounters
)

// A retentionCounter joins the days on which a shard's users began visits with their first days.
type retentionCounter struct {
	query      *Query
	periodDays int
	users      visits.Aggregator // by uid, within one shard
	grid       visits.Aggregator // users by cohort and period
	cameBack   int64

	// Of the current user. The days are 0 until they begin a visit in the range.
	earliest, latest model.Day
	periods          int64
}

// retentionPeriodDays returns the shortest period, of a day, a week or a multiple of four weeks, with which a range fits the grid.
func retentionPeriodDays(rangeDays int) int {
	const week, fourWeeks = 7, 28
	least := (rangeDays + maxRetentionPeriods - 1) / maxRetentionPeriods
	switch {
	case least == 1:
		return 1
	case least <= week:
		return week
	}
	return (least + fourWeeks - 1) / fourWeeks * fourWeeks
}

// periodsBeforeLast numbers the periods backwards from the end of the range. That
// way only the oldest can be short, which does no harm: no cohort is earlier, so it has no returns.
func (c *retentionCounter) periodsBeforeLast(day model.Day) int {
	return int(c.query.To-day) / c.periodDays
}

func (c *retentionCounter) addVisit(day model.Day) {
	if c.earliest == 0 || day < c.earliest {
		c.earliest = day
	}
	c.latest = max(c.latest, day)
	c.periods |= 1 << c.periodsBeforeLast(day)
}

func (c *retentionCounter) endUser(uid []byte) {
	if c.earliest != 0 {
		counts := c.users.At(uid)
		counts.Add(userEarliestDay, int64(c.earliest))
		counts.Add(userLatestDay, int64(c.latest))
		counts.Add(userPeriods, c.periods)
	}
	c.earliest = 0
	c.latest = 0
	c.periods = 0
}

// join finds the new users, and counts them in the grid and in traffic. A user
// is new if the earliest of their counted visits was on their first day.
func (c *retentionCounter) join(firstDays FirstDays, traffic *overview) error {
	err := firstDays(func(uid []byte, first model.Day) {
		if c.query.Covers(first) {
			c.users.At(uid).Add(userFirstDay, int64(first))
		}
	})
	if err != nil {
		return err
	}
	var key [4]byte
	c.users.Drain(func(_ []byte, user model.Counts) {
		if user.Value(userFirstDay) != user.Value(userEarliestDay) {
			return
		}
		first := model.Day(user.Value(userFirstDay))
		traffic.at(wholeRange).Add(trafficNewUsers, 1)
		traffic.at(period(first)).Add(trafficNewUsers, 1)
		if user.Value(userLatestDay) > int64(first) {
			c.cameBack++
		}
		cohort := c.periodsBeforeLast(first)
		binary.BigEndian.PutUint32(key[:], uint32(cohort))
		row := c.grid.At(key[:])
		for later := range cohort + 1 {
			row.Add(later, user.Value(userPeriods)>>(cohort-later)&1)
		}
	})
	return nil
}

func (c *retentionCounter) figures() *Retention {
	rows := map[int][]int64{}
	c.grid.Drain(func(key []byte, row model.Counts) {
		cohort := int(binary.BigEndian.Uint32(key))
		for later := range cohort + 1 {
			rows[cohort] = append(rows[cohort], row.Value(later))
		}
	})
	retention := &Retention{PeriodDays: c.periodDays, Cohorts: []Cohort{}, CameBack: c.cameBack}
	for cohort := c.periodsBeforeLast(c.query.From); cohort >= 0; cohort-- {
		if rows[cohort] != nil {
			start := c.query.To + 1 - model.Day((cohort+1)*c.periodDays)
			retention.Cohorts = append(retention.Cohorts, Cohort{Day: max(start, c.query.From), Users: rows[cohort]})
		}
	}
	return retention
}
