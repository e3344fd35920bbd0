package jobs

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A funnel follows one visit through some steps. Each is reached by its first line after the step before.
type funnel struct {
	number int
	steps  []*target

	step         int // how many the visit has reached
	first, since int64
	key          []byte
}

func newFunnel(number int, steps []string) funnel {
	f := funnel{number: number}
	for _, step := range steps {
		f.steps = append(f.steps, newTarget("--funnel", step))
	}
	return f
}

// advances reports whether the line reaches the next step.
func (f *funnel) advances(r *model.Record, page []byte, inRange bool) (reaches bool) {
	for i, step := range f.steps {
		if (i == f.step || !step.seen) && step.meets(r, page, inRange) && i == f.step {
			reaches = true
		}
	}
	return reaches
}

// count moves on a step. The wait before the first stands for that from the first to the last.
func (f *funnel) count(v *visits.Visit, second int64, reached, waits visits.Aggregator) {
	countReach(reached.At(f.keyOf(f.step, 0)), v)
	if f.step == 0 {
		f.first = second
	} else {
		waits.At(f.keyOf(f.step, second-f.since)).Add(0, 1)
	}
	if f.step, f.since = f.step+1, second; f.step == len(f.steps) {
		waits.At(f.keyOf(0, second-f.first)).Add(0, 1)
	}
}

func (f *funnel) keyOf(step int, seconds int64) []byte {
	be := binary.BigEndian
	f.key = be.AppendUint32(be.AppendUint32(be.AppendUint32(f.key[:0], uint32(f.number)), uint32(step)), uint32(seconds))
	return f.key
}

func cutFunnelKey(key []byte) (at [2]int, seconds int64) {
	be := binary.BigEndian
	return [2]int{int(be.Uint32(key)), int(be.Uint32(key[4:]))}, int64(be.Uint32(key[8:]))
}

func (s *ReportAggregator) funnelFigures() []report.Funnel {
	list := make([]report.Funnel, len(s.funnels))
	for i, names := range s.query.Funnels {
		for _, name := range names {
			list[i].Steps = append(list[i].Steps, report.FunnelStep{Step: name})
		}
	}
	s.reached.Drain(func(key []byte, counts model.Counts) {
		at, _ := cutFunnelKey(key)
		step := &list[at[0]].Steps[at[1]]
		step.Visits, step.Users = counts.Value(reachedVisits), counts.Value(reachedBy)
	})
	waits := map[[2]int]histogram{} // small, since a visit lasts less than two days
	s.waits.Drain(func(key []byte, counts model.Counts) {
		at, seconds := cutFunnelKey(key)
		if waits[at] == nil {
			waits[at] = histogram{}
		}
		waits[at][seconds] = counts.Value(0)
	})
	for i := range list {
		steps := list[i].Steps
		list[i].MedianSeconds, steps[0].Conversion = waits[[2]int{i, 0}].median(), percent(steps[0].Users, steps[0].Users)
		for n := 1; n < len(steps); n++ {
			step, before := &steps[n], steps[n-1].Users
			step.Conversion, step.DropOff = percent(step.Users, steps[0].Users), percent(before-step.Users, before)
			step.MedianSeconds = waits[[2]int{i, n}].median()
		}
	}
	return list
}

// A histogram says how often each value occurs.
type histogram map[int64]int64

// median is halfway between the middle two of an even number, and nil of none.
func (h histogram) median() *float64 {
	var total, passed, sum int64
	for _, n := range h {
		total += n
	}
	if total == 0 {
		return nil
	}
	for _, value := range slices.Sorted(maps.Keys(h)) {
		for _, middle := range []int64{(total - 1) / 2, total / 2} {
			if passed <= middle && middle < passed+h[value] {
				sum += value
			}
		}
		passed += h[value]
	}
	return new(float64(sum) / 2)
}
