package source

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/logformat"
)

const (
	// scanSize is how much is read at a time. It is small enough to stay in the core's cache until it is parsed.
	scanSize = 256 << 10
	// longestRecord is logformat.MaxLine and a CRLF.
	longestRecord = logformat.MaxLine + 2
	// excerptSize is how much is kept of a line that is too long.
	excerptSize = 1 << 10
)

var byteOrderMark = []byte("\uFEFF")

// A scanner cuts text into records, and keeps a digest of the text that it has passed.
type scanner struct {
	in         io.Reader
	buf        []byte
	start, end int   // buf[start:end] has been read from in, but not passed
	base       int64 // the offset of buf[0] in the text
	ended      bool  // in has no more
	err        error // why, unless it came to its end

	digest   xxh3.Hasher
	digested int // how much of buf is in digest

	// The tail of a file is the records that only its end has ended. If the file
	// grows they may turn out longer, so they get an extent of their own.
	inTail   bool
	complete Extent // the current extent, up to the last place where a tail could have begun

	unendedText []byte // holds a record that buf may have moved past
}

// A record is a line, or several that belong together. It is valid until the scanner's next call.
type record struct {
	text    []byte // without padding or line ending
	tooLong bool   // text is then only its start
}

// reset makes the scanner read from in, whose next byte has the given offset.
func (s *scanner) reset(in io.Reader, offset int64) {
	*s = scanner{in: in, buf: s.buf, unendedText: s.unendedText, base: offset}
	if s.buf == nil {
		s.buf = make([]byte, scanSize)
	}
	s.beginExtent()
}

func (s *scanner) offset() int64 { return s.base + int64(s.start) }

func (s *scanner) unread() []byte { return s.buf[s.start:s.end] }

// beginExtent starts a new extent, with a new digest, at the current offset.
func (s *scanner) beginExtent() {
	s.digest.Reset()
	s.digested = s.start
	s.complete = Extent{From: s.offset()}
}

// extent returns the text that has been passed since beginExtent.
func (s *scanner) extent() Extent {
	s.updateDigest()
	return Extent{From: s.complete.From, To: s.offset(), Digest: s.digest.Sum64()}
}

func (s *scanner) updateDigest() {
	_, _ = s.digest.Write(s.buf[s.digested:s.start]) // never fails
	s.digested = s.start
}

// fill moves the unread text to the front of the buffer and reads more. It reports whether there was more.
func (s *scanner) fill() bool {
	if s.ended {
		return false
	}
	s.updateDigest()
	unread := s.unread()
	if len(unread) > len(s.buf)/2 {
		s.buf = make([]byte, 2*len(s.buf))
	}
	s.base = s.offset()
	s.start = 0
	s.digested = 0
	s.end = copy(s.buf, unread)

	limit := min(s.end+scanSize, len(s.buf))
	for s.end < limit && !s.ended {
		n, err := s.in.Read(s.buf[s.end:limit])
		s.end += n
		s.ended = err != nil
		if !errors.Is(err, io.EOF) {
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

// skipTo passes the text before an offset, and reports whether the text is that long.
func (s *scanner) skipTo(offset int64) bool {
	for s.base+int64(s.end) < offset {
		s.start = s.end
		if !s.fill() {
			return false
		}
	}
	s.start = int(offset - s.base)
	return true
}

// skipLine passes the next newline, but gives up once it is past limit. It reports
// whether it found one, and whether it passed nothing but padding on the way.
func (s *scanner) skipLine(limit int64) (found, onlyPadding bool) {
	onlyPadding = true
	for s.offset() < limit && len(s.peek(1)) > 0 {
		passed, _, found := bytes.Cut(s.unread(), []byte{'\n'})
		onlyPadding = onlyPadding && countNULs(passed)+bytes.Count(passed, []byte{'\r'}) == len(passed)
		s.start += len(passed)
		if found {
			s.start++
			return true, onlyPadding
		}
	}
	return false, onlyPadding
}

func countNULs(text []byte) int { return bytes.Count(text, []byte{0}) }

// skipPadding passes a byte order mark, and the NULs that truncating a file under its writer leaves.
func (s *scanner) skipPadding() {
	for len(s.peek(1)) > 0 && s.buf[s.start] == 0 {
		rest := s.unread()
		// There may be gigabytes of them, and counting is much faster than trimming.
		if rest[len(rest)-1] == 0 && countNULs(rest) == len(rest) {
			s.start = s.end
		} else {
			s.start = s.end - len(bytes.TrimLeft(rest, "\x00"))
		}
	}
	if bytes.Equal(s.peek(len(byteOrderMark)), byteOrderMark) {
		s.start += len(byteOrderMark)
	}
}

// markBoundary notes that the records before offset are complete, if the scanner is still there.
// It costs a digest, so it is called only where the next record may be the tail.
func (s *scanner) markBoundary(offset int64) {
	if !s.inTail && s.offset() == offset {
		s.complete = s.extent()
	}
}

// next returns the record that begins at offset. The scanner must be there, or
// past the record's padding. At the end of the text no record is found.
func (s *scanner) next(parser logformat.Parser, offset int64) (r record, found bool) {
	mayBePadded := s.end-s.start < len(byteOrderMark) || s.buf[s.start] == 0 || s.buf[s.start] == byteOrderMark[0]
	if mayBePadded {
		s.markBoundary(offset)
		s.skipPadding()
	}
	text := s.window()
	length := parser.End(text, false)
	for length < 0 {
		s.markBoundary(offset)
		gotMore := len(text) < longestRecord && s.fill()
		text = s.window()
		if gotMore {
			length = parser.End(text, false)
			continue
		}
		if len(text) < longestRecord { // the file has ended
			s.inTail = true
		}
		length = parser.End(text, true)
		if length < 0 {
			return s.unended(text)
		}
	}
	s.start += length + 1
	return newRecord(text[:length]), true
}

// window returns the unread text that the next record must end in.
func (s *scanner) window() []byte { return s.buf[s.start:min(s.end, s.start+longestRecord)] }

// unended returns the record that begins with text and does not end in it:
// the file ends first, or the record is too long, or NULs follow it.
func (s *scanner) unended(text []byte) (r record, found bool) {
	s.unendedText = append(s.unendedText[:0], text...)
	s.start += len(text)
	hasNewline, onlyPadding := s.skipLine(math.MaxInt64)
	if !hasNewline {
		s.inTail = true
	}
	if !onlyPadding {
		return record{text: s.unendedText[:excerptSize], tooLong: true}, true
	}
	r = newRecord(s.unendedText)
	return r, hasNewline || len(r.text) > 0
}

func newRecord(text []byte) record {
	for len(text) > 0 && (text[len(text)-1] == '\r' || text[len(text)-1] == 0) {
		text = text[:len(text)-1]
	}
	if len(text) > logformat.MaxLine {
		return record{text: text[:excerptSize], tooLong: true}
	}
	return record{text: text}
}
