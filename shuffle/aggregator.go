package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

const (
	minSlots = 32
	// cachedSlots is the largest table that stays in the core's cache with its rows.
	cachedSlots    = 1 << 12
	maxQueuedBytes = 64 << 10
)

// A HashAggregator keeps counters by key: a hash table that spills. A row is a record of
// its Sorter, so that a key and its counters share a cache line:
//
//	key length, key, the number of spills before it, counters
type HashAggregator struct {
	ctx    context.Context
	width  int // the bytes of a row's counters
	sorter *Sorter
	slots  []uint64 // 32 bits of a key's hash, never all zero, and its row's address
	err    error

	// Once the table has outgrown the cache, counts wait in a short queue, so that their rows can be fetched together.
	queue  []item
	queued []byte
}

// NewHashAggregator returns a HashAggregator with so many counters for each key. Close it.
func NewHashAggregator(ctx context.Context, counters, memory int) *HashAggregator {
	return &HashAggregator{ctx: ctx, width: counters * model.CountSize, sorter: NewSorter(memory), slots: make([]uint64, minSlots)}
}

func slotTag(hash uint64) uint64 { return hash>>32 | 1 }

// At returns counters whose changes are added to those of key. They hold until the next call.
func (a *HashAggregator) At(key []byte) model.Counts {
	if len(a.slots) <= cachedSlots {
		return a.find(Hash(key), key)
	}
	if len(a.queue) == bytesutil.PrefetchBatch || len(a.queued) > maxQueuedBytes {
		a.emptyQueue()
	}
	start, size := len(a.queued), a.rowSize(key)
	a.queue = append(a.queue, item{Hash(key), uint32(start), uint32(size)})
	a.queued = slices.Grow(a.queued, size)[:start+size]
	return a.startRow(a.queued[start:], key)
}

// emptyQueue prefetches the slots of the queued counts, then their rows, and then adds them.
func (a *HashAggregator) emptyQueue() {
	s, mask := a.sorter, uint64(len(a.slots)-1)
	for _, it := range a.queue {
		s.prefetcher.Use(byte(a.slots[it.hash&mask]))
	}
	for _, it := range a.queue {
		if slot := a.slots[it.hash&mask]; slot>>32 == slotTag(it.hash) {
			row := s.bytesAt(uint32(slot))
			s.prefetcher.Use(row[0] + row[min(int(it.size), len(row))-1])
		}
	}
	for _, it := range a.queue {
		key, counts := a.cut(a.queued[it.address:])
		a.find(it.hash, key).Merge(counts)
	}
	a.queue = a.queue[:0]
	a.queued = a.queued[:0]
}

func (a *HashAggregator) find(hash uint64, key []byte) model.Counts {
	mask := uint64(len(a.slots) - 1)
	for i := hash & mask; a.slots[i] != 0; i = (i + 1) & mask {
		if a.slots[i]>>32 == slotTag(hash) {
			if found, counts := a.cut(a.sorter.bytesAt(uint32(a.slots[i]))); string(found) == string(key) {
				return counts
			}
		}
	}
	return a.add(hash, key)
}

// cut returns the parts of a row.
func (a *HashAggregator) cut(row []byte) (key []byte, counts model.Counts) {
	end := 4 + int(binary.BigEndian.Uint32(row))
	return row[4:end], row[end+4 : end+4+a.width]
}

func (a *HashAggregator) add(hash uint64, key []byte) model.Counts {
	s := a.sorter
	before := len(s.items)
	row := s.Reserve(hash, a.rowSize(key))
	switch {
	case len(s.items) <= before: // it has spilled
		clear(a.slots)
	case 2*len(s.items) > len(a.slots):
		a.resize(2 * len(a.slots))
		for _, it := range s.items[:before] {
			a.place(it)
		}
	}
	a.place(s.items[len(s.items)-1])
	return a.startRow(row, key)
}

func (a *HashAggregator) rowSize(key []byte) int { return 4 + len(key) + 4 + a.width }

// startRow fills in a row, and returns its counters, all zero.
func (a *HashAggregator) startRow(row, key []byte) model.Counts {
	head := binary.BigEndian.AppendUint32(row[:0], uint32(len(key)))
	head = append(head, key...)
	head = binary.BigEndian.AppendUint32(head, uint32(len(a.sorter.runs.list)))
	clear(row[len(head):])
	return row[len(head):]
}

func (a *HashAggregator) resize(slots int) { a.slots = append(a.slots[:0], make([]uint64, slots)...) }

func (a *HashAggregator) place(it item) {
	mask := uint64(len(a.slots) - 1)
	i := it.hash & mask
	for a.slots[i] != 0 {
		i = (i + 1) & mask
	}
	a.slots[i] = slotTag(it.hash)<<32 | uint64(it.address)
}

// Drain visits each key once, in no particular order, and leaves the HashAggregator
// empty. A failure shows in Close.
func (a *HashAggregator) Drain(visit func(key []byte, counts model.Counts)) {
	s := a.sorter
	a.emptyQueue()
	a.resize(minSlots)
	if len(s.runs.list) == 0 && s.err == nil {
		for _, it := range s.items {
			visit(a.cut(s.record(it)))
		}
		s.reset(1)
		return
	}
	// The rows of a key come together, in the order of their spills.
	var held []byte
	err := s.Drain(a.ctx, func(row []byte) {
		if held != nil {
			key, counts := a.cut(held)
			if next, later := a.cut(row); bytes.Equal(key, next) {
				counts.Merge(later)
				return
			}
			visit(key, counts)
		}
		held = append(held[:0], row...)
	})
	a.err = cmp.Or(a.err, err)
	if held != nil {
		visit(a.cut(held))
	}
}

// Close frees the HashAggregator, and returns the first failure of a Drain.
func (a *HashAggregator) Close() error {
	a.sorter.Close()
	a.slots = nil
	return a.err
}
