package table

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// A dictionary numbers the distinct values of a column in order of appearance.
type dictionary struct {
	values []byte // in plain encoding: the body of the dictionary's page
	slots  []slot // a hash table with linear probing; its size is a power of two

	entries, lookups int
	lastAdded        int  // the entries that the last page brought
	prefetched       byte // only keeps the compiler from dropping prefetch's reads
}

// A slot holds, from its top: part of a value's hash, the value's index, and
// its offset in values. It is zero if free.
type slot uint64

const (
	offsetBits        = 23
	maxDictionarySize = 1 << offsetBits
	indexBits         = offsetBits - 2 // a value takes four bytes or more
	hashShift         = offsetBits + indexBits
)

// The seed is random so that no log can be made to collide. It has no effect on the files.
var hashSeed = maphash.MakeSeed()

// hashOf sets the top bit, so that no slot in use is zero.
func hashOf(value []byte) uint64 { return maphash.Bytes(hashSeed, value) | 1<<63 }

func newSlot(hash uint64, index, offset int) slot {
	return slot(hash>>hashShift<<hashShift | uint64(index)<<offsetBits | uint64(offset))
}

func (s slot) mayHold(hash uint64) bool { return (uint64(s)^hash)>>hashShift == 0 }
func (s slot) index() int32             { return int32(s >> offsetBits & (1<<indexBits - 1)) }
func (s slot) offset() int              { return int(s & (1<<offsetBits - 1)) }

// slotsFor returns the size of a table that entries fill to three quarters at most.
func slotsFor(entries int) int { return 1 << bits.Len(uint(entries+entries/3)) }

// held includes the larger table that the next page is likely to need.
func (d *dictionary) held() int {
	return cap(d.values) + 8*max(len(d.slots), slotsFor(d.entries+2*d.lastAdded+batchSize))
}

func (d *dictionary) reset() {
	clear(d.slots)
	*d = dictionary{values: d.values[:0], slots: d.slots}
}

// lookUp sets the index of each of a page's values, and adds those that are new.
func (d *dictionary) lookUp(indexes []int32, kind Type, values []byte) {
	before := d.entries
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
	d.lookups, d.lastAdded = d.lookups+len(indexes), d.entries-before
}

// allEqual reports whether values are one value over and over, as a day's date is.
func allEqual(kind Type, values []byte) bool {
	return len(values) > 0 && bytes.HasPrefix(values, values[kind.plainSize(values):])
}

// batchSize is how many values have their cache misses together.
const batchSize = 128

func (d *dictionary) lookUpBatch(indexes []int32, kind Type, values []byte) (rest []byte) {
	if size := slotsFor(d.entries + len(indexes)); size > len(d.slots) {
		d.grow(kind, size)
	}
	// A run of equal values is looked up once. Until then, indexes count runs.
	var runs [batchSize]run
	var last []byte
	n, start := 0, 0
	for i := range indexes {
		end := start + kind.plainSize(values[start:])
		if value := values[start:end]; !bytes.Equal(value, last) {
			runs[n], last = run{hash: hashOf(value), start: int32(start), end: int32(end)}, value
			n++
		}
		indexes[i], start = int32(n-1), end
	}
	d.prefetch(runs[:n])
	d.findOrAdd(runs[:n], values)
	for i, at := range indexes {
		indexes[i] = runs[at].index
	}
	return values[start:]
}

// A run is one or more equal values, side by side in a page.
type run struct {
	hash       uint64
	start, end int32 // of the first of them
	index      int32
}

// prefetch reads what findOrAdd will. With no branch between the reads, the
// processor waits for all their cache misses at once, not for each in turn.
func (d *dictionary) prefetch(runs []run) {
	const surelyCached = 1000 // entries
	if d.entries <= surelyCached {
		return
	}
	slots, mask, values, sum := d.slots, uint64(len(d.slots)-1), d.values, byte(0)
	for i := range runs {
		sum += values[slots[runs[i].hash&mask].offset()]
	}
	d.prefetched = sum
}

func (d *dictionary) findOrAdd(runs []run, values []byte) {
	slots, mask := d.slots, uint64(len(d.slots)-1)
	for i := range runs {
		r := &runs[i]
		value := values[r.start:r.end]
		for at := r.hash; ; at++ {
			s := slots[at&mask]
			if s == 0 {
				s = newSlot(r.hash, d.entries, len(d.values))
				slots[at&mask], d.values, d.entries = s, append(d.values, value...), d.entries+1
			} else if !s.mayHold(r.hash) || !bytes.HasPrefix(d.values[s.offset():], value) {
				continue
			}
			r.index = s.index()
			break
		}
	}
}

func (d *dictionary) grow(kind Type, size int) {
	slots, mask := make([]slot, size), uint64(size-1)
	for index, offset := 0, 0; index < d.entries; index++ {
		end := offset + kind.plainSize(d.values[offset:])
		hash := hashOf(d.values[offset:end])
		at := hash
		for slots[at&mask] != 0 {
			at++
		}
		slots[at&mask], offset = newSlot(hash, index, offset), end
	}
	d.slots = slots
}
