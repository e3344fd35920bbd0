package table

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDerivedColumns(t *testing.T) {
	afterSlash := func(source []byte) []byte {
		_, after, _ := bytes.Cut(source, []byte("/"))
		return after
	}
	schema := &Schema{Name: "dependent", Columns: []Column{
		{Name: "source"},
		{Name: "derived", Source: "source", Derive: afterSlash},
	}}
	// With many distinct texts the source stops using its dictionary, and with long ones a row group soon ends.
	for seed, c := range []struct{ distinct, length int }{{3, 4}, {500, 10}, {20_000, 100}, {1 << 30, 10}} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		var rows, want [][]Value
		for range 40_000 {
			n := r.IntN(c.distinct)
			source := [][]byte{nil, {}, fmt.Appendf(nil, "%x", n), fmt.Appendf(nil, `%x/\N`, n), fmt.Appendf(nil, "%*x/%d", c.length, n, n%1000)}[min(r.IntN(20), 4)]
			row := []Value{{Text: source}, {}}
			if len(rows) > 0 && r.IntN(10) == 0 {
				row[0] = Value{Text: rows[len(rows)-1][0].Text, Repeated: 1}
			}
			rows = append(rows, row)
			want = append(want, slices.Clone(row))
			want[len(want)-1][1].Text = afterSlash(row[0].Text)
		}
		for _, f := range []Format{snappy, plain} {
			file := write(t, f, schema, rows)
			checkRows(t, f, file, formatRows(schema, []int{0, 1}, want))
			if f == snappy {
				checkFooter(t, file)
			}
		}
	}
}
