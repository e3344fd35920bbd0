package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
)

// A Split is the records of a file that begin at From or later, and before To
// unless that is zero. Only a file that is Splittable may have a To.
type Split struct {
	File
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
	// Lines is the number of lines before From, or UnknownLines.
	Lines int64 `json:"lines,omitempty"`

	loaded []byte // all of a small file
}

// UnknownLines is the Lines of a split that follows another of the same run.
const UnknownLines = -1

// A Line is one record of a log, and what became of it. It holds during the call that is given it.
type Line struct {
	Text   []byte
	Offset int64
	Number int64 // in the file, from 1; 0 if not known
	InTail bool  // the file ends before it does
	// One of these is set, or for a line that is skipped, neither.
	Record *model.Record
	Reject *logformat.Reject
}

// A Reading describes a split that has been read.
type Reading struct {
	Info    logformat.Info
	Mapping [][2]string // Info's, with the keys that only later lines had
	Head    Extent      // the file's first bytes, to look it up by
	Body    Extent      // the lines that have ended
	Tail    Extent      // zero if there is none; its digest goes on from the Body's
}

// A Reader reads files, one at a time, reusing its buffers.
type Reader struct {
	open     Opener
	options  *Options
	memory   int
	decoders decoders
	scanner  scanner
	start    []byte // the first headSize bytes of the file
	cleaner  model.Cleaner
	record   model.Record
}

// NewReader returns a Reader. Memory is what a decompressor may take.
func NewReader(open Opener, o *Options, memory int) *Reader {
	return &Reader{open: open, options: o, memory: memory}
}

// headSize is how much of a file's start it is looked up by. Headers that many files share are shorter.
const headSize = 4 << 10

// begin has the scanner read a file from its start, expecting to stop at pause.
func (r *Reader) begin(ctx context.Context, split *Split, pause int64) (*content, error) {
	file := &stored{ctx: ctx, open: r.open, file: split.File, pause: pause}
	if split.loaded != nil {
		file.body = io.NopCloser(bytes.NewReader(split.loaded))
	}
	c, err := r.decoders.open(file, r.options, r.memory)
	if err != nil {
		return nil, err
	}
	r.scanner.reset(c, 0)
	r.start = append(r.start[:0], r.scanner.peek(headSize)...)
	return c, nil
}

// detect leaves the scanner after the padding that the file begins with.
func (r *Reader) detect() (logformat.Parser, error) {
	r.scanner.setMark(0)
	r.scanner.skipPadding()
	head := r.scanner.peek(logformat.HeadSize)
	if r.scanner.err != nil {
		return nil, r.scanner.err
	}
	return logformat.Detect(head, &r.options.Options)
}

// Splittable reports whether a file's splits can be read side by side.
func (r *Reader) Splittable(ctx context.Context, file File) (bool, error) {
	c, err := r.begin(ctx, &Split{File: file}, 2*scanSize)
	if err != nil {
		return false, err
	}
	defer c.close()
	if !c.seekable() || countNULs(r.start) == len(r.start) { // each split would have to cross the padding
		return false, nil
	}
	parser, err := r.detect()
	return err == nil && parser.Info().Splittable, err
}

// Read visits the lines of a split. If the error is an *Unreadable or
// store.ErrChanged, the fault is the file's, and its lines must not be used.
func (r *Reader) Read(ctx context.Context, split Split, visit func(*Line) error) (reading Reading, err error) {
	pause := int64(0)
	if split.From > 0 {
		pause = 2 * scanSize
	} else if split.To > 0 {
		pause = split.To + 2*scanSize
	}
	c, err := r.begin(ctx, &split, pause)
	if err != nil {
		return reading, err
	}
	defer c.close()
	parser, err := r.detect()
	if err != nil {
		return reading, err
	}
	s := &r.scanner
	reading.Info = parser.Info()
	if split.From > 0 {
		r.advance(c, parser, &split)
	}
	hasTail, err := r.visitLines(parser, &split, visit)
	reading.Mapping = parser.Info().Mapping
	if reading.Body = s.extent(); s.inTail {
		if hasTail {
			reading.Tail = Extent{s.mark.To, reading.Body.To, reading.Body.Digest}
		}
		reading.Body = s.mark
	}
	head := r.start[:min(int64(len(r.start)), max(reading.Body.To, reading.Tail.To))]
	reading.Head = Extent{To: int64(len(head)), Digest: xxh3.Hash(head)}
	return reading, err
}

// advance brings the scanner to the first record of a split.
func (r *Reader) advance(c *content, parser logformat.Parser, split *Split) {
	s := &r.scanner
	switch splittable := parser.Info().Splittable; {
	case splittable && c.seekable():
		c.stored.close()
		c.stored.offset, c.stored.pause, c.text = split.From-1, 0, c.stored
		limit := split.Size
		if split.To > 0 {
			limit, c.stored.pause = split.To, split.To+2*scanSize
		}
		s.reset(c, split.From-1)
		s.skipLine(limit)
	case splittable:
		s.skipTo(split.From)
	default: // the parser needs the headers on the way
		for offset := int64(0); offset < split.From; offset = s.offset() {
			record, found := s.next(parser, offset)
			if !found {
				break
			}
			if !record.tooLong && !isBlank(record.text) {
				_ = parser.Parse(record.text, &r.record) // an earlier run has dealt with the outcome
			}
		}
	}
	s.beginExtent()
}

var tooLong = logformat.Reject{Reason: "the line is too long: over 1 MiB"}

func (r *Reader) visitLines(parser logformat.Parser, split *Split, visit func(*Line) error) (hasTail bool, err error) {
	s, info := &r.scanner, parser.Info()
	line, number := Line{}, split.Lines+1
	for offset := s.mark.From; split.To == 0 || offset < split.To; offset = s.offset() {
		record, found := s.next(parser, offset)
		if s.err != nil || !found {
			return hasTail, s.err
		}
		line.Text, line.Offset, line.Number, line.InTail, line.Record, line.Reject = record.text, offset, number, s.inTail, nil, nil
		if hasTail = s.inTail; split.Lines != UnknownLines {
			if number++; !info.Splittable {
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
	return hasTail, s.err
}

func (r *Reader) parse(parser logformat.Parser, verbatim bool, line *Line) error {
	if isBlank(line.Text) {
		return nil
	}
	err := parser.Parse(line.Text, &r.record)
	if err == nil {
		if line.Record = &r.record; !verbatim || !model.Printable(line.Text) {
			r.cleaner.Record(&r.record)
		}
		return nil
	}
	var isReject bool
	if line.Reject, isReject = errors.AsType[*logformat.Reject](err); isReject || errors.Is(err, logformat.ErrSkip) {
		return nil
	}
	return err
}

func isBlank(text []byte) bool {
	return len(text) == 0 || text[0] <= ' ' && len(bytes.TrimSpace(text)) == 0
}

const (
	smallFile  = 256 << 10
	filesAhead = 24
)

// Ahead yields the splits, loading the small files among the next few
// meanwhile: on S3, waiting for each in turn would take most of the time.
func (r *Reader) Ahead(ctx context.Context, splits []Split) iter.Seq[Split] {
	return func(yield func(Split) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var queue []chan Split
		defer func() {
			cancel()
			for _, loading := range queue {
				<-loading
			}
		}()
		for rest := splits; len(rest)+len(queue) > 0; {
			for ; len(rest) > 0 && len(queue) < filesAhead; rest = rest[1:] {
				loading, split := make(chan Split, 1), rest[0]
				queue = append(queue, loading)
				go func() { loading <- r.load(ctx, split) }()
			}
			next := <-queue[0]
			if queue = queue[1:]; !yield(next) {
				return
			}
		}
	}
}

// load leaves a failure for Read to meet again.
func (r *Reader) load(ctx context.Context, split Split) Split {
	if split.Size <= smallFile {
		file, data := &stored{ctx: ctx, open: r.open, file: split.File}, make([]byte, split.Size)
		defer file.close()
		if _, err := io.ReadFull(file, data); err == nil {
			split.loaded = data
		}
	}
	return split
}
