package tables

import (
	"github.com/clickmill/clickmill/internal/table"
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

// A fill has one of its two functions, by the column's type. A text with a code has both, and a derived one neither.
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

// derivedText is a column whose text follows from that of an earlier column: see table.Column.
func derivedText[T any](id int, name, comment, source string, of func(source []byte) []byte) column[T] {
	c := text[T](id, name, comment, nil)
	c.Source = source
	c.Derive = of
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
