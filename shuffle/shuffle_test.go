package shuffle

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/model"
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

func TestHashAggregatorCountsEachUserOnceAcrossSpills(t *testing.T) {
	for _, memory := range memories {
		r, aggregator := rand.New(rand.NewPCG(1, 1)), NewHashAggregator(t.Context(), 2, memory)
		want, got := map[string][2]int64{}, map[string][2]int64{}
		for user := uint32(1); user <= 20; user++ {
			seen := map[string]int64{}
			for range 5000 {
				key := fmt.Sprint(r.IntN(1 + r.IntN(9000)))
				counts := aggregator.At([]byte(key))
				counts.Add(0, 3)
				counts.AddUser(1, user)
				want[key], seen[key] = [2]int64{want[key][0] + 3, want[key][1] + 1 - seen[key]}, 1
			}
		}
		aggregator.Drain(func(key []byte, counts model.Counts) { got[string(key)] = [2]int64{counts.Value(0), counts.Value(1)} })
		if err, diff := aggregator.Close(), gocmp.Diff(want, got); err != nil || diff != "" {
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
