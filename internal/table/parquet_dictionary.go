package table

import (
	"github.com/clickmill/clickmill/internal/textid"
)

// A dictionary numbers the distinct values of a column.
type dictionary struct {
	// An entry is in one of these.
	direct  directIndex
	indexes textid.Map

	entries int
	values  []byte // in plain encoding: the body of the dictionary's page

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

// size is the bytes that the entries take, without the hash table.
func (d *dictionary) size() int { return len(d.values) + d.direct.size }

// addWithCode returns the index of a value, which it adds unless an earlier row of the batch has.
func (d *dictionary) addWithCode(code int64, kind Type, b *batch, value *batchValue) int32 {
	index := d.direct.get(code)
	if index == textid.Unknown {
		index = d.add(kind, b, value)
		d.direct.set(code, index)
	}
	return index
}

// addWithID is addWithCode for a value that has no code.
func (d *dictionary) addWithID(id textid.ID, kind Type, b *batch, value *batchValue) int32 {
	if index, known := d.indexes.Get(id); known {
		return int32(index)
	}
	index := d.add(kind, b, value)
	d.indexes.Add(id, uint32(index))
	return index
}

func (d *dictionary) add(kind Type, b *batch, value *batchValue) (index int32) {
	d.values = kind.appendPlain(d.values, b, value)
	d.entries++
	return int32(d.entries - 1)
}

func (d *dictionary) endPage(uses int) {
	d.uses += uses
	d.moreIDs = d.indexes.Len() - d.lastIDs
	d.moreSize = len(d.values) - d.lastSize
	d.lastIDs = d.indexes.Len()
	d.lastSize = len(d.values)
}

// isWorthUsing reports whether the next page should use the dictionary too. It should
// not if nearly all the values are distinct and have to be hashed, or if the dictionary would outgrow maxSize.
func (d *dictionary) isWorthUsing(maxSize int) bool {
	const enoughToJudge = 4096 // values
	mostlyDistinct := d.uses >= enoughToJudge && d.indexes.Len() > d.uses-d.uses/16
	return !mostlyDistinct && len(d.values)+d.moreSize <= maxSize
}
