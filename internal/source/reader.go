package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source/jsonlines"
	"github.com/clickmill/clickmill/internal/source/wrapper"
)

// A Split is the records of a file that begin at From or later, and before To
// unless that is zero. Only a file that is Splittable may have a To.
type Split struct {
	File
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
	// Lines is the number of lines before From, or UnknownLines.
	Lines int64 `json:"lines,omitempty"`

	prefetched []byte // the whole file, if Ahead has fetched it
}

// UnknownLines is the Lines of a split that follows another of the same run.
const UnknownLines = -1

// A Line is one record of a log, and what became of it. It is valid only during the call that receives it.
type Line struct {
	Text   []byte
	Offset int64
	Number int64 // in the file, from 1; 0 if not known
	InTail bool  // the file ends before the record does, so it may still grow
	// Record is set if the line parsed, and Reject if it did not. A skipped line has neither.
	Record *model.Record
	Reject *logformat.Reject
}

// A Reading describes a split that has been read.
type Reading struct {
	Layers  []string // what was taken off to reach the lines, the outermost first
	Info    logformat.Info
	Mapping [][2]string // Info.Mapping, plus the keys that only later lines had
	Head    Extent      // the file's first bytes, by which it is looked up
	Body    Extent      // the complete records
	Tail    Extent      // an incomplete last record, or zero; its digest also covers the Body
}

// A Reader reads files, one at a time, reusing its buffers.
type Reader struct {
	// Pipelined makes Read parse a large file on one core and visit its lines on another.
	// That copies each line, so it pays only if a core would be idle.
	Pipelined bool

	open    Opener
	options *Options
	memory  int
	archive *openArchive // that of the last member that was read
	scanner scanner
	start   []byte   // the first headSize bytes of the current file's text
	blocks  [][]byte // for decoding in the background
	cleaner model.Cleaner
	record  model.Record
}

// NewReader returns a Reader, which the caller closes. Memory is what a decompressor may take.
func NewReader(open Opener, o *Options, memory int) *Reader {
	return &Reader{open: open, options: o, memory: memory}
}

const (
	// headSize is how much of a file's start it is looked up by. Headers that many files share are shorter.
	headSize = 4 << 10
	// readAhead is how far the scanner usually reads past the last byte that is needed.
	readAhead = 2 * scanSize
)

// begin points the scanner at the start of a file's text. The caller expects to
// stop reading at likelyEnd, unless that is zero, and closes the content.
func (r *Reader) begin(ctx context.Context, split *Split, likelyEnd int64) (*content, error) {
	c, err := r.openContent(ctx, split, likelyEnd)
	if err != nil {
		return nil, err
	}
	r.scanner.reset(c, 0)
	r.convertJSONLayout(c)
	r.start = append(r.start[:0], r.scanner.peek(headSize)...)
	return c, nil
}

// convertJSONLayout restarts the scanner on JSON Lines, if the text is JSON in another layout.
func (r *Reader) convertJSONLayout(c *content) {
	s := &r.scanner
	padded := len(s.peek(logformat.HeadSize))
	head := bytes.TrimPrefix(bytes.TrimLeft(s.unread()[:padded], "\x00"), byteOrderMark)
	if s.err != nil || !jsonlines.IsNeeded(head) {
		return
	}
	scanned := bytes.NewReader(bytes.Clone(s.unread()[padded-len(head):]))
	c.addLayer("JSON that is not one object to a line", jsonlines.NewReader(io.MultiReader(scanned, c.text)))
	s.reset(c, 0)
}

// detect finds the format of the file that has just been begun. It leaves the scanner after any padding.
func (r *Reader) detect(c *content) (logformat.Parser, error) {
	r.scanner.markBoundary(0)
	r.scanner.skipPadding()
	head := r.scanner.peek(logformat.HeadSize)
	if logformat.NeedsLongHead(head) {
		head = r.scanner.peek(logformat.LongHeadSize)
	}
	if r.scanner.err != nil {
		return nil, r.scanner.err
	}
	if err := refuseBinary(head); err != nil {
		return nil, err
	}
	wrapped, err := wrapper.Detect(head, &r.options.Options)
	if err != nil {
		return nil, err
	}
	if wrapped == nil {
		return logformat.Detect(head, &r.options.Options)
	}
	c.layers = append(c.layers, wrapped.Names...)
	return wrapped, nil
}

// joinsLines reports whether a parser's records may be several lines, because a container runtime has cut them.
func joinsLines(parser logformat.Parser) bool {
	wrapped, isWrapped := parser.(*wrapper.Parser)
	return isWrapped && wrapped.JoinsLines()
}

// Splittable reports whether a file can be cut into splits that are read in parallel.
func (r *Reader) Splittable(ctx context.Context, file File) (bool, error) {
	if file.Member != nil && file.Member.Stream != 0 {
		return false, nil // and opening it would mean decompressing all that is before it
	}
	c, err := r.begin(ctx, &Split{File: file}, readAhead)
	if err != nil {
		return false, err
	}
	defer c.close()
	startsWithPadding := countNULs(r.start) == len(r.start) // every split would have to cross it to find the format
	if !c.seekable() || startsWithPadding {
		return false, nil
	}
	parser, err := r.detect(c)
	if err != nil {
		return false, err
	}
	return parser.Info().Splittable, nil
}

// Read visits the lines of a split. If the error is an *Unreadable or
// store.ErrChanged, the fault is the file's, and its lines must not be used.
func (r *Reader) Read(ctx context.Context, split Split, visit func(*Line) error) (Reading, error) {
	likelyEnd := split.likelyEnd()
	if split.From > 0 {
		likelyEnd = readAhead // the start is read only to find the format
	}
	c, err := r.begin(ctx, &split, likelyEnd)
	if err != nil {
		return Reading{}, err
	}
	defer c.close()
	parser, err := r.detect(c)
	if err != nil {
		return Reading{}, err
	}
	reading := Reading{Layers: c.layers, Info: parser.Info()}
	if !c.seekable() && !r.scanner.ended && split.Size >= minBackgroundSize {
		defer r.decodeInBackground(c).close()
	}
	if split.From > 0 {
		if err := r.advance(c, parser, &split); err != nil {
			return reading, err
		}
	}
	var hasTail bool
	if r.Pipelined && split.Size-split.From >= minBackgroundSize {
		hasTail, err = r.visitLinesInPipeline(ctx, parser, &split, visit)
	} else {
		hasTail, err = r.visitLines(parser, &split, visit)
	}
	reading.Mapping = parser.Info().Mapping

	all := r.scanner.extent()
	reading.Body = all
	if r.scanner.inTail {
		reading.Body = r.scanner.complete
	}
	if hasTail {
		reading.Tail = Extent{From: reading.Body.To, To: all.To, Digest: all.Digest}
	}
	end := max(reading.Body.To, reading.Tail.To)
	head := r.start[:min(int64(len(r.start)), end)]
	reading.Head = Extent{To: int64(len(head)), Digest: xxh3.Hash(head)}
	return reading, err
}

// likelyEnd is the offset where reading the split will probably stop.
func (s *Split) likelyEnd() int64 {
	if s.To == 0 {
		return s.Size
	}
	return s.To + readAhead
}

// advance brings the scanner to the first record of a split, and starts its extent there.
func (r *Reader) advance(c *content, parser logformat.Parser, split *Split) error {
	s := &r.scanner
	switch {
	case !parser.Info().Splittable: // the parser needs the headers on the way
		r.skipRecords(parser, split.From, func(text []byte) {
			_ = parser.Parse(text, &r.record) // an earlier run has counted the outcome
		})
	case !c.seekable():
		s.skipTo(split.From)
	case joinsLines(parser) && split.Lines == UnknownLines:
		// The line at From may be a later part of a record, which then began at most longestRecord before.
		if err := r.seekLine(c, split, max(split.From-longestRecord, 0)); err != nil {
			return err
		}
		r.skipRecords(parser, split.From, func([]byte) {})
	default:
		if err := r.seekLine(c, split, split.From); err != nil {
			return err
		}
	}
	s.inTail = false // a tail that began earlier belongs to an earlier split
	s.beginExtent()
	return nil
}

// seekLine brings the scanner to the first line that begins at offset or later.
func (r *Reader) seekLine(c *content, split *Split, offset int64) error {
	// A line begins at offset only if the byte before it is a newline.
	before := max(offset-1, 0)
	if err := c.seek(before, split.likelyEnd()); err != nil {
		return err
	}
	r.scanner.reset(c, before)
	if offset > 0 {
		r.scanner.skipLine(cmp.Or(split.To, split.Size))
	}
	return nil
}

// skipRecords passes the records that begin before end, and gives those that have a text to use.
func (r *Reader) skipRecords(parser logformat.Parser, end int64, use func(text []byte)) {
	s := &r.scanner
	for s.offset() < end {
		record, found := s.next(parser, s.offset())
		if !found {
			return
		}
		if !record.tooLong && !isBlank(record.text) {
			use(record.text)
		}
	}
}

var tooLong = logformat.Reject{Reason: "the line is too long: over 1 MiB"}

// visitLines parses the records of a split. It reports whether the last of them is in the file's tail.
func (r *Reader) visitLines(parser logformat.Parser, split *Split, visit func(*Line) error) (hasTail bool, err error) {
	s := &r.scanner
	info := parser.Info()
	spansLines := !info.Splittable || joinsLines(parser) // a table's values may have line breaks
	var line Line
	number := split.Lines + 1 // stays 0 after UnknownLines
	for offset := s.complete.From; split.To == 0 || offset < split.To; offset = s.offset() {
		record, found := s.next(parser, offset)
		if s.err != nil || !found {
			break
		}
		// Copying a whole Line would have to wait for the last line's stores to reach the cache.
		line.Text = record.text
		line.Offset = offset
		line.Number = number
		line.InTail = s.inTail
		line.Record, line.Reject = nil, nil
		if split.Lines != UnknownLines {
			number++
			if spansLines {
				number += int64(bytes.Count(record.text, []byte{'\n'}))
			}
		}
		if record.tooLong {
			line.Reject = &tooLong
		} else if err := r.parse(parser, info.Verbatim, &line); err != nil {
			return false, fmt.Errorf("%s: %w", Place{split.URL, line.Number, offset}, err)
		}
		if err := visit(&line); err != nil {
			return false, err
		}
	}
	return line.InTail, s.err
}

// parse sets the line's Record or Reject. An error stops the run.
func (r *Reader) parse(parser logformat.Parser, verbatim bool, line *Line) error {
	if isBlank(line.Text) {
		return nil
	}
	err := parser.Parse(line.Text, &r.record)
	if err == nil {
		line.Record = &r.record
		if !verbatim || !bytesutil.Printable(line.Text) {
			r.cleaner.Record(&r.record)
		}
		return nil
	}
	if reject, isReject := errors.AsType[*logformat.Reject](err); isReject {
		line.Reject = reject
		return nil
	}
	if errors.Is(err, logformat.ErrSkip) {
		return nil
	}
	return err
}

func isBlank(text []byte) bool {
	return len(text) == 0 || text[0] <= ' ' && len(bytes.TrimSpace(text)) == 0
}
