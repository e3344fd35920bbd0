package table

import (
	"bytes"
	"testing"
)

var (
	mixed = &Schema{Name: "mixed", Columns: []Column{{"a", String, ""}, {"b", Int, ""}, {"c", BigInt, ""}, {"d", Percent, ""}}}
	plain = Format{"text", "none"}
)

// write returns a file of rows.
func write(t testing.TB, f Format, schema *Schema, rows [][]Value) []byte {
	var file bytes.Buffer
	writeAll(t, f, leastMemory, rows, Output{schema, &file})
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
