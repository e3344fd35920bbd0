package jobs

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
)

// A Tally keeps counters by key, however many keys there are.
type Tally interface {
	// At returns counters whose changes are added to those of key. They hold until the next call.
	At(key []byte) model.Counts
	// Drain visits each key once and leaves the Tally empty.
	Drain(visit func(key []byte, counts model.Counts))
}

// An Aggregate is a table of counters by key. Its string columns are the key and
// its bigint columns the counters. No user is in two shards, so the counters of
// shards add up, distinct users included.
type Aggregate struct {
	*table.Schema
	// Share is the counter whose share of the day's total fills a Percent column.
	Share int
}

// Aggregates are the dw_ tables.
var Aggregates = []Aggregate{hourly, daily, pages, flows, referers}

var (
	hourly = Aggregate{Schema: &table.Schema{Name: "dw_traffic_hourly", Comment: "hour", Columns: []table.Column{hour, pv, uv}}}
	daily  = Aggregate{Schema: &table.Schema{Name: "dw_traffic_daily", Comment: "day", Columns: []table.Column{
		pv, uv,
		bigint("visits", "Visits begun on the day"),
		bigint("bounces", "Visits of one page view and nothing else"),
		bigint("visit_seconds", "The summed length of the visits"),
	}}}
	pages = Aggregate{Share: pageExitUsers, Schema: &table.Schema{Name: "dw_page", Comment: "page", Columns: []table.Column{
		page, pv, uv,
		bigint("stay_seconds", "The summed stays, last pages left out"),
		bigint("entries", "Visits that began here"),
		bigint("exits", "Visits that ended here"),
		bigint("exit_users", "Distinct visitors with a visit that ended here"),
		{Name: "exit_rate", Type: table.Percent, Comment: "exit_users, in percent of their sum over the day"},
	}}}
	flows = Aggregate{Share: flowUsers, Schema: &table.Schema{
		Name: "dw_page_flow", Comment: "step from a page to the next, with a stay above 0", Columns: []table.Column{
			text("source", "The page that was left"),
			text("target", "The next page"),
			bigint("user_count", "Distinct visitors who took the step"),
			bigint("flow_count", "How often the step was taken"),
			{Name: "pct", Type: table.Percent, Comment: "user_count, in percent of its sum over the day"},
		},
	}}
	referers = Aggregate{Schema: &table.Schema{Name: "dw_referer", Comment: "referring host, or NULL", Columns: []table.Column{
		refHost, pv, uv, bigint("visits", "Visits entered from the host"),
	}}}
)

// The counters of each aggregate, in the order of its columns.
const (
	countPV, countUV                                = 0, 1 // in all but flows
	dayVisits, dayBounces, daySeconds               = 2, 3, 4
	pageStay, pageEntries, pageExits, pageExitUsers = 2, 3, 4, 5
	flowUsers, flowCount                            = 0, 1
	refererVisits                                   = 2
)

// countView counts a page view in the counters of a time, a page or a referer.
func countView(counts model.Counts, v *Visit) model.Counts {
	counts.Add(countPV, 1)
	counts.AddUser(countUV, v.User)
	return counts
}

// countVisit counts a visit in the counters of the time when it began.
func countVisit(counts model.Counts, v *Visit) {
	counts.Add(dayVisits, 1)
	counts.Add(daySeconds, v.Seconds())
	if v.IsBounce() {
		counts.Add(dayBounces, 1)
	}
}

// A pageCounter counts page views by page, by step and by referer, for a day's tables and for a report alike.
type pageCounter struct {
	pages, flows, referers Tally
	key                    []byte
}

// count returns the counters of the page, and the key of its step to the next if that counts.
func (c *pageCounter) count(v *Visit, p *PageView) (page model.Counts, flowKey []byte) {
	host, _ := CutHost(p.Referer)
	referer, page := countView(c.referers.At(TextKey(host)), v), countView(c.pages.At(TextKey(p.Page)), v)
	page.Add(pageStay, p.Stay)
	if p.Step == 1 {
		page.Add(pageEntries, 1)
		referer.Add(refererVisits, 1)
	}
	if p.Last {
		page.Add(pageExits, 1)
		page.AddUser(pageExitUsers, v.User)
	}
	if p.Stay == 0 {
		return page, nil
	}
	c.key = append(append(append(c.key[:0], TextKey(p.Page)...), keySeparator), TextKey(p.Next)...)
	flow := c.flows.At(c.key)
	flow.AddUser(flowUsers, v.User)
	flow.Add(flowCount, 1)
	return page, c.key
}

// Counters is the number of the aggregate's counters.
func (a Aggregate) Counters() (n int) {
	for _, column := range a.Columns {
		if column.Type == table.BigInt {
			n++
		}
	}
	return n
}

// Rows returns what writes a row of the whole day. Total is the sum of the day's Share counter.
func (a Aggregate) Rows(total int64, to table.Rows) func(key []byte, counts model.Counts) {
	row := make([]table.Value, len(a.Columns))
	return func(key []byte, counts model.Counts) {
		counter := 0
		for i := range row {
			switch a.Columns[i].Type {
			case table.String:
				part := before(key, keySeparator)
				row[i].Text, key = KeyText(part), key[min(len(part)+1, len(key)):]
			case table.Percent:
				row[i].Number = Hundredths(counts.Value(a.Share), total)
			default:
				row[i].Number = counts.Value(counter)
				counter++
			}
		}
		to.Write(row)
	}
}

// Hundredths returns n as hundredths of a percent of total, rounded half up; of nothing, 0.
func Hundredths(n, total int64) int64 {
	if total == 0 {
		return 0
	}
	return (n*20000 + total) / (2 * total)
}

// Clean text has no control bytes, which leaves them to mark NULL and to part texts in a key.
const keySeparator = 1

var nullKey = []byte{0}

// TextKey returns the Tally key of a text that may be NULL.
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
