package visits

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
)

// A Aggregator keeps counters by key, however many keys there are.
type Aggregator interface {
	// At returns counters whose changes are added to those of key. They hold until the next call.
	At(key []byte) model.Counts
	// Drain visits each key once and leaves the Aggregator empty.
	Drain(visit func(key []byte, counts model.Counts))
}

// The counters of each aggregate, in the order of its columns.
const (
	CountPV, CountUV                                = 0, 1 // in all but flows
	DayVisits, DayBounces, DaySeconds               = 2, 3, 4
	PageStay, PageEntries, PageExits, PageExitUsers = 2, 3, 4, 5
	FlowUsers, FlowCount                            = 0, 1
	RefererVisits                                   = 2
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

// A PageCounter counts page views by page, by step and by referer, for a day's tables and for a report alike.
type PageCounter struct {
	Pages, Flows, Referers Aggregator
	key                    []byte
}

// Count returns the counters of the page, and the key of its step to the next if that counts.
func (c *PageCounter) Count(v *Visit, p *PageView) (page model.Counts, flowKey []byte) {
	host, _ := urls.CutHost(p.Referer)
	referer, page := CountView(c.Referers.At(TextKey(host)), v), CountView(c.Pages.At(TextKey(p.Page)), v)
	page.Add(PageStay, p.Stay)
	if p.Step == 1 {
		page.Add(PageEntries, 1)
		referer.Add(RefererVisits, 1)
	}
	if p.Last {
		page.Add(PageExits, 1)
		page.AddUser(PageExitUsers, v.User)
	}
	if p.Stay == 0 {
		return page, nil
	}
	c.key = append(append(append(c.key[:0], TextKey(p.Page)...), KeySeparator), TextKey(p.Next)...)
	flow := c.Flows.At(c.key)
	flow.AddUser(FlowUsers, v.User)
	flow.Add(FlowCount, 1)
	return page, c.key
}

// Hundredths returns n as hundredths of a percent of total, rounded half up; of nothing, 0.
func Hundredths(n, total int64) int64 {
	if total == 0 {
		return 0
	}
	return (n*20000 + total) / (2 * total)
}

// Clean text has no control bytes, which leaves them to mark NULL and to part texts in a key.
const KeySeparator = 1

var nullKey = []byte{0}

// TextKey returns the Aggregator key of a text that may be NULL.
func TextKey(text []byte) []byte {
	if text == nil {
		return nullKey
	}
	return text
}

// KeyText is the reverse of TextKey.
func KeyText(key []byte) []byte {
	if len(key) == 1 && key[0] == nullKey[0] {
		return nil
	}
	return key
}
