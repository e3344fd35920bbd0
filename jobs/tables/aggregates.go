package tables

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/visits"
)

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
	pages = Aggregate{Share: visits.PageExitUsers, Schema: &table.Schema{Name: "dw_page", Comment: "page", Columns: []table.Column{
		page, pv, uv,
		bigint("stay_seconds", "The summed stays, last pages left out"),
		bigint("entries", "Visits that began here"),
		bigint("exits", "Visits that ended here"),
		bigint("exit_users", "Distinct visitors with a visit that ended here"),
		{Name: "exit_rate", Type: table.Percent, Comment: "exit_users, in percent of their sum over the day"},
	}}}
	flows = Aggregate{Share: visits.FlowUsers, Schema: &table.Schema{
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
				part := bytesutil.Before(key, visits.KeySeparator)
				row[i].Text, key = visits.KeyText(part), key[min(len(part)+1, len(key)):]
			case table.Percent:
				row[i].Number = visits.Hundredths(counts.Value(a.Share), total)
			default:
				row[i].Number = counts.Value(counter)
				counter++
			}
		}
		to.Write(row)
	}
}
