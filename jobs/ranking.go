package jobs

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// A ranking keeps the rows of highest weight, in bounded memory. Equals go by
// their keys, so the result doesn't depend on the order in which they come.
type ranking struct {
	limit  int
	length int64 // rows offered
	rows   []rankedRow
	bytes  int
	cut    *rankedRow // the best that didn't make the list
}

type rankedRow struct {
	weight int64
	key    []byte
	counts model.Counts
}

func compareRanked(a, b rankedRow) int {
	if a.weight != b.weight {
		return cmp.Compare(b.weight, a.weight)
	}
	return bytes.Compare(a.key, b.key)
}

// room is the most that the keys may take. Only names of many kilobytes end a list before its limit.
func (r *ranking) room() int { return 2<<20 + 200*r.limit }

// offer copies the row if it may make the list. One of no weight is no row.
func (r *ranking) offer(weight int64, key []byte, counts model.Counts) {
	if weight == 0 {
		return
	}
	if r.length++; r.cut != nil && compareRanked(rankedRow{weight: weight, key: key}, *r.cut) > 0 {
		return
	}
	r.rows, r.bytes = append(r.rows, rankedRow{weight, bytes.Clone(key), bytes.Clone(counts)}), r.bytes+len(key)
	if len(r.rows) > 2*r.limit || r.bytes > 2*r.room() {
		r.trim()
	}
}

func (r *ranking) trim() {
	slices.SortFunc(r.rows, compareRanked)
	r.bytes = 0
	for i, row := range r.rows {
		if i == r.limit || i > 0 && r.bytes+len(row.key) > r.room() {
			r.cut, r.rows = &row, slices.Delete(r.rows, i, len(r.rows))
			return
		}
		r.bytes += len(row.key)
	}
}

// listOf returns what spell makes of the rows, the heaviest first.
func listOf[T any](r *ranking, spell func(key []byte, counts model.Counts) T) []T {
	r.trim()
	list := make([]T, len(r.rows))
	for i, row := range r.rows {
		list[i] = spell(row.key, row.counts)
	}
	return list
}
