package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/clickmill/clickmill/internal/store"
)

// cheapGap is how many bytes it is cheaper to read and drop than to skip by a new request.
const cheapGap = 256 << 10

// A storedFile reads one version of a file from its store. Reads that follow
// each other share a request. It is not safe for concurrent use.
type storedFile struct {
	ctx  context.Context
	open Opener
	file File
	// likelyEnd is where the reader expects to stop. A request ends there, and
	// only a reader that goes on causes another, for the rest of the file.
	likelyEnd int64
	// requestSize limits requests after a jump, since a reader that jumps will
	// probably jump again. It doubles while the reader does not. Zero is no limit.
	requestSize int64

	body    io.ReadCloser // of the current request; nil if there is none
	offset  int64         // of the next byte of body
	bodyEnd int64
	// err is the store's failure. Decoders hide it in errors of their own, so it is kept here.
	err error
}

func (s *storedFile) section() *io.SectionReader { return io.NewSectionReader(s, 0, s.file.Size) }

// ReadAt must stay within the file, as the reads of its section do.
func (s *storedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if s.err == nil && offset != s.offset {
		s.err = s.seek(offset)
	}
	for s.err == nil && n < len(p) {
		var more int
		more, s.err = s.readBody(p[n:])
		n += more
	}
	if errors.Is(s.err, io.ErrUnexpectedEOF) || errors.Is(s.err, io.EOF) { // it is shorter than it was listed
		s.err = fmt.Errorf("%s: %w", s.file.URL, store.ErrChanged)
	}
	return n, s.err
}

// seek prepares for a read that does not follow the last one.
func (s *storedFile) seek(offset int64) error {
	gap := offset - s.offset
	s.offset = offset
	if s.body != nil && gap > 0 && gap <= cheapGap && offset < s.bodyEnd {
		_, err := io.CopyN(io.Discard, s.body, gap)
		return err
	}
	s.close()
	s.requestSize = cheapGap
	return nil
}

// readBody fills p, as far as one request reaches.
func (s *storedFile) readBody(p []byte) (int, error) {
	if s.body == nil {
		if err := s.request(len(p)); err != nil {
			return 0, err
		}
	}
	n, err := io.ReadFull(s.body, p[:min(int64(len(p)), s.bodyEnd-s.offset)])
	s.offset += int64(n)
	if s.offset == s.bodyEnd {
		s.close()
	}
	return n, err
}

func (s *storedFile) request(needed int) error {
	root, key := locate(s.file.URL)
	tree, err := s.open(s.ctx, root)
	if err != nil {
		return err
	}
	s.bodyEnd = s.file.Size
	switch {
	case s.offset < s.likelyEnd:
		s.bodyEnd = min(s.bodyEnd, s.likelyEnd)
	case s.requestSize > 0:
		s.bodyEnd = min(s.bodyEnd, s.offset+max(s.requestSize, int64(needed)))
		s.requestSize *= 2
	}
	body, err := tree.Read(s.ctx, key, s.file.Version, s.offset, s.bodyEnd-s.offset)
	if errors.Is(err, store.ErrDenied) {
		return &Unreadable{Reason: err.Error()}
	}
	if err != nil {
		return err
	}
	s.body = body
	return nil
}

// explain returns the store's failure if there was one, since err then only follows from it.
func (s *storedFile) explain(err error) error {
	if s.err != nil {
		return s.err
	}
	return err
}

func (s *storedFile) close() {
	if s.body != nil {
		_ = s.body.Close()
		s.body = nil
	}
}
