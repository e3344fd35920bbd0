package table

import (
	"io"
	"sync"
)

// writeSize is large enough for a system call to cost little, and small enough
// for the bytes to be still in the core's cache when the kernel copies them.
const writeSize = 256 << 10

// sinkSize is the capacity of a busy sink: one write, plus room for the row that overflows it.
const sinkSize = writeSize + 16<<10

// A sink gathers bytes into writes of writeSize. Unlike a bufio.Writer, it
// starts small and lets a row be appended in place, whatever its length.
type sink struct {
	to  io.Writer
	buf []byte
	err error // of the first write that failed; nothing is written after it
}

var sinks = sync.Pool{New: func() any { return new(sink) }}

func newSink(to io.Writer) *sink {
	s := sinks.Get().(*sink)
	s.to = to
	return s
}

func (s *sink) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), writeSize-len(s.buf))
		s.buf = append(s.buf, rest[:n]...)
		rest = rest[n:]
		s.drainIfFull()
	}
	return len(p), s.err
}

// drainIfFull must be called after anything is appended to buf.
func (s *sink) drainIfFull() {
	if len(s.buf) >= writeSize {
		s.drain()
	}
}

// drain writes as many whole writeSizes as buf holds, and keeps the rest.
func (s *sink) drain() {
	rest := s.buf
	for ; len(rest) >= writeSize; rest = rest[writeSize:] {
		s.send(rest[:writeSize])
	}
	if cap(s.buf) != sinkSize {
		s.buf = make([]byte, 0, sinkSize)
	}
	s.buf = append(s.buf[:0], rest...)
}

func (s *sink) send(p []byte) {
	if s.err == nil && len(p) > 0 {
		_, s.err = s.to.Write(p)
	}
}

func (s *sink) close() error {
	s.send(s.buf)
	err := s.err
	*s = sink{buf: s.buf[:0]}
	sinks.Put(s)
	return err
}
