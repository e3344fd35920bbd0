package table

import (
	"github.com/clickmill/clickmill/internal/textid"
)

const (
	// cachedEntries is as many as stay in the core's cache.
	cachedEntries = 500
	// batchSize is how many values have their cache misses together.
	batchSize = 64
)

// A dictionary numbers the distinct values of a column in order of appearance.
type dictionary struct {
	indexes textid.Map
	values  []byte // in plain encoding: the body of the dictionary's page
	touched uint32 // see textid.Map.Touch

	// When the last page ended.
	uses, lastEntries, lastSize int
	// What that page brought, and so the next is likely to.
	moreEntries, moreSize int
}

func (d *dictionary) entries() int { return d.indexes.Len() }

func (d *dictionary) held() int { return cap(d.values) + d.indexes.Size(2*d.moreEntries) }

func (d *dictionary) reset() {
	d.indexes.Clear()
	*d = dictionary{values: d.values[:0], indexes: d.indexes}
}

// lookUp returns the index of each of some values in plain encoding, and adds those that are new.
func (d *dictionary) lookUp(ids []textid.ID, kind Type, values []byte) (indexes [batchSize]int32) {
	// With no branch between the reads, the processor waits for all their misses at once.
	var touched uint32
	for _, id := range ids {
		touched += d.indexes.Prefetch(id)
	}
	d.touched = touched
	start := 0
	for i, id := range ids {
		end := start + kind.plainSize(values[start:])
		index, known := d.indexes.Get(id)
		if !known {
			index, d.values = uint32(d.entries()), append(d.values, values[start:end]...)
			d.indexes.Add(id, index)
		}
		indexes[i], start = int32(index), end
	}
	return indexes
}

func (d *dictionary) endPage(uses int) {
	d.moreEntries, d.moreSize = d.entries()-d.lastEntries, len(d.values)-d.lastSize
	d.uses, d.lastEntries, d.lastSize = d.uses+uses, d.entries(), len(d.values)
}

// pays reports whether the next page should use the dictionary too, if it may grow to about size.
func (d *dictionary) pays(size int) bool {
	const fairTrial = 4096 // values
	unique := d.uses >= fairTrial && d.entries() > d.uses-d.uses/16
	return !unique && len(d.values)+d.moreSize <= size
}
