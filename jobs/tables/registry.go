// Package tables declares every table, and fills its rows. It does no I/O.
//
// Each table has a file of its own, which registers it. Planning, writing, the
// DDL, the manual and --tables all read the registry.
package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
)

// An Input is what a table's rows are made from. It decides which task fills
// the table, and which new lines make a partition stale.
type Input string

// The inputs of tables. Their names are stored.
const (
	// FromLines is a day's own lines, in any order.
	FromLines Input = "lines"
	// FromVisits is the visits that touch a day. Lines of the days around it can change them.
	FromVisits Input = "visits"
	// FromSightings is when each key was seen, over all days. A change to one day can change the rows of every later one.
	FromSightings Input = "sightings"
)

// A Table is the declaration of one table.
type Table struct {
	Name    string
	Comment string // completes "A row for each"
	Input   Input
	// Unpartitioned tables have one set of files. The others have a partition for each day.
	Unpartitioned bool
	// OnlyFor lists the kinds of log that fill the table. If it is empty, all do.
	OnlyFor []model.Kind
	// Memory is the table's share of a task's memory, relative to the task's other tables.
	Memory int
	// Revision must be raised when the same lines give other values in the same
	// columns. A change to the columns themselves needs no new revision.
	Revision int
	// SubsetOf is a table with the same rows, and all of this one's columns.
	// When a task fills both, those columns are encoded only once.
	SubsetOf *Table

	// keys finds, day by day, the keys of a table that is made FromSightings.
	keys *keySource
	// hasNoRow, in an aggregate, leaves out some of the groups.
	hasNoRow func(*group) bool

	// Registering fills in the rest.

	Schema *table.Schema
	// Version is recorded with each partition. One with another version is stale.
	Version string

	start     func(*feed) // subscribes the table to a task's input
	aggregate *aggregate  // nil if the table's rows need no adding up
}

// classic lists the tables of release 0.1, in the order in which they are shown.
var classic = strings.Fields(`
	ods_weblog_origin ods_weblog_detail dwd_start_log dwd_page_log dwd_action_log dwd_display_log dwd_error_log
	ods_click_pageviews ods_click_stream_visit dws_user_duration dws_user_page_duration ods_click_events
	dw_traffic_hourly dw_traffic_daily dw_page dw_page_flow dw_referer`)

var registry Set

// All returns every table: the classic ones, and then the others by name.
func All() Set { return slices.Clone(registry) }

// registerRows adds a table whose rows are written as they are made. Each task
// that fills the table calls start, which subscribes to the task's feed.
func registerRows[T any](t Table, columns []column[T], start func(*feed, *rowWriter[T])) *Table {
	t.start = func(in *feed) {
		start(in, newRowWriter(columns, in.out.Rows(&t)))
	}
	return register(&t, schemaColumns(columns))
}

func register(t *Table, columns []table.Column) *Table {
	t.Schema = &table.Schema{Name: t.Name, Comment: t.Comment, Columns: columns, Unpartitioned: t.Unpartitioned}
	t.Version = version(columns, t.Revision)
	registry = append(registry, t)
	slices.SortFunc(registry, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Name, b.Name))
	})
	return t
}

// version is a digest of the columns, so that nobody can add one and forget to change it.
func version(columns []table.Column, revision int) string {
	var text []byte
	for _, c := range columns {
		text = fmt.Appendf(text, "%d %s %s\n", c.ID, c.Name, c.Type)
	}
	return fmt.Sprintf("%08x.%d", uint32(xxh3.Hash(text)), revision)
}

func (t *Table) rank() int {
	if position := slices.Index(classic, t.Name); position >= 0 {
		return position
	}
	return len(classic)
}

// IsAggregate reports whether tasks count their parts of the table, for a later task to add up.
func (t *Table) IsAggregate() bool { return t.aggregate != nil }

// IsLineLevel reports whether each row comes from a single line, so that new lines only add rows.
func (t *Table) IsLineLevel() bool { return t.Input == FromLines && !t.IsAggregate() }

// IsFilledBy reports whether lines of these kinds can give the table rows.
func (t *Table) IsFilledBy(kinds model.Kinds) bool {
	return len(t.OnlyFor) == 0 || slices.ContainsFunc(t.OnlyFor, kinds.Has)
}
