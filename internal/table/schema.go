// Package table writes rows as Hive text or Parquet, and the DDL that reads them.
package table

import (
	"math"
	"slices"
)

// A Type is a column's type.
type Type uint8

// The types of column.
const (
	String  Type = iota
	Int          // Hive's int
	BigInt       // Hive's bigint
	Percent      // Hive's double, with exactly two decimals; its Value counts hundredths
	Double       // Hive's double; FromFloat makes its Value
)

// A Column is one column of a table.
type Column struct {
	// ID is Parquet's field id. It is unique within the table, and never changes.
	ID      int
	Name    string
	Type    Type
	Comment string

	// A derived column is left unfilled in rows. Its text is Derive of that of Source, an earlier column that is
	// not derived, or NULL where that is NULL. A Parquet file pays for this only once for each distinct text.
	Source string
	Derive func(source []byte) []byte
}

// A Schema describes a table. Its text, Parquet, DDL and reference page all come from it.
type Schema struct {
	Name    string
	Comment string // completes "A row for each"
	Columns []Column
	// Unpartitioned tables have their files in the table's own folder. The others are partitioned by datestr.
	Unpartitioned bool
}

// Datestr is the column that tables are partitioned by. Only Iceberg's files hold it. Its ID is
// far above those of the other columns, so that a table can gain columns without meeting it.
var Datestr = Column{ID: 999, Name: "datestr", Type: String, Comment: "The day, as YYYYMMDD"}

// WithDatestr returns the schema with Datestr as its last column, if the table is partitioned.
func (s *Schema) WithDatestr() *Schema {
	if s.Unpartitioned {
		return s
	}
	with := *s
	with.Columns = append(slices.Clip(s.Columns), Datestr)
	return &with
}

// sourceOf returns the position of the column that is another's Source.
func (s *Schema) sourceOf(other Column) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == other.Source })
}

// A Value is one value of a row: Text in a String column, and Number in any other.
// Text has no control bytes and is valid UTF-8, as model.AppendClean leaves it.
//
// A Text may come with a code in Number, such as the second that a time names. Texts of a
// column must have equal codes just if they are equal. Zero and below are no code. Where
// codes lie close together, Parquet's dictionaries find the texts without hashing them.
type Value struct {
	Text   []byte // nil is NULL
	Number int64  // Null is NULL
	// Repeated may be set in a row's first Value. It tells the writer that so many
	// values are the same as in the row before, which saves encoding them again.
	Repeated int
}

// Null is the Number of a value that is NULL.
const Null = math.MinInt64

// FromFloat returns the Number that stands for f in a Double column. An infinity or a NaN is NULL.
func FromFloat(f float64) int64 {
	switch {
	case math.IsInf(f, 0) || math.IsNaN(f):
		return Null
	case f == 0: // negative zero has the same bits as Null
		return 0
	default:
		return int64(math.Float64bits(f))
	}
}

func toFloat(number int64) float64 { return math.Float64frombits(uint64(number)) }

// Rows takes a table's rows. A row has a Value for each column, and the caller
// may reuse it once Write returns. Write may fill its derived columns. A failed write is
// reported by whoever closes the table, which keeps error paths out of the code that makes rows.
type Rows interface {
	Write(row []Value)
}
