package rules

import (
	"cmp"
	"maps"
	"slices"
)

const (
	maxTopCounts = 64
	// maxKeySize is the length of the longest host name. A longer key is junk.
	maxKeySize = 253
)

// topCounts finds the most frequent keys in bounded memory, by the Misra-Gries
// algorithm. Counts are exact while there are at most maxTopCounts keys. Beyond
// that, each is too low by at most 1/maxTopCounts of the total.
type topCounts map[string]int64

func (t *topCounts) add(key string, n int64) {
	if len(key) > maxKeySize {
		return
	}
	if *t == nil {
		*t = topCounts{}
	}
	counts := *t
	counts[key] += n
	if len(counts) <= maxTopCounts {
		return
	}
	least := slices.Min(slices.Collect(maps.Values(counts)))
	for key := range counts {
		counts[key] -= least
		if counts[key] == 0 {
			delete(counts, key)
		}
	}
}

func (t *topCounts) merge(more topCounts) {
	for _, key := range more.ranked() {
		t.add(key, more[key])
	}
}

// ranked returns the keys, the most frequent first.
func (t topCounts) ranked() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b))
	})
}
