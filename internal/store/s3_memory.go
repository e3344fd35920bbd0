package store

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

const (
	// partSize is the least that S3 allows for a part of an upload. Reads prefetch in the same steps.
	partSize = 5 << 20
	// ownParts lets a writer fill one part while another is on its way.
	ownParts = 2

	// One connection to S3 is much slower than one core, so transfers borrow buffers
	// to use several connections. All of a process's loans are limited to this many
	// buffers for each core, and to the memory limit divided by memoryLimitDivisor.
	borrowedPartsPerCore = 8
	memoryLimitDivisor   = 16
)

type partBuffer = [partSize]byte

var partBuffers = sync.Pool{New: func() any { return new(partBuffer) }}

var borrowedParts atomic.Int64

// borrowPart reports whether the caller may hold one more buffer, until it calls returnPart.
func borrowPart() bool {
	limitByCores := int64(runtime.GOMAXPROCS(0)) * borrowedPartsPerCore
	limitByMemory := debug.SetMemoryLimit(-1) / memoryLimitDivisor / partSize
	borrowed := borrowedParts.Add(1)
	if borrowed > min(limitByCores, limitByMemory) {
		returnPart()
		return false
	}
	return true
}

func returnPart() { borrowedParts.Add(-1) }
