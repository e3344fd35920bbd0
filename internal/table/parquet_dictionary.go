package table

import (
	"github.com/clickmill/clickmill/internal/textid"
)

const (
	// cachedEntries is the size of the largest dictionary that stays in the core's cache.
	cachedEntries = 500
	// batchSize is how many values are looked up together.
	batchSize = 64
)

// A dictionary numbers the distinct values of a column in order of appearance.
type dictionary struct {
	// An entry is in one of these.
	direct  directIndex
	indexes textid.Map

	entries    int
	values     []byte // in plain encoding: the body of the dictionary's page
	prefetched uint32 // kept only so that the compiler does not drop the prefetches

	uses int // how many indexes the finished pages hold
	// The ids in indexes, and the bytes of values, at the end of the last page.
	lastIDs, lastSize int
	// How much that page added. The next is expected to add as much.
	moreIDs, moreSize int
}

func (d *dictionary) memoryUsed() int {
	return cap(d.values) + d.direct.size + d.indexes.Size(2*d.moreIDs)
}

func (d *dictionary) reset() {
	d.indexes.Clear()
	*d = dictionary{values: d.values[:0], indexes: d.indexes}
}

// lookUp returns the index of each of some values in plain encoding, and adds those that are new.
func (d *dictionary) lookUp(ids []textid.ID, kind Type, values []byte) (indexes [batchSize]int32) {
	// With no branch between the reads, the processor waits for all their misses at once.
	var prefetched uint32
	for _, id := range ids {
		if isDirect(id) {
			prefetched += d.direct.load(id)
		} else {
			prefetched += d.indexes.Prefetch(id)
		}
	}
	d.prefetched = prefetched
	start := 0
	for i, id := range ids {
		end := start + kind.plainSize(values[start:])
		index, known := d.get(id)
		if !known {
			index = d.add(id, values[start:end])
		}
		indexes[i] = int32(index)
		start = end
	}
	return indexes
}

func (d *dictionary) get(id textid.ID) (index uint32, known bool) {
	if isDirect(id) {
		return d.direct.get(id)
	}
	return d.indexes.Get(id)
}

func (d *dictionary) add(id textid.ID, value []byte) (index uint32) {
	index = uint32(d.entries)
	d.entries++
	d.values = append(d.values, value...)
	if isDirect(id) {
		d.direct.add(id, index)
	} else {
		d.indexes.Add(id, index)
	}
	return index
}

func (d *dictionary) endPage(uses int) {
	d.uses += uses
	d.moreIDs = d.indexes.Len() - d.lastIDs
	d.moreSize = len(d.values) - d.lastSize
	d.lastIDs = d.indexes.Len()
	d.lastSize = len(d.values)
}

// isWorthUsing reports whether the next page should use the dictionary too. It should
// not if nearly all the values are distinct, or if the dictionary would outgrow maxSize.
func (d *dictionary) isWorthUsing(maxSize int) bool {
	const enoughToJudge = 4096 // values
	mostlyDistinct := d.uses >= enoughToJudge && d.entries > d.uses-d.uses/16
	return !mostlyDistinct && len(d.values)+d.moreSize <= maxSize
}
