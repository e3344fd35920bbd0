package report

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// maxListedDays is the longest range that also lists its days without traffic.
const maxListedDays = 400

// The counters of a period, after those of dw_traffic_daily.
const (
	trafficActiveUsers = visits.DaySeconds + 1 + iota // who began a visit
	trafficNewUsers                                   // those of them whose first day it is
	trafficConversions
	trafficConvertedUsers
	trafficRevenue
	trafficCounters = trafficRevenue + visits.AmountCounters
)

// A period is a key of the traffic table: an hour of the day from 0 to 23,
// wholeRange, or a day. The numbers of days are all above 24.
type period uint32

const wholeRange period = 24

// periodsOf returns the three periods that a time on the tables' clock is in.
func periodsOf(clock int64) [3]period {
	hour := clock % model.SecondsPerDay / 3600
	return [3]period{wholeRange, period(model.DayOf(clock)), period(hour)}
}

// An overview counts the traffic of a range of days: what the report compares with the period before.
type overview struct {
	query     *Query
	table     visits.Aggregator // by period
	goal      *target
	converted bool // the current visit has met the goal
	key       [4]byte
}

func newOverview(query *Query, table visits.Aggregator) overview {
	return overview{query: query, table: table, goal: newTarget("--goal", query.Goal)}
}

func (o *overview) at(p period) model.Counts {
	binary.BigEndian.PutUint32(o.key[:], uint32(p))
	return o.table.At(o.key[:])
}

// addLine reports whether the line meets the goal.
func (o *overview) addLine(r *model.Record, page []byte) bool {
	meetsGoal := o.goal.match(r, page, o.query.Covers(r.Day()))
	o.converted = o.converted || meetsGoal
	return meetsGoal
}

func (o *overview) addView(v *visits.Visit, view *visits.PageView) {
	for _, p := range periodsOf(view.Clock()) {
		visits.CountView(o.at(p), v)
	}
}

// endVisit reports whether the visit met the goal.
func (o *overview) endVisit(v *visits.Visit, revenue visits.Amount) (converted bool) {
	converted = o.converted
	o.converted = false
	if !o.query.Covers(v.Day) {
		return converted
	}
	for _, p := range periodsOf(v.InClock) {
		counts := o.at(p)
		visits.CountVisit(counts, v)
		revenue.AddTo(counts, trafficRevenue)
		counts.AddUser(trafficActiveUsers, v.User)
		if converted {
			counts.Add(trafficConversions, 1)
			counts.AddUser(trafficConvertedUsers, v.User)
		}
	}
	return converted
}

// figures returns the traffic and, if the query has one, how the goal was met.
func (o *overview) figures(knowsFirstDays bool) (Traffic, *Goal) {
	counted := map[period]model.Counts{}
	o.table.Drain(func(key []byte, counts model.Counts) {
		counted[period(binary.BigEndian.Uint32(key))] = slices.Clone(counts)
	})
	zero := make(model.Counts, trafficCounters*model.CountSize)
	countsOf := func(p period) model.Counts {
		if counts, found := counted[p]; found {
			return counts
		}
		return zero
	}
	visitorsOf := func(counts model.Counts) *Visitors {
		if !knowsFirstDays {
			return nil
		}
		newUsers := counts.Value(trafficNewUsers)
		return &Visitors{NewUsers: newUsers, ReturningUsers: counts.Value(trafficActiveUsers) - newUsers}
	}

	whole := countsOf(wholeRange)
	traffic := Traffic{Volume: volumeOf(whole), Visitors: visitorsOf(whole)}
	for day := o.query.From; day <= o.query.To; day++ {
		if counted[period(day)] != nil || o.query.Days() <= maxListedDays {
			counts := countsOf(period(day))
			traffic.Days = append(traffic.Days, Day{Day: day, Volume: volumeOf(counts), Visitors: visitorsOf(counts)})
		}
	}
	for hour := range period(24) {
		traffic.Hours = append(traffic.Hours, Hour{Hour: fmt.Sprintf("%02d", hour), Volume: volumeOf(countsOf(hour))})
	}
	if o.goal == nil {
		return traffic, nil
	}
	goal := &Goal{Conversions: whole.Value(trafficConversions), Users: whole.Value(trafficConvertedUsers)}
	goal.ConversionRate = percent(goal.Conversions, traffic.Visits)
	return traffic, goal
}

func volumeOf(counts model.Counts) Volume {
	v := Volume{
		PV:           counts.Value(visits.CountPV),
		UV:           counts.Value(visits.CountUV),
		Visits:       counts.Value(visits.DayVisits),
		Bounces:      counts.Value(visits.DayBounces),
		VisitSeconds: counts.Value(visits.DaySeconds),
		Revenue:      visits.AmountAt(counts, trafficRevenue).Float(),
	}
	v.BounceRate = percent(v.Bounces, v.Visits)
	v.AvgVisitSeconds = average(v.VisitSeconds, v.Visits)
	return v
}
