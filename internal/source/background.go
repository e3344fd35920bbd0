package source

import "io"

const (
	// minBackgroundSize is the stored size from which decoding or parsing on a goroutine of its own pays.
	minBackgroundSize = 1 << 20
	blocksAhead       = 3
)

// A backgroundReader reads its input ahead on another goroutine, so that one
// large file is decompressed on one core while it is parsed on another.
type backgroundReader struct {
	filled  chan block // closed when the goroutine has ended
	free    chan []byte
	stop    chan struct{}
	current block
	used    int // of current
}

// A block is some of the input, and the error that came after it.
type block struct {
	data []byte
	err  error
}

// newBackgroundReader takes over in, until close has returned.
func newBackgroundReader(in io.Reader, buffers [][]byte) *backgroundReader {
	r := &backgroundReader{filled: make(chan block, len(buffers)), free: make(chan []byte, len(buffers)), stop: make(chan struct{})}
	for _, buffer := range buffers {
		r.free <- buffer
	}
	go r.fill(in)
	return r
}

func (r *backgroundReader) fill(in io.Reader) {
	defer close(r.filled)
	for {
		var buffer []byte
		select {
		case buffer = <-r.free:
		case <-r.stop:
			return
		}
		var size int
		var err error
		for size < len(buffer) && err == nil {
			var n int
			n, err = in.Read(buffer[size:])
			size += n
		}
		r.filled <- block{data: buffer[:size], err: err}
		if err != nil {
			return
		}
	}
}

func (r *backgroundReader) Read(p []byte) (int, error) {
	for r.used == len(r.current.data) {
		if r.current.err != nil {
			return 0, r.current.err
		}
		if r.current.data != nil {
			r.free <- r.current.data
		}
		r.current = <-r.filled
		r.used = 0
	}
	n := copy(p, r.current.data[r.used:])
	r.used += n
	return n, nil
}

// close waits for the goroutine to end.
func (r *backgroundReader) close() {
	close(r.stop)
	for range r.filled { //nolint:revive // what is left is not wanted
	}
}

// decodeInBackground makes the scanner go on from a backgroundReader, which the caller closes.
func (r *Reader) decodeInBackground(c *content) *backgroundReader {
	for len(r.blocks) < blocksAhead {
		r.blocks = append(r.blocks, make([]byte, scanSize))
	}
	background := newBackgroundReader(c, r.blocks)
	r.scanner.in = background
	return background
}
