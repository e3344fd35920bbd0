package table

import (
	"bytes"
	"io"
	"testing"

	"github.com/clickmill/clickmill/internal/tabletest"
)

func TestUnpackNoticesEveryCutAndFlip(t *testing.T) {
	rows := make([][]Value, 40_000) // of four bytes, so that blocks end where rows do
	for i := range rows {
		rows[i] = []Value{{Text: []byte("abc")}}
	}
	schema := &Schema{Columns: mixed.Columns[:1]}
	fragment := write(t, Fragment, schema, rows)
	unpack := func(fragment []byte) error {
		return Unpack(bytes.NewReader(fragment), schema, NewWriter(plain, leastMemory, Output{Schema: schema, To: io.Discard}))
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

// FuzzUnpack takes any bytes for a fragment, and for the text inside a sound
// one. What Unpack accepts must make a file that can be read.
func FuzzUnpack(f *testing.F) {
	f.Add(write(f, Fragment, mixed, manyRows(3)))
	f.Add([]byte("a\x01-1\x012\x01-0.05\n\\N\x01\\N\x01\\N\x01\\N\n"))
	f.Add([]byte("\x01\x01\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var sound bytes.Buffer
		stream := newFragmentStream(&sound)
		if _, err := stream.Write(data); err != nil || stream.finish(countLines(data)) != nil {
			t.Fatal("could not write the fragment")
		}
		for _, fragment := range [][]byte{data, sound.Bytes()} {
			for _, format := range []Format{plain, snappy} {
				var file bytes.Buffer
				w := NewWriter(format, leastMemory, Output{Schema: mixed, To: &file})
				refused := Unpack(bytes.NewReader(fragment), mixed, w) != nil
				n, err := w.Close()
				if refused {
					continue
				}
				rows, readErr := tabletest.ReadFile(format.Extension(), file.Bytes())
				if err != nil || readErr != nil || int64(len(rows)) != n {
					t.Errorf("%v: wrote %d rows, %v; read %d, %v", format, n, err, len(rows), readErr)
				}
			}
		}
	})
}
