package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/rules"
)

// Origin is the parsed lines, in the classic columns. All of them are in Detail
// too, so one row fills both tables.
var Origin = &table.Schema{
	Name: "ods_weblog_origin", Comment: "parsed line",
	Columns: []table.Column{valid, remoteAddr, remoteUser, timeLocal, request, status, bodyBytesSent, httpReferer, httpUserAgent},
}

// Detail is the wide table of parsed lines.
var Detail = &table.Schema{
	Name: "ods_weblog_detail", Comment: "parsed line, with its time and referer taken apart",
	Columns: []table.Column{
		valid, remoteAddr, remoteUser, timeLocal,
		text("daystr", "The date, as 2013-09-18"),
		text("timestr", "The time of day, as 06:49:18"),
		text("month", "The month, in two digits"),
		text("day", "The day of the month, in two digits"),
		hour, request, status, bodyBytesSent, httpReferer, refHost,
		text("ref_path", "The path of the referer"),
		text("ref_query", "The query of the referer"),
		text("ref_query_id", "The parameter id in the query of the referer"),
		httpUserAgent, uid, page,
		text("method", "The HTTP method"),
		text("host", "The site, in lower case"),
		event,
	},
}

// DetailRows makes the rows of Detail.
type DetailRows struct {
	rules *rules.Rules
	to    table.Rows
	clock clockText
	row   [23]table.Value
}

// NewDetailRows returns DetailRows that write to a table.
func NewDetailRows(rules *rules.Rules, to table.Rows) *DetailRows {
	return &DetailRows{rules: rules, to: to}
}

var trueText, falseText = slices.Grow([]byte("true"), bytesutil.Slack), slices.Grow([]byte("false"), bytesutil.Slack)

// Add writes the row of a line.
func (d *DetailRows) Add(r *model.Record) {
	row, clock := &d.row, d.clock.of(r.Clock())
	row[0].Text = falseText
	if r.Valid {
		row[0].Text = trueText
	}
	row[1].Text, row[2].Text, row[3].Text = r.Addr, r.User, clock
	row[4].Text, row[5].Text, row[6].Text, row[7].Text, row[8].Text = clock[:10], clock[11:], clock[5:7], clock[8:10], clock[11:13]
	row[9].Text, row[10].Number, row[11].Number, row[12].Text = r.Request, number(r.Status), number(r.Bytes), r.Referer
	host, rest := urls.CutHost(r.Referer)
	path := urls.Path(rest)
	query := urls.Query(rest[len(path):])
	row[13].Text, row[14].Text, row[15].Text, row[16].Text = host, path, query, urls.QueryValue(query, "id")
	row[17].Text, row[18].Text, row[19].Text = r.Agent, r.UID, d.rules.Page(r)
	row[20].Text, row[21].Text, row[22].Text = r.Method, r.Host, r.Event
	d.to.Write(row[:])
}

// number returns the cell of a status or a size.
func number(n int64) int64 {
	if n < 0 {
		return table.Null
	}
	return n
}
