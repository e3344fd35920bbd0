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
	width  int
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
func (t *HashAggregator) At(key []byte) model.Counts {
	if len(t.slots) <= cachedSlots {
		return t.find(Hash(key), key)
	}
	if len(t.queue) == bytesutil.PrefetchBatch || len(t.queued) > maxQueuedBytes {
		t.emptyQueue()
	}
	start, size := len(t.queued), t.rowSize(key)
	t.queue = append(t.queue, item{Hash(key), uint32(start), uint32(size)})
	t.queued = slices.Grow(t.queued, size)[:start+size]
	return t.startRow(t.queued[start:], key)
}

func (t *HashAggregator) emptyQueue() {
	s, mask := t.sorter, uint64(len(t.slots)-1)
	for _, it := range t.queue {
		s.prefetcher.Use(byte(t.slots[it.hash&mask]))
	}
	for _, it := range t.queue {
		if slot := t.slots[it.hash&mask]; slot>>32 == slotTag(it.hash) {
			row := s.from(uint32(slot))
			s.prefetcher.Use(row[0] + row[min(int(it.size), len(row))-1])
		}
	}
	for _, it := range t.queue {
		key, counts := t.cut(t.queued[it.address:])
		t.find(it.hash, key).Merge(counts)
	}
	t.queue, t.queued = t.queue[:0], t.queued[:0]
}

func (t *HashAggregator) find(hash uint64, key []byte) model.Counts {
	mask := uint64(len(t.slots) - 1)
	for i := hash & mask; t.slots[i] != 0; i = (i + 1) & mask {
		if t.slots[i]>>32 == slotTag(hash) {
			if found, counts := t.cut(t.sorter.from(uint32(t.slots[i]))); string(found) == string(key) {
				return counts
			}
		}
	}
	return t.add(hash, key)
}

func (t *HashAggregator) cut(row []byte) (key []byte, counts model.Counts) {
	end := 4 + int(binary.BigEndian.Uint32(row))
	return row[4:end], row[end+4 : end+4+t.width]
}

func (t *HashAggregator) add(hash uint64, key []byte) model.Counts {
	s := t.sorter
	before := len(s.items)
	row := s.Reserve(hash, t.rowSize(key))
	switch {
	case len(s.items) <= before: // it has spilled
		clear(t.slots)
	case 2*len(s.items) > len(t.slots):
		t.resize(2 * len(t.slots))
		for _, it := range s.items[:before] {
			t.place(it)
		}
	}
	t.place(s.items[len(s.items)-1])
	return t.startRow(row, key)
}

func (t *HashAggregator) rowSize(key []byte) int { return 4 + len(key) + 4 + t.width }

// startRow fills in a row, and returns its counters, all zero.
func (t *HashAggregator) startRow(row, key []byte) model.Counts {
	head := append(binary.BigEndian.AppendUint32(row[:0], uint32(len(key))), key...)
	head = binary.BigEndian.AppendUint32(head, uint32(len(t.sorter.runs.list)))
	clear(row[len(head):])
	return row[len(head):]
}

func (t *HashAggregator) resize(slots int) { t.slots = append(t.slots[:0], make([]uint64, slots)...) }

func (t *HashAggregator) place(it item) {
	mask := uint64(len(t.slots) - 1)
	i := it.hash & mask
	for t.slots[i] != 0 {
		i = (i + 1) & mask
	}
	t.slots[i] = slotTag(it.hash)<<32 | uint64(it.address)
}

// Drain visits each key once, in no particular order, and leaves the HashAggregator
// empty. A failure shows in Close.
func (t *HashAggregator) Drain(visit func(key []byte, counts model.Counts)) {
	s := t.sorter
	t.emptyQueue()
	t.resize(minSlots)
	if len(s.runs.list) == 0 && s.err == nil {
		for _, it := range s.items {
			visit(t.cut(s.record(it)))
		}
		s.forget(1)
		return
	}
	var held []byte
	err := s.Drain(t.ctx, func(row []byte) {
		if held != nil {
			key, counts := t.cut(held)
			if next, later := t.cut(row); bytes.Equal(key, next) {
				counts.Merge(later)
				return
			}
			visit(key, counts)
		}
		held = append(held[:0], row...)
	})
	if t.err = cmp.Or(t.err, err); held != nil {
		visit(t.cut(held))
	}
}

// Close frees the HashAggregator, and reports whether any Drain fell short.
func (t *HashAggregator) Close() error {
	t.sorter.Close()
	t.slots = nil
	return t.err
}
