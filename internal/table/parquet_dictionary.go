package table

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// A dictionary numbers the distinct values of a column in order of appearance.
type dictionary struct {
	values           []byte // in plain encoding: the body of the dictionary's page
	slots            []slot // a hash table with linear probing; its size is a power of two
	entries, lookups int
	lastBatch        int
}

// A slot holds, from its top: part of a value's hash, the value's index, and
// its offset in values. It is zero if free.
type slot uint64

const (
	offsetBits        = 23
	maxDictionarySize = 1 << offsetBits
	indexBits         = offsetBits - 2 // a value takes four bytes or more
	tagShift          = offsetBits + indexBits
)

// The seed is random so that no log can be made to collide. It has no effect on the files.
var seed = maphash.MakeSeed()

func hash(value []byte) uint64 { return maphash.Bytes(seed, value) | 1<<63 }

func newSlot(hash uint64, index, offset int) slot {
	return slot(hash>>tagShift<<tagShift | uint64(index)<<offsetBits | uint64(offset))
}

func (s slot) index() int32 { return int32(s >> offsetBits & (1<<indexBits - 1)) }
func (s slot) offset() int  { return int(s & (1<<offsetBits - 1)) }

// slotsFor returns the size of a table that entries fill to three quarters at most.
func slotsFor(entries int) int { return 1 << bits.Len(uint(entries+entries/3)) }

// held includes the growth that the next page may bring.
func (d *dictionary) held() int {
	return cap(d.values) + 8*max(len(d.slots), slotsFor(d.entries+d.lastBatch))
}

func (d *dictionary) reset() {
	clear(d.slots)
	*d = dictionary{values: d.values[:0], slots: d.slots}
}

// lookUp sets the index of each of some values in plain encoding, and adds those that are new.
func (d *dictionary) lookUp(indexes []int32, kind Type, values []byte) {
	if len(values) == 0 {
		return
	}
	d.lookups += len(indexes)
	// Many columns have the same value throughout a page.
	if size := kind.plainSize(values); bytes.Equal(values[size:], values[:len(values)-size]) {
		d.lookUpBatch(indexes[:1], kind, values)
		for i := range indexes {
			indexes[i] = indexes[0]
		}
		return
	}
	for len(indexes) > 0 {
		n := min(len(indexes), lookUpBatch)
		values = d.lookUpBatch(indexes[:n], kind, values)
		indexes = indexes[n:]
	}
}

const lookUpBatch = 64

func (d *dictionary) lookUpBatch(indexes []int32, kind Type, values []byte) (rest []byte) {
	if size := slotsFor(d.entries + len(indexes)); size > len(d.slots) {
		d.grow(kind, size)
	}
	slots, mask := d.slots, uint64(len(d.slots)-1)
	var hashes [lookUpBatch]uint64
	var firsts [lookUpBatch]slot
	rest = values
	for i := range indexes {
		size := kind.plainSize(rest)
		hashes[i] = hash(rest[:size])
		rest = rest[size:]
	}
	for i := range indexes {
		firsts[i] = slots[hashes[i]&mask]
	}
	for i := range indexes {
		size := kind.plainSize(values)
		value, h := values[:size], hashes[i]
		values = values[size:]
		s := firsts[i]
		if s == 0 {
			s = slots[h&mask]
		}
		for at := h; ; s = slots[at&mask] {
			if s == 0 {
				s = newSlot(h, d.entries, len(d.values))
				slots[at&mask] = s
				d.values = append(d.values, value...)
				d.entries++
				break
			}
			if (uint64(s)^h)>>tagShift == 0 && bytes.HasPrefix(d.values[s.offset():], value) {
				break
			}
			at++
		}
		indexes[i] = s.index()
	}
	return rest
}

func (d *dictionary) grow(kind Type, size int) {
	slots, mask := make([]slot, size), uint64(size-1)
	for index, offset := 0, 0; index < d.entries; index++ {
		end := offset + kind.plainSize(d.values[offset:])
		h := hash(d.values[offset:end])
		at := h
		for slots[at&mask] != 0 {
			at++
		}
		slots[at&mask] = newSlot(h, index, offset)
		offset = end
	}
	d.slots = slots
}
