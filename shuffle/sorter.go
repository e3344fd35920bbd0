// Package shuffle sorts and aggregates in bounded memory, spilling to local disk
// what does not fit. It knows nothing of web logs.
package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

const (
	pageBits = 18
	pageSize = 1 << pageBits
	// maxSorterMemory keeps an address within 32 bits.
	maxSorterMemory = 1 << 30
	// ItemOverhead covers an item, its copy in sorting, and a HashAggregator's slots.
	ItemOverhead = 72
)

// Hash decides the bucket of a key in a segment, and its place in a Sorter.
func Hash(key []byte) uint64 { return xxh3.Hash(key) }

// A Sorter sorts records by a hash and then by their bytes. What exceeds its
// memory goes through sorted runs on local disk.
type Sorter struct {
	memory     int
	used       int
	pages      [][]byte // the records, in pages so that growing copies nothing
	items      []item
	spare      []item
	starts     []uint32
	runs       runs
	err        error
	prefetcher bytesutil.Prefetcher
}

// An item stands for a record, so that sorting moves 16 bytes.
type item struct {
	hash    uint64
	address uint32 // a page and an offset in it
	size    uint32
}

var pages = sync.Pool{New: func() any { return new([pageSize]byte) }}

// NewSorter returns an empty Sorter. Close it.
func NewSorter(memory int) *Sorter { return &Sorter{memory: min(memory, maxSorterMemory)} }

// Reserve adds a record and returns its bytes, for the caller to fill before
// the next call. A failure shows in Drain.
func (s *Sorter) Reserve(hash uint64, size int) []byte {
	if s.used+size+ItemOverhead > s.memory && len(s.items) > 0 {
		s.spill()
	}
	s.used += size + ItemOverhead
	last := len(s.pages) - 1
	if last < 0 || len(s.pages[last])+size >= pageSize {
		last = s.addPage(size)
	}
	page := s.pages[last]
	s.items = append(s.items, item{hash, uint32(last<<pageBits | len(page)), uint32(size)})
	s.pages[last] = page[:len(page)+size]
	return page[len(page) : len(page)+size]
}

func (s *Sorter) addPage(size int) (number int) {
	number = len(s.pages)
	if number > 0 { // the rest of the last page stays unused
		s.used += cap(s.pages[number-1]) - len(s.pages[number-1])
	}
	if size > pageSize {
		s.pages = append(s.pages, make([]byte, 0, size))
	} else {
		s.pages = append(s.pages, pages.Get().(*[pageSize]byte)[:0])
	}
	return number
}

// bytesAt returns a record and whatever follows it in its page.
func (s *Sorter) bytesAt(address uint32) []byte { return s.pages[address>>pageBits][address%pageSize:] }

func (s *Sorter) record(it item) []byte { return s.bytesAt(it.address)[:it.size] }

// sort does one pass of a radix sort on the first bits of the hashes, which leaves
// groups of about one key each. Then it sorts each group by comparison.
func (s *Sorter) sort() {
	width := min(bits.Len(uint(len(s.items))), 16)
	starts := append(s.starts[:0], make([]uint32, 1<<width+1)...)
	for _, it := range s.items {
		starts[it.hash>>(64-width)+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	grouped := slices.Grow(s.spare[:0], len(s.items))[:len(s.items)]
	for _, it := range s.items {
		next := &starts[it.hash>>(64-width)]
		grouped[*next] = it
		*next++
	}
	var start uint32
	for _, end := range starts[:1<<width] {
		if end-start > 1 {
			slices.SortFunc(grouped[start:end], s.compare)
		}
		start = end
	}
	s.items, s.spare = grouped, s.items
	s.starts = starts
}

func (s *Sorter) compare(a, b item) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return bytes.Compare(s.record(a), s.record(b))
}

// spill writes the records in memory to disk as a sorted run.
func (s *Sorter) spill() {
	if s.err == nil {
		s.sort()
		s.err = s.runs.write(func(add func(uint64, []byte)) error {
			for _, it := range s.items {
				add(it.hash, s.record(it))
			}
			return nil
		})
	}
	s.reset(0)
}

// reset drops the records in memory, and frees all pages but the first keep.
func (s *Sorter) reset(keep int) {
	if len(s.pages) == 0 || cap(s.pages[0]) != pageSize {
		keep = 0
	}
	for _, page := range s.pages[keep:] {
		if cap(page) == pageSize {
			pages.Put((*[pageSize]byte)(page[:pageSize]))
		}
	}
	clear(s.pages[keep:])
	s.pages = s.pages[:keep]
	s.items = s.items[:0]
	s.used = 0
	for i := range s.pages {
		s.pages[i] = s.pages[i][:0]
	}
}

// Drain visits the records in order, each valid during its call, and leaves the Sorter empty.
func (s *Sorter) Drain(ctx context.Context, visit func(record []byte)) error {
	if len(s.runs.list) > 0 || s.err != nil {
		defer s.runs.close()
		s.spill()
		if s.err != nil {
			return s.err
		}
		return s.runs.merge(ctx, s.memory, visit)
	}
	s.sort()
	for some := range slices.Chunk(s.items, bytesutil.PrefetchBatch) {
		for _, it := range some {
			s.prefetcher.Prefetch(s.record(it))
		}
		for _, it := range some {
			visit(s.record(it))
		}
	}
	s.reset(1)
	return ctx.Err()
}

// Close frees the Sorter's memory and disk.
func (s *Sorter) Close() {
	s.reset(0)
	s.runs.close()
	s.items, s.spare = nil, nil
}
