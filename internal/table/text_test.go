package table

import (
	"bytes"
	"io"
	"testing"
)

var (
	mixed = &Schema{Name: "mixed", Columns: []Column{{"a", String, ""}, {"b", Int, ""}, {"c", BigInt, ""}, {"d", Percent, ""}}}
	plain = Format{"text", "none"}
)

// write returns a file of rows.
func write(t testing.TB, f Format, schema *Schema, rows [][]Value) []byte {
	var file bytes.Buffer
	w := NewWriter(f, 2<<20, Output{schema, &file})
	for _, row := range rows {
		w.Write(row)
	}
	if n, err := w.Close(); err != nil || n != int64(len(rows)) {
		t.Fatalf("Close() = %d, %v; want %d rows", n, err, len(rows))
	}
	return file.Bytes()
}

func TestTextSpelling(t *testing.T) {
	got := write(t, plain, mixed, [][]Value{
		{{Text: []byte("é")}, {Number: -7}, {Number: 1 << 40}, {Number: 1205}},
		{{}, {Number: Null}, {Number: Null}, {Number: Null}},
		{{Text: []byte(`\N`)}, {}, {}, {}},
		{{Text: []byte{}}, {}, {}, {Number: -5}},
	})
	want := "é|-7|1099511627776|12.05\n\\N|\\N|\\N|\\N\n\\x5CN|0|0|0.00\n|0|0|-0.05\n"
	if got := string(bytes.ReplaceAll(got, []byte{1}, []byte("|"))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func manyRows(n int) [][]Value {
	rows := make([][]Value, n)
	for i := range rows {
		rows[i] = []Value{{Text: []byte("abc")}, {Number: 1}, {Number: 1e17 + int64(i)*982451653}, {Number: 5}}
	}
	return rows
}

func TestUnpackNoticesEveryCutAndFlip(t *testing.T) {
	rows := make([][]Value, 40_000) // of four bytes, so that blocks end where rows do
	for i := range rows {
		rows[i] = []Value{{Text: []byte("abc")}}
	}
	schema := &Schema{Columns: mixed.Columns[:1]}
	fragment := write(t, Fragment, schema, rows)
	unpack := func(fragment []byte) error {
		return Unpack(bytes.NewReader(fragment), schema, NewWriter(plain, 2<<20, Output{schema, io.Discard}))
	}
	if err := unpack(bytes.Repeat(fragment, 2)); err != nil {
		t.Fatal(err)
	}
	for i := range fragment {
		flipped := bytes.Clone(fragment)
		flipped[i] ^= 0x10
		if unpack(flipped) == nil {
			t.Errorf("a changed byte %d of %d went unnoticed", i, len(fragment))
		}
		if unpack(fragment[:i]) == nil {
			t.Errorf("a cut at %d of %d went unnoticed", i, len(fragment))
		}
	}
}
