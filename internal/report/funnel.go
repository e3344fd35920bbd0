package report

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A funnelCounter follows each visit through the query's funnels. A visit
// reaches a step with its first matching line after the step before.
type funnelCounter struct {
	funnels []funnel
	reached visits.Aggregator // by stepID
	// waits counts visits by stepID and the seconds since the step before. Step 0
	// has no step before, so it holds the seconds from the first step to the last.
	waits visits.Aggregator
	key   []byte
}

type funnel struct {
	steps []*target

	// Of the current visit.
	nextStep                int
	firstSecond, lastSecond int64 // when it reached its first and its latest step
}

type stepID struct{ funnel, step int }

func newFunnelCounter(funnels [][]string, reached, waits visits.Aggregator) funnelCounter {
	c := funnelCounter{reached: reached, waits: waits}
	for _, names := range funnels {
		var f funnel
		for _, name := range names {
			f.steps = append(f.steps, newTarget("--funnel", name))
		}
		c.funnels = append(c.funnels, f)
	}
	return c
}

func (c *funnelCounter) addLine(v *visits.Visit, r *model.Record, page []byte, q *Query) {
	for i := range c.funnels {
		reachesNext := c.funnels[i].matchNext(r, page, q.Covers(r.Day()))
		if reachesNext && q.Covers(v.Day) {
			c.advance(i, v, r.Second())
		}
	}
}

// matchNext reports whether the line is the visit's next step. It also tries
// the steps that have not been seen yet, so that they notice if they occur at all.
func (f *funnel) matchNext(r *model.Record, page []byte, inRange bool) bool {
	matches := false
	for i, step := range f.steps {
		if i == f.nextStep {
			matches = step.match(r, page, inRange)
		} else if !step.seen {
			step.match(r, page, inRange)
		}
	}
	return matches
}

func (c *funnelCounter) advance(number int, v *visits.Visit, second int64) {
	f := &c.funnels[number]
	step := stepID{number, f.nextStep}
	countReach(c.reached.At(c.encodeKey(step, 0)), v)
	if f.nextStep == 0 {
		f.firstSecond = second
	} else {
		c.waits.At(c.encodeKey(step, second-f.lastSecond)).Add(0, 1)
	}
	f.nextStep++
	f.lastSecond = second
	if f.nextStep == len(f.steps) {
		c.waits.At(c.encodeKey(stepID{number, 0}, second-f.firstSecond)).Add(0, 1)
	}
}

func (c *funnelCounter) endVisit() {
	for i := range c.funnels {
		c.funnels[i].nextStep = 0
	}
}

func (c *funnelCounter) encodeKey(id stepID, seconds int64) []byte {
	c.key = binary.BigEndian.AppendUint32(c.key[:0], uint32(id.funnel))
	c.key = binary.BigEndian.AppendUint32(c.key, uint32(id.step))
	c.key = binary.BigEndian.AppendUint32(c.key, uint32(seconds))
	return c.key
}

func decodeFunnelKey(key []byte) (id stepID, seconds int64) {
	id.funnel = int(binary.BigEndian.Uint32(key))
	id.step = int(binary.BigEndian.Uint32(key[4:]))
	return id, int64(binary.BigEndian.Uint32(key[8:]))
}

func (c *funnelCounter) figures() []Funnel {
	list := make([]Funnel, len(c.funnels))
	for i, f := range c.funnels {
		for _, step := range f.steps {
			list[i].Steps = append(list[i].Steps, FunnelStep{Step: step.name})
		}
	}
	c.reached.Drain(func(key []byte, counts model.Counts) {
		id, _ := decodeFunnelKey(key)
		step := &list[id.funnel].Steps[id.step]
		step.Visits = counts.Value(reachVisits)
		step.Users = counts.Value(reachUsers)
	})
	// The histograms are small, since a visit lasts less than two days.
	waits := map[stepID]histogram{}
	c.waits.Drain(func(key []byte, counts model.Counts) {
		id, seconds := decodeFunnelKey(key)
		if waits[id] == nil {
			waits[id] = histogram{}
		}
		waits[id][seconds] = counts.Value(0)
	})
	for i := range list {
		list[i].MedianSeconds = waits[stepID{i, 0}].median()
		steps := list[i].Steps
		for n := range steps {
			step := &steps[n]
			step.Conversion = percent(step.Users, steps[0].Users)
			if n > 0 {
				usersBefore := steps[n-1].Users
				step.DropOff = percent(usersBefore-step.Users, usersBefore)
				step.MedianSeconds = waits[stepID{i, n}].median()
			}
		}
	}
	return list
}

// A histogram says how often each value occurs.
type histogram map[int64]int64

// median returns the middle value, or the mean of the middle two. It is nil if there are no values.
func (h histogram) median() *float64 {
	var count int64
	for _, n := range h {
		count += n
	}
	if count == 0 {
		return nil
	}
	return new(float64(h.nth((count-1)/2)+h.nth(count/2)) / 2)
}

// nth returns the value at a position, counted from 0, among all the values in order.
func (h histogram) nth(position int64) int64 {
	for _, value := range slices.Sorted(maps.Keys(h)) {
		if position < h[value] {
			return value
		}
		position -= h[value]
	}
	return 0
}
