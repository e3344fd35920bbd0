package store

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

const (
	// partSize is the least that S3 allows for a part. Reads go ahead in the same steps.
	partSize = 5 << 20
	// ownParts lets a writer fill one part while another is on its way.
	ownParts = 2

	// A connection to S3 carries a fraction of what one core produces or parses,
	// so transfers borrow the memory for more of them, within these two bounds.
	borrowedPartsPerCore = 8
	borrowedShareOfLimit = 16
)

type partBuffer = [partSize]byte

var partBuffers = sync.Pool{New: func() any { return new(partBuffer) }}

var borrowedParts atomic.Int64

// borrowPart reports whether the caller may hold one more buffer, until it calls repayPart.
func borrowPart() bool {
	most := min(int64(runtime.GOMAXPROCS(0))*borrowedPartsPerCore, debug.SetMemoryLimit(-1)/borrowedShareOfLimit/partSize)
	if borrowedParts.Add(1) > most {
		repayPart()
		return false
	}
	return true
}

func repayPart() { borrowedParts.Add(-1) }
