package table

import (
	"math"

	"github.com/clickmill/clickmill/internal/textid"
)

const (
	// A page of a directIndex is allocated when the first of its codes is used.
	directPageCodes = 1 << 10
	directPageSize  = 4 * directPageCodes
	// maxDirectPages reach more than a day's seconds to each side of the first code.
	maxDirectPages = 256
)

// A directIndex finds a dictionary's entries by their codes, in an array. Times, sizes and
// counts lie so close together that this takes far less of the cache than a hash table.
type directIndex struct {
	pages     []*[directPageCodes]int32 // of indexes plus one, so that zero is "none yet"
	leastCode int64
	size      int
}

// covers reports whether the array has a place for a code. The first call places the array around its code.
func (x *directIndex) covers(code int64, dictionarySize int) bool {
	if x.pages == nil {
		x.start(code, dictionarySize)
	}
	return uint64(code-x.leastCode) < uint64(len(x.pages))*directPageCodes
}

func (x *directIndex) start(code int64, dictionarySize int) {
	x.pages = make([]*[directPageCodes]int32, min(dictionarySize/2/directPageSize+1, maxDirectPages))
	x.leastCode = code - int64(len(x.pages))*directPageCodes/2
}

// get returns the index of a code that the array covers, or textid.Unknown.
func (x *directIndex) get(code int64) int32 {
	at := uint64(code - x.leastCode)
	if page := x.pages[at/directPageCodes]; page != nil {
		return page[at%directPageCodes] - 1
	}
	return textid.Unknown
}

// getAll sets indexes[i] to that of codes[i]. No read waits for the one before, so their cache misses overlap.
func (x *directIndex) getAll(codes []int64, indexes []int32) {
	for i, code := range codes {
		indexes[i] = x.get(code)
	}
}

func (x *directIndex) set(code int64, index int32) {
	at := uint64(code - x.leastCode)
	page := &x.pages[at/directPageCodes]
	if *page == nil {
		*page = new([directPageCodes]int32)
		x.size += directPageSize
	}
	(*page)[at%directPageCodes] = index + 1
}

// codeOfNumber returns a code that no other number has. It is the number itself, unless that is
// large enough to be a time in milliseconds. Then consecutive whole seconds get consecutive codes.
func codeOfNumber(n int64) (code int64, hasCode bool) {
	const leastTime = math.MaxUint32
	if n < leastTime {
		return n, true
	}
	return leastTime + n/1000, n%1000 == 0
}
