package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/logformat"
)

const (
	// scanSize keeps the text in the core's cache from reading to parsing.
	scanSize = 256 << 10
	// longestRecord is logformat.MaxLine and a CRLF.
	longestRecord = logformat.MaxLine + 2
	// excerptSize is how much of a line that is too long is kept.
	excerptSize = 1 << 10
)

var byteOrderMark = []byte("\uFEFF")

// A scanner cuts text into records, and digests what it has passed.
type scanner struct {
	in         io.Reader
	buf        []byte
	start, end int   // of what is unread
	base       int64 // the offset of buf[0]
	ended      bool
	err        error

	digest   xxh3.Hasher
	digested int // how much of buf is in digest
	// The tail is the records that the end of the file ended, and that might go
	// on. Until there is one, mark is the last place where it could have begun.
	inTail bool
	mark   Extent
	long   []byte
}

// A record is a line, or in CSV several. It holds until the scanner's next call.
type record struct {
	text    []byte // without padding or line ending
	tooLong bool   // text is then its start
}

func (s *scanner) reset(in io.Reader, offset int64) {
	*s = scanner{in: in, buf: s.buf, long: s.long, base: offset}
	if s.buf == nil {
		s.buf = make([]byte, scanSize)
	}
	s.beginExtent()
}

func (s *scanner) offset() int64 { return s.base + int64(s.start) }

func (s *scanner) unread() []byte { return s.buf[s.start:s.end] }

// beginExtent starts the digest afresh.
func (s *scanner) beginExtent() {
	s.digest.Reset()
	s.digested, s.mark = s.start, Extent{From: s.offset()}
}

// extent returns the text that has been passed since beginExtent.
func (s *scanner) extent() Extent {
	_, _ = s.digest.Write(s.buf[s.digested:s.start]) // never fails
	s.digested = s.start
	return Extent{From: s.mark.From, To: s.offset(), Digest: s.digest.Sum64()}
}

// fill reads more, and reports whether there was any.
func (s *scanner) fill() bool {
	if s.ended {
		return false
	}
	s.extent()
	unread := s.unread()
	if len(unread) > len(s.buf)/2 {
		s.buf = make([]byte, 2*len(s.buf))
	}
	s.base, s.start, s.digested, s.end = s.offset(), 0, 0, copy(s.buf, unread)
	for s.end < min(len(unread)+scanSize, len(s.buf)) && !s.ended {
		n, err := s.in.Read(s.buf[s.end:min(len(unread)+scanSize, len(s.buf))])
		if s.end, s.ended = s.end+n, err != nil; !errors.Is(err, io.EOF) {
			s.err = err
		}
	}
	return s.end > len(unread)
}

// peek returns the next n bytes, or all that are left.
func (s *scanner) peek(n int) []byte {
	for s.end-s.start < n {
		if !s.fill() {
			return s.unread()
		}
	}
	return s.unread()[:n]
}

// skipTo passes over the text before an offset, and reports whether there is that much.
func (s *scanner) skipTo(offset int64) bool {
	for s.base+int64(s.end) < offset {
		if s.start = s.end; !s.fill() {
			return false
		}
	}
	s.start = int(offset - s.base)
	return true
}

// skipLine passes the next newline, or stops at limit. It reports whether it
// found one, and whether there was nothing but padding on the way.
func (s *scanner) skipLine(limit int64) (found, blank bool) {
	for blank = true; s.offset() < limit && len(s.peek(1)) > 0; {
		rest, _, found := bytes.Cut(s.unread(), []byte{'\n'})
		blank = blank && countNULs(rest)+bytes.Count(rest, []byte{'\r'}) == len(rest)
		if s.start += len(rest); found {
			s.start++
			return true, blank
		}
	}
	return false, blank
}

func countNULs(text []byte) int { return bytes.Count(text, []byte{0}) }

// skipPadding passes NULs, which truncating a file under its writer leaves, and a BOM.
func (s *scanner) skipPadding() {
	for len(s.peek(1)) > 0 && s.buf[s.start] == 0 {
		if rest := s.unread(); rest[len(rest)-1] == 0 && countNULs(rest) == len(rest) {
			s.start = s.end
		} else {
			s.start = s.end - len(bytes.TrimLeft(rest, "\x00"))
		}
	}
	if bytes.Equal(s.peek(len(byteOrderMark)), byteOrderMark) {
		s.start += len(byteOrderMark)
	}
}

func (s *scanner) setMark(offset int64) {
	if !s.inTail && s.offset() == offset {
		s.mark = s.extent()
	}
}

// next returns the record that begins at offset, which is here unless padding
// has been passed already. At the end of the text there is none.
func (s *scanner) next(parser logformat.Parser, offset int64) (r record, found bool) {
	if s.end-s.start < len(byteOrderMark) || s.buf[s.start] == 0 || s.buf[s.start] == byteOrderMark[0] {
		s.setMark(offset)
		s.skipPadding()
	}
	text := s.buf[s.start:min(s.end, s.start+longestRecord)]
	n := parser.End(text, false)
	for n < 0 {
		s.setMark(offset)
		more := len(text) < longestRecord && s.fill()
		text = s.buf[s.start:min(s.end, s.start+longestRecord)]
		if more {
			n = parser.End(text, false)
			continue
		}
		s.inTail = s.inTail || len(text) < longestRecord
		if n = parser.End(text, true); n < 0 {
			return s.unended(text)
		}
	}
	s.start += n + 1
	return newRecord(text[:n]), true
}

// unended returns a record whose newline is missing, or is not within longestRecord.
func (s *scanner) unended(text []byte) (r record, found bool) {
	s.long = append(s.long[:0], text...)
	s.start += len(text)
	ended, blank := s.skipLine(1 << 62)
	s.inTail = s.inTail || !ended
	if !blank {
		return record{s.long[:excerptSize], true}, true
	}
	r = newRecord(s.long)
	return r, ended || len(r.text) > 0
}

func newRecord(text []byte) record {
	for len(text) > 0 && (text[len(text)-1] == '\r' || text[len(text)-1] == 0) {
		text = text[:len(text)-1]
	}
	if len(text) > logformat.MaxLine {
		return record{text[:excerptSize], true}
	}
	return record{text: text}
}
