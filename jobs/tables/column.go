package tables

import (
	"math"
	"slices"
	"strconv"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A column is one column of a table, with the function that fills it from a T.
//
// Add a column at the end of its table, because text files are read by
// position. Give it an id that the table has never used.
type column[T any] struct {
	table.Column
	fill     fill[T]
	counters int // in an aggregate: one more than the highest counter that the column reads
}

// A fill has one of its two functions, by the column's type. A text with a code has both.
type fill[T any] struct {
	text   func(*T) []byte // nil is NULL
	number func(*T) int64  // table.Null is NULL
}

func text[T any](id int, name, comment string, value func(*T) []byte) column[T] {
	return column[T]{Column: table.Column{ID: id, Name: name, Type: table.String, Comment: comment}, fill: fill[T]{text: value}}
}

// codedBy adds the code of each text to a text column: see table.Value.
func (c column[T]) codedBy(code func(*T) int64) column[T] {
	c.fill.number = code
	return c
}

func integer[T any](id int, name, comment string, value func(*T) int64) column[T] {
	return number(table.Int, id, name, comment, value)
}

func bigint[T any](id int, name, comment string, value func(*T) int64) column[T] {
	return number(table.BigInt, id, name, comment, value)
}

func number[T any](kind table.Type, id int, name, comment string, value func(*T) int64) column[T] {
	return column[T]{Column: table.Column{ID: id, Name: name, Type: kind, Comment: comment}, fill: fill[T]{number: value}}
}

func double[T any](id int, name, comment string, value func(*T) int64) column[T] {
	return number(table.Double, id, name, comment, value)
}

// constant returns a text with spare capacity, which lets bytesutil.Append copy it in one step.
func constant(text string) []byte { return slices.Grow([]byte(text), bytesutil.Slack) }

// fromAmount returns the value of a revenue. Like SQL's sum, it is NULL if no line had one.
func fromAmount(a visits.Amount) int64 {
	if a.Lines == 0 {
		return table.Null
	}
	return table.FromFloat(a.Float())
}

// castToDouble returns the value of a decimal text. What is no number is NULL.
func castToDouble(text []byte) int64 {
	if len(text) == 0 {
		return table.Null
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return table.Null
	}
	return table.FromFloat(f)
}

// castToBigInt casts as Hive does: a fraction is dropped, and what is no number is NULL.
func castToBigInt(text []byte) int64 {
	if len(text) == 0 {
		return table.Null
	}
	if n, err := strconv.Atoi(string(text)); err == nil {
		return int64(n)
	}
	if f, err := strconv.ParseFloat(string(text), 64); err == nil && math.Abs(f) < math.MaxInt64 {
		return int64(f)
	}
	return table.Null
}

// nullIfNegative returns the value of a status or a size, which a record stores as negative if it has none.
func nullIfNegative(n int64) int64 {
	if n < 0 {
		return table.Null
	}
	return n
}

func schemaColumns[T any](columns []column[T]) []table.Column {
	declared := make([]table.Column, len(columns))
	for i, c := range columns {
		declared[i] = c.Column
	}
	return declared
}

// A rowWriter writes a table's row for each T that it is given.
type rowWriter[T any] struct {
	fills []fill[T]
	row   []table.Value
	to    table.Rows
}

func newRowWriter[T any](columns []column[T], to table.Rows) *rowWriter[T] {
	w := &rowWriter[T]{row: make([]table.Value, len(columns)), to: to}
	for _, c := range columns {
		w.fills = append(w.fills, c.fill)
	}
	return w
}

func (w *rowWriter[T]) write(source *T) { w.writeRepeating(source, 0) }

// writeRepeating writes a row whose first few columns repeat those of the row before it.
func (w *rowWriter[T]) writeRepeating(source *T, repeated int) {
	fills := w.fills[repeated:]
	values := w.row[repeated:][:len(fills)]
	for i, fill := range fills {
		if fill.text != nil {
			values[i].Text = fill.text(source)
		}
		if fill.number != nil {
			values[i].Number = fill.number(source)
		}
	}
	w.row[0].Repeated = repeated
	w.to.Write(w.row)
}

// The comments of columns that several tables have.
const (
	aboutAddr         = "The address of the client"
	aboutUser         = "The user, as logged"
	aboutTime         = "The time, as 2013-09-18 06:49:18"
	aboutHour         = "The hour, in two digits"
	aboutRequest      = "The path and query"
	aboutStatus       = "The HTTP status"
	aboutBytes        = "The size of the response"
	aboutReferer      = "The referer, as logged"
	aboutAgent        = "The user agent, as logged"
	aboutRefHost      = "The host of the referer, in lower case"
	aboutUID          = "The visitor"
	aboutPage         = "The request without its query, after the page rules"
	aboutEvent        = "The type of the event"
	aboutSession      = "The id of the visit"
	aboutSite         = "The host, in lower case and without a leading www."
	aboutTS           = "The time, in milliseconds since 1970"
	aboutProperties   = "The fields that have no column, as a JSON object"
	aboutBounces      = "Visits of one page view and nothing else"
	aboutVisitSeconds = "The summed length of the visits"
	aboutRevenueSum   = "Their summed revenue; NULL if none has any"
	aboutBotName      = "The name of the bot"
	aboutBotKind      = "search, ai, monitor, feed or other"
	aboutChannel      = "GA4's default channel group, such as Organic Search"
	aboutSource       = "The site or advertiser that the visit came from, or (direct)"
	aboutCampaign     = "The campaign, as utm_campaign names it"
	aboutBrowser      = "The family of the browser"
	aboutOS           = "The family of the operating system"
	aboutDevice       = "desktop, phone, tablet, bot or other"
	aboutCountry      = "The country, as an ISO 3166 alpha-2 code"
	aboutPV           = "Page views"
	aboutUV           = "Distinct visitors with a page view"
)
