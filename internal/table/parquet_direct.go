package table

import "math"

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

// start places the array around the first code.
func (x *directIndex) start(code int64, maxSize int) {
	x.pages = make([]*[directPageCodes]int32, min(maxSize/directPageSize+1, maxDirectPages))
	x.leastCode = code - int64(len(x.pages))*directPageCodes/2
}

// get returns the index of a code, or a negative number if it has none.
func (x *directIndex) get(code int64) int32 {
	at := uint64(code - x.leastCode)
	if page := at / directPageCodes; page < uint64(len(x.pages)) && x.pages[page] != nil {
		return x.pages[page][at%directPageCodes] - 1
	}
	return -1
}

func (x *directIndex) covers(code int64) bool {
	return uint64(code-x.leastCode)/directPageCodes < uint64(len(x.pages))
}

// add gives an index to a code that the array covers.
func (x *directIndex) add(code int64, index int32) {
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
