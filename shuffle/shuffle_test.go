package shuffle

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/minio/minlz"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// memories range from all in memory to several rounds of merging.
var memories = []int{64 << 20, 1 << 20, 100 << 10}

func TestSorterSortsAtAnyMemory(t *testing.T) {
	for _, memory := range memories {
		r, s := rand.New(rand.NewPCG(1, 1)), NewSorter(memory)
		defer s.Close()
		for range 2 { // it can be used again
			var want, got [][]byte
			for i := range 20000 {
				record := fmt.Appendf(nil, "%03d %d", r.IntN(300), r.Uint64())
				if i%5000 == 1 {
					record = append(record, make([]byte, pageSize)...)
				}
				copy(s.Reserve(Hash(record[:3]), len(record)), record)
				want = append(want, record)
			}
			slices.SortFunc(want, func(a, b []byte) int { return cmp.Or(cmp.Compare(Hash(a[:3]), Hash(b[:3])), bytes.Compare(a, b)) })
			err := s.Drain(t.Context(), func(record []byte) { got = append(got, bytes.Clone(record)) })
			if err != nil || !slices.EqualFunc(want, got, bytes.Equal) {
				t.Errorf("with %d bytes: %d of %d records, %v", memory, len(got), len(want), err)
			}
		}
	}
}

func TestTallyCountsEachUserOnceAcrossSpills(t *testing.T) {
	for _, memory := range memories {
		r, tally := rand.New(rand.NewPCG(1, 1)), NewTally(t.Context(), 2, memory)
		want, got := map[string][2]int64{}, map[string][2]int64{}
		for user := uint32(1); user <= 20; user++ {
			seen := map[string]int64{}
			for range 5000 {
				key := fmt.Sprint(r.IntN(1 + r.IntN(9000)))
				counts := tally.At([]byte(key))
				counts.Add(0, 3)
				counts.AddUser(1, user)
				want[key], seen[key] = [2]int64{want[key][0] + 3, want[key][1] + 1 - seen[key]}, 1
			}
		}
		tally.Drain(func(key []byte, counts model.Counts) { got[string(key)] = [2]int64{counts.Value(0), counts.Value(1)} })
		if err, diff := tally.Close(), gocmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("with %d bytes: %v %.1000s", memory, err, diff)
		}
	}
}

func TestAScratchFolderThatFailsIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	s := NewSorter(100)
	defer s.Close()
	s.Reserve(1, 100)
	s.Reserve(2, 100)
	if err := s.Drain(t.Context(), func([]byte) {}); err == nil || !bytes.Contains([]byte(err.Error()), []byte("TMPDIR")) {
		t.Errorf("got %v", err)
	}
}

func FuzzSpill(f *testing.F) {
	f.Add([]byte("key"), []byte(nil), []byte("body"), []byte("agent"), uint64(1e18), uint16(3000), uint8(7))
	f.Add([]byte{}, []byte{}, []byte{}, bytes.Repeat([]byte("long"), 300), uint64(1), uint16(1), uint8(0))
	f.Fuzz(func(t *testing.T, key, subkey, body, shared []byte, time uint64, n uint16, cell uint8) {
		s, spills := storetest.Open(t, t.TempDir()), 0
		w := NewWriter(t.Context(), s, 1<<20, func(model.Day) string { spills++; return fmt.Sprint(spills) })
		var want, got []string
		spell := func(e *Entry) string { return fmt.Sprintf("%#v", *e) }
		for i := range int64(n % 4096) {
			e := Entry{Key: append([]byte{}, key...), Subkey: subkey, Body: append([]byte{}, body...), Shared: shared,
				Time: int64(time>>2) + i*i%77*1e8, Label: 1 + i%3, Position: i * 9, Digest: uint32(i), Annex: fmt.Append(nil, i)}
			if w.Add(1, int(cell)+int(i%2), &e); i%2 == 0 && e.Label != 2 {
				want = append(want, spell(&e))
			}
		}
		written, err := w.Close()
		var inputs []Input
		for _, spill := range written {
			spill, _ = spill.Relabel(func(label int64) int64 { return map[int64]int64{1: 1, 2: model.Dropped, 3: 3}[label] })
			half := spill.IndexAt/2 + 1
			inputs = append(inputs, Input{Spill: spill, To: half}, Input{Spill: spill, From: half})
		}
		err = cmp.Or(err, NewReader(s, 1<<20).Scan(t.Context(), inputs, Query{First: int(cell), End: int(cell) + 1, Annexes: true}, func(e *Entry) { got = append(got, spell(e)) }))
		if err != nil || !slices.Equal(want, got) {
			t.Errorf("%v %.1000s", err, gocmp.Diff(want, got))
		}
	})
}

func TestAScanThatSkipsAnnexesSeesNone(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	w := NewWriter(t.Context(), s, 1<<20, func(model.Day) string { return "spill" })
	w.Add(1, 0, &Entry{Label: 1, Annex: []byte("bulk")})
	spills, err := w.Close()
	if err != nil {
		t.Fatal(err)
	}
	reader, annexes := NewReader(s, 1<<20), []string{}
	for _, q := range []Query{Everything, {End: Cells}} {
		err = cmp.Or(err, reader.Scan(t.Context(), []Input{{Spill: spills[0]}}, q, func(e *Entry) { annexes = append(annexes, string(e.Annex)) }))
	}
	if err != nil || !slices.Equal(annexes, []string{"bulk", ""}) {
		t.Errorf("got %q, %v", annexes, err)
	}
}

func TestDaysThatFitInMemoryMakeOneSpillEach(t *testing.T) {
	const days = 9
	made := 0
	w := NewWriter(t.Context(), storetest.Open(t, t.TempDir()), 30<<20, func(model.Day) string { made++; return fmt.Sprint(made) })
	for i := range days * Cells * 30 { // 3.5 KiB a cell
		w.Add(model.Day(1+i%days), i/days%Cells, &Entry{Label: 1, Body: make([]byte, 100)})
	}
	if spills, err := w.Close(); err != nil || len(spills) != days {
		t.Errorf("%d spills, %v", len(spills), err)
	}
}

func TestPackingTakesAnySize(t *testing.T) {
	for _, size := range []int{0, 1, 1000, minlz.MaxBlockSize, 2*minlz.MaxBlockSize + 1} {
		want := bytes.Repeat([]byte("seven b"), size/7+1)[:size]
		got, rest, err := cutPacked(make([]byte, 9), append(appendPacked(nil, want), "rest"...))
		if err != nil || !bytes.Equal(got, want) || string(rest) != "rest" {
			t.Errorf("%d bytes came back as %d, before %q: %v", size, len(got), rest, err)
		}
	}
}
