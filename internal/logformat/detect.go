package logformat

import (
	"bytes"
	"errors"
	"iter"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// A lineParser is a Parser that is built on a recordBuilder.
type lineParser interface {
	Parser
	builder() *recordBuilder
}

const (
	// decidingLines is how many lines decide a file's format. Later lines change nothing,
	// so a file that grows keeps its format; and an odd first line does not decide alone.
	decidingLines = 5
	// maxTitles is how far down a header is looked for.
	maxTitles = 100
)

// NeedsLongHead reports whether the lines of a file are so long that Detect needs
// LongHeadSize bytes of it. Head is at least its first HeadSize bytes, or all of it.
func NeedsLongHead(head []byte) bool {
	if len(head) < HeadSize {
		return false
	}
	head = head[:HeadSize]
	return bytes.Count(head, []byte{NewlineOf(head)}) <= decidingLines
}

// Detect returns the parser for the file that begins with head. If no format
// fits, the parser's rejects say why. The only error is that of Options.Check.
func Detect(head []byte, o *Options) (Parser, error) {
	c, err := o.compiled()
	if err != nil {
		return nil, err
	}
	head = TrimHead(bytes.TrimLeft(head, "\x00"))
	newline := NewlineOf(head)
	newParser := c.chooseFormat(head, newline)

	parser := newParser()
	parser.builder().newline = newline
	dates := parseFirstLines(parser, head)
	info := parser.Info()
	if !info.Splittable { // it has read on past the header
		parser = newParser()
		parser.builder().newline = newline
	}
	info.Splittable = info.Splittable && newline == '\n'

	timeFormat := c.timeFormat
	if timeFormat.orders == 0 {
		timeFormat.orders = dates.orders()
	}
	parser.builder().setTimeFormat(timeFormat)
	parser.builder().rejectsAmbiguous = dates.mostlyEvident()
	return &detectedParser{parser, info}, nil
}

// A detectedParser describes its format by the head of its file, whatever lines it is given later.
type detectedParser struct {
	lineParser
	info Info
}

func (p *detectedParser) Info() Info { return p.info }

// TrimHead cuts head to the part that decides the format, so that a file has one format however much of it the caller has read.
func TrimHead(head []byte) []byte {
	size := HeadSize
	if NeedsLongHead(head) {
		size = LongHeadSize
	}
	if len(head) < size {
		return head
	}
	head = head[:size]
	return head[:bytes.LastIndexByte(head, NewlineOf(head))+1]
}

// NewlineOf returns the byte that ends the lines of a file. Excel for Mac ends them with CR alone.
func NewlineOf(head []byte) byte {
	if cr := bytes.IndexByte(head, '\r'); cr >= 0 && cr < len(head)-1 && bytes.IndexByte(head, '\n') < 0 {
		return '\r'
	}
	return '\n'
}

// chooseFormat returns a function that makes parsers for the file that begins with head.
func (c *config) chooseFormat(head []byte, newline byte) func() lineParser {
	if only := c.choice.onlyProducer(); only != nil {
		return c.formatOf(only).newParser
	}
	newW3C := func() lineParser { return newW3CParser(c) }

	unknown := newUnknownParser(c, newline)
	votes := map[*producer]int{}
	var leader *producer
	var titles [][]byte
	for line, rest := range Records(head, unknown.End) {
		if p := unknown.producerOf(line); p != nil {
			votes[p]++
			if votes[p] > votes[leader] {
				leader = p
			}
			if votes[p] == decidingLines {
				break
			}
		}
		// A header counts only above every line that is known by itself.
		if leader != nil || isJSON(line) {
			continue
		}
		if c.choice.w3c && bytesutil.HasPrefix(line, fieldsDirective) {
			return newW3C
		}
		if c.choice.tables && len(titles) < maxTitles && !isEmptyRow(line) {
			if t, found := c.tableAt(line, rest, newline); found {
				t.titles = c.countTitles(t, titles)
				return func() lineParser { return t.newParser() }
			}
			titles = append(titles, line)
		}
	}
	if leader != nil {
		return c.formatOf(leader).newParser
	}
	if askedForW3C := c.choice.w3c && len(c.choice.fixed) == 0; askedForW3C {
		return newW3C // which says that #Fields: is missing
	}
	unknown.advise(head, titles)
	return func() lineParser { return unknown }
}

// newParser returns a parser for the lines of a producer with a syntax, or else for its JSON.
func (f *format) newParser() lineParser {
	if f.producer.syntax != nil {
		return f.producer.syntax(f)
	}
	return newJSONLineParser(f)
}

// parses reports whether line is a record to p. It also is one if only the order of its date is unknown, or if that date is too late.
func parses(p Parser, line []byte) bool { return tryLine(p, line) == nil }

// isRejected reports whether line is neither a record to p, in the sense of parses, nor a line that it skips.
func isRejected(p Parser, line []byte) bool {
	err := tryLine(p, line)
	return err != nil && !errors.Is(err, ErrSkip)
}

func tryLine(p Parser, line []byte) error {
	err := p.Parse(line, new(model.Record))
	if reject, ok := errors.AsType[*Reject](err); ok && reject.Reason == reasonFuture || model.IsRefusal(err) {
		return nil
	}
	return err
}

// dateEvidence is what the head of a file shows of its dates.
type dateEvidence struct {
	evident  int        // how many lines have a time whose form shows the order of its parts
	numeric  int        // how many have a date like 05/03/2024
	possible dateOrders // the orders that fit all of the latter
}

// orders returns the orders that the file's dates may be in, or none if that is not known.
func (e dateEvidence) orders() dateOrders {
	if e.possible == anyOrder {
		return 0
	}
	return e.possible
}

func (e dateEvidence) mostlyEvident() bool { return e.evident > 0 && e.evident >= e.numeric }

// parseFirstLines has p read the first records, so that it can describe them. If a date among them is
// all numbers with the year last, it reads all of head: one 13/03/2024 shows what 05/03/2024 is.
func parseFirstLines(p lineParser, head []byte) dateEvidence {
	evidence := dateEvidence{possible: anyOrder}
	var r model.Record
	for line := range Records(head, p.End) {
		if err := p.Parse(line, &r); err != nil && !model.IsRefusal(err) {
			continue
		}
		if orders := p.builder().times.possibleOrders; orders != 0 {
			evidence.numeric++
			evidence.possible &= orders
		} else {
			evidence.evident++
		}
		if evidence.evident >= decidingLines && evidence.numeric == 0 {
			break
		}
	}
	return evidence
}

// Records yields each record of head that is not blank, as Parse takes it, with the text that follows it.
func Records(head []byte, end func([]byte, bool) int) iter.Seq2[[]byte, []byte] {
	return func(yield func(line, rest []byte) bool) {
		for rest := head; len(rest) > 0; {
			size := end(rest, true)
			if size < 0 {
				size = len(rest)
			}
			line := bytes.TrimRight(bytes.TrimLeft(rest[:size], "\x00"), "\r\x00")
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
			rest = rest[min(size+1, len(rest)):]
			if len(bytes.TrimSpace(line)) > 0 && !yield(line, rest) {
				return
			}
		}
	}
}
