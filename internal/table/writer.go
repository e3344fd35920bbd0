package table

import (
	"io"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// A Format is how a table's files are written.
type Format struct {
	Name        string // "text", "parquet" or "iceberg"
	Compression string // for text, "none" or "gzip"; for the others, "snappy" or "zstd"
}

// Fragment is the format of rows that are too few for a file of their own. Unpack
// later copies them into one. It is text in an S2 stream, which checksums each block.
var Fragment = Format{Name: "text", Compression: "s2"}

// IsIceberg reports whether the files are those of an Iceberg table: Parquet, with Datestr.
func (f Format) IsIceberg() bool { return f.Name == "iceberg" }

func (f Format) isParquet() bool { return f.Name == "parquet" || f.IsIceberg() }

// Extension is the end of a file's name, by which Hive chooses a decompressor.
func (f Format) Extension() string {
	switch {
	case f.isParquet():
		return ".parquet"
	case f.Compression == "gzip":
		return ".txt.gz"
	case f == Fragment:
		return ".txt.s2"
	default:
		return ".txt"
	}
}

// An Output is one file of one table.
type Output struct {
	Schema *Schema
	To     io.Writer
	Day    model.Day // of its partition; the same in all the outputs of a Writer
}

// A Writer writes rows to one file for each of its outputs.
type Writer interface {
	Rows
	// Close finishes the files and reports the first write that failed. It
	// does not close them. The Writer must not be used again.
	Close() (rows int64, err error)
}

// NewWriter returns a Writer of rows with the first output's columns. A
// further output has some of those columns, which are encoded only once.
//
// The Writer holds at most memory bytes, but may take 2 MiB if that is more, and with
// gzip 2 MiB for each output. Two things are not counted: the row that is being
// written, and a Parquet footer, which takes about 100 bytes a column for each row group.
func NewWriter(f Format, memory int, outputs ...Output) Writer {
	if f.isParquet() {
		return newParquetWriter(f, memory, outputs)
	}
	return newTextWriter(f, outputs)
}

// positionsIn returns where each column of s stands in whole.
func (s *Schema) positionsIn(whole *Schema) []int {
	positions := make([]int, len(s.Columns))
	for i, column := range s.Columns {
		positions[i] = slices.IndexFunc(whole.Columns, func(c Column) bool { return c.Name == column.Name && c.Type == column.Type })
		if positions[i] < 0 {
			panic("table: " + whole.Name + " lacks the column " + column.Name + " of " + s.Name)
		}
	}
	return positions
}

const null = `\N`

var escapedNull = []byte(`\x5CN`)

// escapeNull escapes the one text that Hive would read as NULL. Parquet does not
// need this, but uses it too so that both formats hold the same values.
func escapeNull(text []byte) []byte {
	if string(text) == null {
		return escapedNull
	}
	return text
}
