package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/tabletest"
)

const leastMemory = 2 << 20

var (
	snappy  = Format{"parquet", "snappy"}
	formats = []Format{plain, {"text", "gzip"}, snappy, {"parquet", "zstd"}}
)

// randomValues returns a source of values with a habit of its own: so many
// distinct values, NULLs and repeats, and values so long.
func randomValues(r *rand.Rand, kind Type) func() Value {
	pick := func(of ...int) int { return of[r.IntN(len(of))] }
	distinct, nulls, repeats, length := pick(1, 2, 300, 20_000, 1<<30), pick(0, 0, 1, 50, 99, 100), pick(0, 50, 99), pick(1, 1, 20, 200)
	var last int
	return func() Value {
		if r.IntN(100) >= repeats {
			last = r.IntN(distinct)
		}
		odd := r.IntN(2000) == 0
		switch {
		case r.IntN(100) < nulls:
			return Value{Number: Null}
		case kind == String && odd:
			return Value{Text: []byte([]string{"", `\N`, "日志", "\x7e"}[r.IntN(4)])}
		case kind == String:
			return Value{Text: fmt.Appendf(nil, "%*x", 1+last%length, last)}
		case kind == Int && odd:
			return Value{Number: int64(pick(math.MinInt32, math.MaxInt32))}
		case kind == BigInt && odd:
			return Value{Number: []int64{Null + 1, math.MaxInt64}[r.IntN(2)]}
		case kind == Double:
			return Value{Number: FromFloat(float64(last-distinct/3) / 7)}
		default:
			return Value{Number: int64(last - distinct/3)}
		}
	}
}

// randomTable returns rows whose columns change their habits now and then, with a few huge values.
func randomTable(r *rand.Rand, n int) (*Schema, [][]Value) {
	schema := &Schema{Name: "random"}
	for i := range 1 + r.IntN(8) {
		column := Column{Name: fmt.Sprint("c", 9-i), Type: Type(max(0, r.IntN(7)-2))}
		if column.Type == Percent {
			column.Name = "pct" + column.Name // by which tabletest knows it
		}
		schema.Columns = append(schema.Columns, column)
	}
	rows := make([][]Value, n)
	for _, column := range schema.Columns {
		next := randomValues(r, column.Type)
		for i := range rows {
			if r.IntN(10_000) == 0 {
				next = randomValues(r, column.Type)
			}
			value := next()
			if column.Type == String && r.IntN(5*n) == 0 {
				value.Text = bytes.Repeat([]byte("huge"), r.IntN(leastMemory/3))
			}
			rows[i] = append(rows[i], value)
		}
	}
	// Some rows begin as the one before, and say so.
	for i, hinted := 1, r.IntN(100); i < n; i++ {
		if r.IntN(100) < hinted {
			same := copy(rows[i], rows[i-1][:r.IntN(len(schema.Columns)+1)])
			rows[i][0].Repeated = same
		}
	}
	return schema, rows
}

// formatRows is what tabletest should make of some columns of rows.
func formatRows(schema *Schema, positions []int, rows [][]Value) (formatted []string) {
	for _, row := range rows {
		values := make([]string, len(positions))
		for i, at := range positions {
			switch value, kind := row[at], schema.Columns[at].Type; {
			case kind == String && value.Text == nil, kind != String && value.Number == Null:
				values[i] = `\N`
			case string(value.Text) == `\N`:
				values[i] = `\x5CN`
			case kind == String:
				values[i] = string(value.Text)
			case kind == Percent:
				values[i] = fmt.Sprintf("%.2f", float64(value.Number)/100)
			case kind == Double:
				values[i] = strconv.FormatFloat(math.Float64frombits(uint64(value.Number)), 'f', -1, 64)
			default:
				values[i] = fmt.Sprint(value.Number)
			}
		}
		formatted = append(formatted, strings.Join(values, "|"))
	}
	return formatted
}

func checkRows(t *testing.T, f Format, file []byte, want []string) {
	t.Helper()
	got, err := tabletest.ReadFile(f.Extension(), file)
	if err != nil || len(got) != len(want) {
		t.Fatalf("%v: read %d rows, %v; want %d", f, len(got), err, len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%v: row %d is %.300q, want %.300q", f, i, got[i], want[i])
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for seed, n := range []int{0, 1, 2, 7, 8, 9, 100, 1000, 5000, 20_000, 20_000, 40_000, 40_000} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			schema, rows := randomTable(r, n)
			some := r.Perm(len(schema.Columns))[r.IntN(len(schema.Columns)):]
			subset := &Schema{Name: "subset"}
			for _, at := range some {
				subset.Columns = append(subset.Columns, schema.Columns[at])
			}
			wantAll, wantSome := formatRows(schema, schema.positionsIn(schema), rows), formatRows(schema, some, rows)
			fragment := write(t, Fragment, schema, rows[n/2:])

			for _, f := range formats {
				var all, part bytes.Buffer
				w := NewWriter(f, leastMemory<<r.IntN(2), Output{Schema: schema, To: &all}, Output{Schema: subset, To: &part})
				for _, row := range rows[:n/2] {
					w.Write(row)
				}
				unpackErr := Unpack(bytes.NewReader(fragment), schema, w)
				if got, err := w.Close(); unpackErr != nil || err != nil || got != int64(n) {
					t.Fatalf("%v: Unpack() = %v, Close() = %d, %v; want %d rows", f, unpackErr, got, err, n)
				}
				checkRows(t, f, all.Bytes(), wantAll)
				checkRows(t, f, part.Bytes(), wantSome)
				if f.Name == "parquet" {
					checkFooter(t, all.Bytes())
					checkFooter(t, part.Bytes())
				}
			}
		})
	}
}

var errFull = errors.New("disk full")

// A fullDisk fails its first write.
type fullDisk struct{ writes int }

func (d *fullDisk) Write(p []byte) (int, error) {
	d.writes++
	if d.writes == 1 {
		return 0, errFull
	}
	return len(p), nil
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	for _, f := range append(slices.Clip(formats), Fragment) {
		for _, rows := range [][][]Value{manyRows(1), manyRows(60_000)} {
			for failing := range 2 {
				disk := new(fullDisk)
				outputs := []Output{{Schema: mixed, To: io.Discard}, {Schema: mixed, To: io.Discard}}
				outputs[failing].To = disk
				w := NewWriter(f, leastMemory, outputs...)
				for _, row := range rows {
					w.Write(row)
				}
				if _, err := w.Close(); !errors.Is(err, errFull) || disk.writes != 1 {
					t.Errorf("%v, %d rows, output %d: Close() = %v after %d writes", f, len(rows), failing, err, disk.writes)
				}
			}
		}
	}
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// A heapProbe is a file that now and then notes the size of the heap. A writer
// holds the most just when it writes.
type heapProbe struct{ writes, most int }

func (p *heapProbe) Write(data []byte) (int, error) {
	p.writes++
	if p.writes%5 == 1 {
		p.most = max(p.most, liveHeap())
	}
	return len(data), nil
}

func TestWriterKeepsToItsMemory(t *testing.T) {
	// Each table makes rows as it goes, so that the heap is quick to measure.
	schema := declare("a b c d e f g h status visit_step")
	noise, text := rand.NewChaCha8([32]byte{}), make([]byte, 4<<10)
	for name, table := range map[string]struct {
		rows int
		fill func(i int, row []Value)
	}{
		"long values that never repeat, in one column after another": {4000, func(i int, row []Value) {
			_, _ = noise.Read(text)
			row[i/500].Text = text
		}},
		"every dictionary growing in step": {20_000, func(i int, row []Value) {
			if i%2 == 0 {
				_, _ = noise.Read(text[:64])
			}
			for c := range 8 {
				row[c].Text = text[:64]
			}
		}},
		"small entries, which take less than their slots": {400_000, func(i int, row []Value) {
			row[8].Number, row[9].Number = int64(i-i/8), int64(i-i/4)
		}},
	} {
		for f, memories := range map[Format][]int{plain: {leastMemory}, {"text", "gzip"}: {2 * leastMemory}, snappy: {leastMemory, 8 << 20}} {
			for _, memory := range memories {
				before, probe, row := liveHeap(), new(heapProbe), make([]Value, len(schema.Columns))
				w := NewWriter(f, memory, Output{Schema: schema, To: probe}, Output{Schema: schema, To: io.Discard})
				for i := range table.rows {
					clear(row)
					table.fill(i, row)
					w.Write(row)
				}
				if _, err := w.Close(); err != nil || probe.most-before > memory {
					t.Errorf("%s: %v held %d bytes of %d: %v", name, f, probe.most-before, memory, err)
				}
			}
		}
	}
}

func TestFewRowsTakeNoLargeBuffer(t *testing.T) {
	rows := detailRows(6)
	for _, f := range []Format{plain, snappy} {
		write := func() {
			writeAll(t, f, 64<<20, rows, Output{Schema: detail, To: io.Discard}, Output{Schema: origin, To: io.Discard})
		}
		write()    // the first file of a process also fills caches that later ones share
		liveHeap() // so that no buffer comes from a pool
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		write()
		runtime.ReadMemStats(&after)
		if size := after.TotalAlloc - before.TotalAlloc; size > 300<<10 {
			t.Errorf("%v allocated %d bytes", f, size)
		}
	}
}
