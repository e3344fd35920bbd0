package unpack

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

const (
	// MaxDepth is how many archives may lie one inside another, and how often one file may be compressed.
	MaxDepth = 3
	// minWindow is the window that a decompressor always gets. It is what xz and zstd need by default.
	minWindow = 8 << 20
)

// A codec is a kind of compression.
type codec struct {
	name   string
	magics []string // what its files begin with
	// open returns the decompressed bytes of s, whose buffer it reads.
	open func(s *Stream) (io.Reader, error)
}

var (
	gzipCodec  = codec{"gzip", []string{"\x1F\x8B"}, openGzip}
	zstdCodec  = codec{"zstd", []string{"\x28\xB5\x2F\xFD", "\x50\x2A\x4D\x18"}, openZstd} // pzstd begins with a frame to skip
	bzip2Codec = codec{"bzip2", strings.Fields("BZh1 BZh2 BZh3 BZh4 BZh5 BZh6 BZh7 BZh8 BZh9"), openBzip2}
	xzCodec    = codec{"xz", []string{"\xFD7zXZ\x00"}, openXZ}
	lz4Codec   = codec{"lz4", []string{"\x04\x22\x4D\x18", "\x02\x21\x4C\x18"}, openLZ4} // the second is the legacy frame

	codecs = []*codec{&gzipCodec, &zstdCodec, &bzip2Codec, &xzCodec, &lz4Codec}
)

const longestMagic = 6

func codecOf(start []byte) *codec {
	for _, c := range codecs {
		if slices.ContainsFunc(c.magics, func(magic string) bool { return bytesutil.HasPrefix(start, magic) }) {
			return c
		}
	}
	return nil
}

// Decompress takes every layer of compression off a stream that has not been read yet.
func (s *Stream) Decompress() error {
	for depth := 0; ; depth++ {
		start, err := s.Peek(longestMagic)
		if err != nil {
			return err
		}
		c := codecOf(start)
		if c == nil {
			return nil
		}
		if depth == MaxDepth {
			return unreadablef("it is compressed more than %d times over: unpack it first", MaxDepth)
		}
		decompressed, err := c.open(s)
		if err != nil {
			return explain(c.name, err)
		}
		s.Layers = append(s.Layers, c.name)
		s.seekable = nil
		s.readFrom(&explainingReader{in: decompressed, format: c.name})
	}
}

// explain turns the error of a decoder into the reason why its file can't be read.
func explain(format string, err error) error {
	switch {
	case errors.As(err, new(*Unreadable)): // a layer further out has failed
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, xz.ErrBuf):
		return unreadablef("its %s archive is cut short", format)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, xz.ErrMemlimit):
		return unreadablef("its %s window is too large for this --memory", format)
	default:
		return unreadablef("its %s archive is damaged (%v)", format, err)
	}
}

// An explainingReader reads from a decoder, and explains its errors. It repeats the first one.
type explainingReader struct {
	in     io.Reader
	format string
	err    error
}

func (r *explainingReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.in.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explain(r.format, err)
	}
	r.err = err
	return n, err
}

// takeWindow returns the largest window that a decompressor may have, and leaves less for those inside it.
func (s *Stream) takeWindow() int {
	window := max(s.memory, minWindow)
	s.memory /= 4
	return window
}

func openZstd(s *Stream) (io.Reader, error) {
	decoder, err := zstd.NewReader(s.buffer, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(s.takeWindow())))
	if err != nil {
		return nil, err
	}
	s.onClose(decoder.Close)
	return decoder, nil
}

func openBzip2(s *Stream) (io.Reader, error) { return bzip2.NewReader(s.buffer), nil }

func openXZ(s *Stream) (io.Reader, error) {
	return xz.NewReader(s.buffer, uint32(min(s.takeWindow(), 1<<30)))
}

func openLZ4(s *Stream) (io.Reader, error) { return lz4.NewReader(s.buffer), nil }

var gzipReaders = sync.Pool{New: func() any { return new(gzipReader) }}

func openGzip(s *Stream) (io.Reader, error) {
	r := gzipReaders.Get().(*gzipReader)
	s.onClose(func() { gzipReaders.Put(r) })
	r.in = s.buffer
	return r, r.startMember()
}

// A gzipReader reads one gzip member after another. Unlike a gzip.Reader, and
// like gzip itself, it skips the NULs that pad a file to a whole block.
type gzipReader struct {
	in     *bufio.Reader
	member gzip.Reader
}

func (r *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = r.member.Read(p)
		if errors.Is(err, io.EOF) {
			err = r.startMember()
		}
	}
	return n, err
}

// startMember reads the header of the next member. After the last it returns io.EOF.
func (r *gzipReader) startMember() error {
	if _, err := skipNULs(r.in); err != nil {
		return err
	}
	err := r.member.Reset(r.in)
	r.member.Multistream(false)
	return err
}

// skipNULs returns how many it has skipped, and io.EOF if nothing else follows.
func skipNULs(in *bufio.Reader) (skipped int64, err error) {
	for ; ; skipped++ {
		b, err := in.ReadByte()
		if err != nil {
			return skipped, err
		}
		if b != 0 {
			return skipped, in.UnreadByte()
		}
	}
}
