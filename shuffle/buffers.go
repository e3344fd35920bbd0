package shuffle

import "sync"

const (
	// An open block that outgrows sparseSize is likely to fill. Most of a day with few lines never do.
	sparseSize = 2 << 10
	// bufferSize has room for a block and the entry that fills it.
	bufferSize = blockSize + 2<<10
)

var blockBuffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// roomy moves an open block that is no longer sparse to a buffer that it need not outgrow.
func roomy(block []byte) []byte {
	if len(block) > sparseSize && cap(block) < bufferSize {
		return inBuffer(block)
	}
	return block
}

func inBuffer(block []byte) []byte {
	return append(blockBuffers.Get().(*[bufferSize]byte)[:0], block...)
}

func recycle(block []byte) {
	if cap(block) == bufferSize {
		blockBuffers.Put((*[bufferSize]byte)(block[:bufferSize]))
	}
}
