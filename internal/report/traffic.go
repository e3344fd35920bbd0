package report

import (
	"encoding/binary"
	"fmt"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// maxListedDays is the longest range that also lists its days without traffic.
const maxListedDays = 400

const trafficCounters = visits.DaySeconds + 1

// A period is what traffic is counted by: an hour of the day from 0 to 23,
// wholeRange, or a day, whose number is always higher.
type period uint32

const wholeRange period = 24

// periodsOf returns the three periods that a time on the tables' clock is in.
func periodsOf(clock int64) [3]period {
	hour := clock % model.SecondsPerDay / 3600
	return [3]period{wholeRange, period(model.DayOf(clock)), period(hour)}
}

// A trafficCounter counts page views and visits by period.
type trafficCounter struct {
	table visits.Aggregator
	key   [4]byte
}

func (c *trafficCounter) at(p period) model.Counts {
	binary.BigEndian.PutUint32(c.key[:], uint32(p))
	return c.table.At(c.key[:])
}

func (c *trafficCounter) addView(v *visits.Visit, view *visits.PageView) {
	for _, p := range periodsOf(view.Clock()) {
		visits.CountView(c.at(p), v)
	}
}

func (c *trafficCounter) addVisit(v *visits.Visit) {
	for _, p := range periodsOf(v.InClock) {
		visits.CountVisit(c.at(p), v)
	}
}

func (c *trafficCounter) figures(q *Query) Traffic {
	volumes := map[period]Volume{}
	c.table.Drain(func(key []byte, counts model.Counts) {
		volumes[period(binary.BigEndian.Uint32(key))] = volumeOf(counts)
	})
	traffic := Traffic{Volume: volumes[wholeRange]}
	for day := q.From; day <= q.To; day++ {
		volume, hasTraffic := volumes[period(day)]
		if hasTraffic || q.To-q.From < maxListedDays {
			traffic.Days = append(traffic.Days, Day{Day: day, Volume: volume})
		}
	}
	for hour := range period(24) {
		traffic.Hours = append(traffic.Hours, Hour{Hour: fmt.Sprintf("%02d", hour), Volume: volumes[hour]})
	}
	return traffic
}

func volumeOf(counts model.Counts) Volume {
	v := Volume{
		PV:           counts.Value(visits.CountPV),
		UV:           counts.Value(visits.CountUV),
		Visits:       counts.Value(visits.DayVisits),
		Bounces:      counts.Value(visits.DayBounces),
		VisitSeconds: counts.Value(visits.DaySeconds),
	}
	v.BounceRate = percent(v.Bounces, v.Visits)
	v.AvgVisitSeconds = average(v.VisitSeconds, v.Visits)
	return v
}
