// Package unpack reads what compressed files and archives hold. It knows them
// by their first bytes, whatever their names.
package unpack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// Unreadable is the error for a file whose own content is at fault. It is no reason to stop a run.
type Unreadable struct{ Reason string }

func (u *Unreadable) Error() string { return u.Reason }

func unreadablef(format string, args ...any) error {
	return &Unreadable{Reason: fmt.Sprintf(format, args...)}
}

// bufferSize is how much a Stream reads ahead. Larger reads bypass the buffer.
const bufferSize = 32 << 10

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferSize) }}

// A Stream is the bytes of a file, or of something inside one.
type Stream struct {
	// Layers names the archives and compressions around the bytes, the outermost first.
	Layers []string

	buffer   *bufio.Reader
	offset   int64             // of the next byte to be read
	seekable *io.SectionReader // the same bytes; nil if they can only be read forward
	memory   int               // what the next decompressor's window may take
	cleanups []func()
}

// Open returns the bytes of a file as they are. Memory is what a decompressor may take.
func Open(file *io.SectionReader, memory int) *Stream {
	s := &Stream{seekable: file, memory: memory}
	s.readFrom(file)
	return s
}

// readFrom makes in the source of the stream's bytes, from offset 0.
func (s *Stream) readFrom(in io.Reader) {
	buffer := buffers.Get().(*bufio.Reader)
	buffer.Reset(in)
	s.buffer = buffer
	s.offset = 0
	s.onClose(func() {
		buffer.Reset(nil)
		buffers.Put(buffer)
	})
}

func (s *Stream) onClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Close frees the stream's buffers, decompressors and temporary file.
func (s *Stream) Close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	s.cleanups = nil
}

func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.buffer.Read(p)
	s.offset += int64(n)
	return n, err
}

// Peek returns the next n bytes, or all that are left. They hold until the next call.
func (s *Stream) Peek(n int) ([]byte, error) {
	next, err := s.buffer.Peek(n)
	if errors.Is(err, io.EOF) {
		return next, nil
	}
	return next, err
}

// ArchiveFormat returns "tar" or "zip" if the stream begins like one, and otherwise "".
func (s *Stream) ArchiveFormat() (string, error) {
	const tarMagicOffset = 257
	start, err := s.Peek(tarMagicOffset + len("ustar  \x00"))
	tarMagic := start[min(tarMagicOffset, len(start)):]
	switch {
	case bytesutil.HasPrefix(start, "PK\x03\x04"), bytesutil.HasPrefix(start, "PK\x05\x06"): // the second is an empty zip
		return "zip", err
	case bytesutil.HasPrefix(tarMagic, "ustar\x0000"), bytesutil.HasPrefix(tarMagic, "ustar  \x00"):
		return "tar", err
	default:
		return "", err
	}
}

// Seekable reports whether the stream can go to any offset without reading what lies between.
func (s *Stream) Seekable() bool { return s.seekable != nil }

func (s *Stream) canReach(offset int64) bool { return s.Seekable() || offset >= s.offset }

// SkipTo goes to an offset. Only a seekable stream can go back.
func (s *Stream) SkipTo(offset int64) error {
	distance := offset - s.offset
	isBuffered := distance >= 0 && distance <= int64(s.buffer.Buffered())
	if isBuffered || !s.Seekable() {
		_, err := s.buffer.Discard(int(distance))
		s.offset = offset
		return err
	}
	if _, err := s.seekable.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	s.buffer.Reset(s.seekable)
	s.offset = offset
	return nil
}

// RandomAccess returns all of a stream that has not been read yet, for formats
// that keep their index at the end. If the stream is not seekable, it is first
// copied to a temporary file.
func (s *Stream) RandomAccess() (*io.SectionReader, error) {
	if s.Seekable() {
		return s.seekable, nil
	}
	file, err := NewTempFile()
	if err != nil {
		return nil, err
	}
	s.onClose(file.Close)
	size, err := io.Copy(file, s)
	if err != nil {
		return nil, err
	}
	s.seekable = io.NewSectionReader(file, 0, size)
	s.readFrom(s.seekable)
	return s.seekable, nil
}
