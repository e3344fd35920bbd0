// Package table writes rows as Hive text or Parquet, and the DDL that reads them.
package table

import "math"

// A Type is a column's type.
type Type uint8

// The types of column.
const (
	String  Type = iota
	Int          // Hive's int
	BigInt       // Hive's bigint
	Percent      // Hive's double; its Value counts hundredths
)

// A Column is one column of a table.
type Column struct {
	Name    string
	Type    Type
	Comment string
}

// A Schema declares a table. Its text, Parquet, DDL and reference page all come from it.
type Schema struct {
	Name    string
	Comment string // completes "A row for each"
	Columns []Column
}

// A Value is one cell: Text in a String column, else Number. Text is clean, as
// model.AppendClean leaves it; a writer need only keep it from reading as NULL.
type Value struct {
	Text   []byte // nil is NULL
	Number int64  // Null is NULL
	// Same, in a row's first cell, is a hint that so many cells are as in the table's last row.
	Same int
}

// Null is the Number of a cell that is NULL.
const Null = math.MinInt64

// Rows takes a table's rows. A row has a Value for each column, and is the
// caller's to reuse once Write returns. A failed write is reported by whoever
// closes the table, which keeps error paths out of the code that makes rows.
type Rows interface {
	Write(row []Value)
}
