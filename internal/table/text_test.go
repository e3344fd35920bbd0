package table

import (
	"bytes"
	"testing"
)

var (
	mixed = &Schema{Name: "mixed", Columns: []Column{
		{ID: 1, Name: "a"}, {ID: 2, Name: "b", Type: Int}, {ID: 3, Name: "c", Type: BigInt}, {ID: 4, Name: "pct", Type: Percent},
	}}
	plain = Format{"text", "none"}
)

// write returns a file of rows.
func write(t testing.TB, f Format, schema *Schema, rows [][]Value) []byte {
	var file bytes.Buffer
	writeAll(t, f, leastMemory, rows, Output{Schema: schema, To: &file})
	return file.Bytes()
}

func TestTextFormat(t *testing.T) {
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

func TestTheHintOfRepeatedValuesChangesNoByte(t *testing.T) {
	whole := &Schema{Columns: []Column{{Name: "a"}, {Name: "b", Type: BigInt}, {Name: "c", Type: BigInt}}}
	write := func(repeated int) (files [2]bytes.Buffer) {
		w := NewWriter(Format{Name: "text"}, 2<<20, Output{Schema: whole, To: &files[0]}, Output{Schema: &Schema{Columns: whole.Columns[1:]}, To: &files[1]})
		for i := range int64(100_000) { // several writes
			w.Write([]Value{{Text: []byte("text"), Repeated: repeated * int(min(i%5, 1))}, {Number: i / 5}, {Number: i}})
		}
		if _, err := w.Close(); err != nil || files[1].Len() == 0 {
			t.Fatalf("wrote %d bytes, %v", files[1].Len(), err)
		}
		return files
	}
	want, got := write(0), write(2)
	for i := range want {
		if want[i].String() != got[i].String() {
			t.Errorf("file %d differs", i)
		}
	}
}
