package table

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// A dictionary numbers the distinct values of a column in order of appearance.
type dictionary struct {
	values  []byte // in plain encoding: the body of the dictionary's page
	indexes model.IDMap

	lookups   int
	lastAdded int    // the entries that the last page brought
	touched   uint32 // see model.IDMap.Touch
}

func (d *dictionary) entries() int { return d.indexes.Len() }

// held includes the larger table that the next page is likely to need.
func (d *dictionary) held() int { return cap(d.values) + d.indexes.Size(2*d.lastAdded) }

func (d *dictionary) reset() {
	d.indexes.Clear()
	*d = dictionary{values: d.values[:0], indexes: d.indexes}
}

// lookUp sets the index of each of a page's values, and adds those that are new.
func (d *dictionary) lookUp(indexes []int32, kind Type, values []byte) {
	before := d.entries()
	if allEqual(kind, values) {
		d.lookUpBatch(indexes[:1], kind, values)
		for i := range indexes {
			indexes[i] = indexes[0]
		}
	} else {
		for batch := range slices.Chunk(indexes, batchSize) {
			values = d.lookUpBatch(batch, kind, values)
		}
	}
	d.lastAdded = d.entries() - before
}

// allEqual reports whether values are one value over and over, as a day's date is.
func allEqual(kind Type, values []byte) bool {
	return len(values) > 0 && bytes.HasPrefix(values, values[kind.plainSize(values):])
}

// batchSize is how many values have their cache misses together.
const batchSize = 128

func (d *dictionary) lookUpBatch(indexes []int32, kind Type, values []byte) (rest []byte) {
	var ids [batchSize]model.TextID
	var starts [batchSize + 1]int
	prefix := kind.plainPrefix()
	for i, start := 0, 0; i < len(indexes); i++ {
		end := start + kind.plainSize(values[start:])
		ids[i], starts[i+1], start = model.IDOf(values[start+prefix:end]), end, end
	}
	// With no branch between the reads, the processor waits for all their misses at once.
	if surelyCached := 500; d.entries() > surelyCached {
		for _, id := range ids[:len(indexes)] {
			d.touched += d.indexes.Touch(id)
		}
	}
	for i := range indexes {
		index, known := d.indexes.Get(ids[i])
		if !known {
			index, d.values = uint32(d.entries()), append(d.values, values[starts[i]:starts[i+1]]...)
			d.indexes.Add(ids[i], index)
		}
		indexes[i] = int32(index)
	}
	return values[starts[len(indexes)]:]
}
