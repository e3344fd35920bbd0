package report

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A ranking keeps the rows of highest weight, in bounded memory. Rows of equal
// weight rank by key, so the result does not depend on the order of offers.
type ranking struct {
	limit   int
	offered int64

	rows        []rankedRow
	keyBytes    int
	bestDropped *rankedRow // no row that ranks below it can make the list
}

type rankedRow struct {
	weight int64
	key    []byte
	counts model.Counts
}

func compareRanks(a, b rankedRow) int {
	if a.weight != b.weight {
		return cmp.Compare(b.weight, a.weight)
	}
	return bytes.Compare(a.key, b.key)
}

// maxKeyBytes bounds the keys' total size. Only keys of many kilobytes end a list before its limit.
func (r *ranking) maxKeyBytes() int { return 2<<20 + 200*r.limit }

// offer copies the row if it may make the list. It ignores a row whose weight is 0.
func (r *ranking) offer(weight int64, key []byte, counts model.Counts) {
	if weight == 0 {
		return
	}
	r.offered++
	if r.bestDropped != nil && compareRanks(rankedRow{weight: weight, key: key}, *r.bestDropped) > 0 {
		return
	}
	r.rows = append(r.rows, rankedRow{weight, bytes.Clone(key), bytes.Clone(counts)})
	r.keyBytes += len(key)
	if len(r.rows) > 2*r.limit || r.keyBytes > 2*r.maxKeyBytes() {
		r.trim()
	}
}

// trim sorts the rows, and drops those that do not make the list.
func (r *ranking) trim() {
	slices.SortFunc(r.rows, compareRanks)
	r.keyBytes = 0
	for i, row := range r.rows {
		isFull := i == r.limit || (i > 0 && r.keyBytes+len(row.key) > r.maxKeyBytes())
		if isFull {
			r.bestDropped = &row
			r.rows = slices.Delete(r.rows, i, len(r.rows))
			return
		}
		r.keyBytes += len(row.key)
	}
}

// best returns the rows that make the list, the heaviest first.
func (r *ranking) best() []rankedRow {
	r.trim()
	return r.rows
}

// listOf converts the best rows of a ranking. The list is never nil.
func listOf[T any](r *ranking, convert func(key []byte, counts model.Counts) T) []T {
	list := []T{}
	for _, row := range r.best() {
		list = append(list, convert(row.key, row.counts))
	}
	return list
}

// rankBy empties a table into a ranking by one of its counters.
func rankBy(counter int, table visits.Aggregator, limit int) *ranking {
	r := &ranking{limit: limit}
	table.Drain(func(key []byte, counts model.Counts) { r.offer(counts.Value(counter), key, counts) })
	return r
}
