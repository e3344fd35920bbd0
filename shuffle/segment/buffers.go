package segment

import "sync"

const (
	// An open block that has outgrown sparseSize is likely to fill. On a day with few lines, most never do.
	sparseSize = 2 << 10
	// bufferSize has room for a block and the entry that fills it.
	bufferSize = blockSize + 2<<10
)

var blockBuffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// growIfBusy moves an open block that is likely to fill into a full-size buffer, so
// that it is not copied again and again as it grows.
func growIfBusy(block []byte) []byte {
	if len(block) > sparseSize && cap(block) < bufferSize {
		return copyToBuffer(block)
	}
	return block
}

// copyToBuffer is a function of its own so that growIfBusy can be inlined.
func copyToBuffer(block []byte) []byte {
	return append(blockBuffers.Get().(*[bufferSize]byte)[:0], block...)
}

func recycle(block []byte) {
	if cap(block) == bufferSize {
		blockBuffers.Put((*[bufferSize]byte)(block[:bufferSize]))
	}
}
