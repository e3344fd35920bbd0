package visits

import (
	"github.com/clickmill/clickmill/internal/model"
)

// An Aggregator keeps counters by key, however many keys there are.
type Aggregator interface {
	// At returns counters whose changes are added to those of key. They hold until the next call.
	At(key []byte) model.Counts
	// Drain visits each key once and leaves the Aggregator empty.
	Drain(visit func(key []byte, counts model.Counts))
}

// The counters of each aggregate, in the order of its columns.
const (
	CountPV = 0 // in all but flows
	CountUV = 1

	DayVisits  = 2
	DayBounces = 3
	DaySeconds = 4

	PageStay      = 2
	PageEntries   = 3
	PageExits     = 4
	PageExitUsers = 5

	FlowUsers = 0
	FlowCount = 1

	RefererVisits = 2
)

// CountView counts a page view in the counters of a time, a page or a referer.
func CountView(counts model.Counts, v *Visit) model.Counts {
	counts.Add(CountPV, 1)
	counts.AddUser(CountUV, v.User)
	return counts
}

// CountVisit counts a visit in the counters of the time when it began.
func CountVisit(counts model.Counts, v *Visit) {
	counts.Add(DayVisits, 1)
	counts.Add(DaySeconds, v.Seconds())
	if v.IsBounce() {
		counts.Add(DayBounces, 1)
	}
}

// CountPage counts a page view in the counters of its page.
func CountPage(counts model.Counts, v *Visit, p *PageView) {
	CountView(counts, v)
	counts.Add(PageStay, p.Stay)
	if p.Step == 1 {
		counts.Add(PageEntries, 1)
	}
	if p.Last {
		counts.Add(PageExits, 1)
		counts.AddUser(PageExitUsers, v.User)
	}
}

// CountReferer counts a page view in the counters of its referer's host.
func CountReferer(counts model.Counts, v *Visit, p *PageView) {
	CountView(counts, v)
	if p.Step == 1 {
		counts.Add(RefererVisits, 1)
	}
}

// IsStep reports whether the way from this page to the next counts as a step. One within the same second does not.
func (p *PageView) IsStep() bool { return p.Stay > 0 }

// CountStep counts a step in the counters of its two pages.
func CountStep(counts model.Counts, v *Visit) {
	counts.AddUser(FlowUsers, v.User)
	counts.Add(FlowCount, 1)
}

// Hundredths returns n as hundredths of a percent of total, rounded half up; of nothing, 0.
func Hundredths(n, total int64) int64 {
	if total == 0 {
		return 0
	}
	return (n*20000 + total) / (2 * total)
}
