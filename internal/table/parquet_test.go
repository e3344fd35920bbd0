package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func openParquet(t *testing.T, data []byte) *parquet.File {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// checkFooter compares the footer with the pages. Engines skip rows by what it
// says, so a fault there would lose rows that a full read still finds.
func checkFooter(t *testing.T, data []byte) {
	t.Helper()
	file, offset := openParquet(t, data), int64(len("PAR1"))
	for g, group := range file.RowGroups() {
		for c, chunk := range group.ColumnChunks() {
			meta := file.Metadata().RowGroups[g].Columns[c].MetaData
			got := fmt.Sprintf("at %d, %d NULLs, from %q to %q, plain pages %t", cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset),
				meta.Statistics.NullCount, meta.Statistics.MinValue, meta.Statistics.MaxValue, slices.Contains(meta.Encoding, format.Plain))
			if want := fmt.Sprintf("at %d, %s", offset, describePages(t, chunk, meta.Statistics.MaxValue == nil)); got != want {
				t.Fatalf("group %d, column %d: the footer says %s; want %s", g, c, got, want)
			}
			offset += meta.TotalCompressedSize
		}
	}
}

func describePages(t *testing.T, chunk parquet.ColumnChunk, unbounded bool) string {
	var nulls int64
	var bounds []parquet.Value
	var plainPages bool
	pages := chunk.Pages()
	defer pages.Close()
	for read := int64(0); read < chunk.NumValues(); {
		page, err := pages.ReadPage()
		if err != nil {
			t.Fatal(err)
		}
		read, nulls, plainPages = read+page.NumValues(), nulls+page.NumNulls(), plainPages || page.Dictionary() == nil
		if least, greatest, ok := page.Bounds(); ok {
			bounds = append(bounds, least.Clone(), greatest.Clone())
		}
	}
	var least, greatest []byte
	if len(bounds) > 0 {
		slices.SortFunc(bounds, chunk.Type().Compare)
		least, greatest = bounds[0].Bytes(), bounds[len(bounds)-1].Bytes()
	}
	if unbounded && slices.ContainsFunc(bounds, func(v parquet.Value) bool { return len(v.Bytes()) > maxBoundSize }) {
		least, greatest = nil, nil
	}
	return fmt.Sprintf("%d NULLs, from %q to %q, plain pages %t", nulls, least, greatest, plainPages)
}

func TestParquetSchema(t *testing.T) {
	got := openParquet(t, write(t, snappy, mixed, nil)).Schema().String()
	want := "message mixed {\n\toptional binary a (STRING) = 1;\n\toptional int32 b (INT(32,true)) = 2;\n" +
		"\toptional int64 c (INT(64,true)) = 3;\n\toptional double pct = 4;\n}"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParquetHasNoWrongInt(t *testing.T) {
	file := write(t, snappy, mixed, [][]Value{{{}, {Number: 1<<32 + 200}, {}, {}}})
	checkRows(t, snappy, file, []string{`\N|\N|0|0.00`})
}

func TestParquetInManyRowGroups(t *testing.T) {
	rows := detailRows(30_000)
	file := write(t, snappy, detail, rows)
	if n := len(openParquet(t, file).RowGroups()); n < 3 {
		t.Errorf("%d row groups, want several", n)
	}
	checkRows(t, snappy, file, formatRows(detail, detail.positionsIn(detail), rows))
	checkFooter(t, file)
}

func TestParquetKeepsDictionariesForValuesThatRepeat(t *testing.T) {
	var file bytes.Buffer
	writeAll(t, snappy, 16<<20, manyRows(50_000), Output{Schema: mixed, To: &file})
	for c, wantPlain := range []bool{false, false, true, false} {
		encodings := openParquet(t, file.Bytes()).Metadata().RowGroups[0].Columns[c].MetaData.Encoding
		if slices.Contains(encodings, format.Plain) != wantPlain {
			t.Errorf("column %d has the encodings %v", c, encodings)
		}
	}
}
