// Package jsonlines turns JSON in other layouts into one object on each line: an array, also
// inside an envelope, objects that are spread over lines, and objects with nothing between them.
package jsonlines

import (
	"bufio"
	"bytes"
	"io"

	"github.com/clickmill/clickmill/internal/logformat"
)

const space = " \t\r\n"

// IsNeeded reports whether the file that begins with head has JSON objects that are not one to a line.
func IsNeeded(head []byte) bool {
	first := bytes.TrimLeft(head, "["+space)
	if len(first) == 0 || first[0] != '{' {
		return false
	}
	// The first object decides, unless later ones are joined, as Firehose
	// leaves them. Looking for that spares most files a walk over the whole head.
	mayJoinLater := bytes.Contains(first, []byte("}{"))
	var c converter
	var out []byte
	for rest := first; len(rest) > 0 && !c.joined && (c.objects < 2 || mayJoinLater); {
		var used int
		out, used = c.step(out[:0], rest)
		rest = rest[used:]
		if c.objects == 1 && c.spread {
			return true
		}
	}
	return c.joined || envelopeKey(head) != ""
}

// A converter holds where in the JSON the last piece of input ended.
type converter struct {
	depth    int
	arrays   uint64 // bit n is set if the value that is open n levels further out is an array
	last     byte   // the last byte outside strings that is no space
	inString bool
	inEscape bool
	inIndent bool // after a line break in an object
	inStray  bool // in text between objects that is no JSON punctuation

	afterObject bool // an object has ended on this line
	objects     int  // how many have begun
	spread      bool // a key or a string has followed a line break
	joined      bool // an object has begun on the line where another ended
}

// convert appends the converted input to out.
func (c *converter) convert(out, in []byte) []byte {
	for len(in) > 0 {
		var used int
		out, used = c.step(out, in)
		in = in[used:]
	}
	return out
}

// step converts the start of the input, and returns how much of it that was.
func (c *converter) step(out, in []byte) (_ []byte, used int) {
	switch {
	case c.inString:
		return c.copyString(out, in)
	case c.depth > 0:
		return c.copyObject(out, in)
	default:
		return c.betweenObjects(out, in[0]), 1
	}
}

// betweenObjects drops the brackets and commas of arrays. Other text gets a line of its own, to be rejected there.
func (c *converter) betweenObjects(out []byte, b byte) []byte {
	isLineBreak := b == '\n' || b == '\r'
	if c.inStray && (isLineBreak || b == '{') {
		c.inStray = false
		out = append(out, '\n')
	}
	switch {
	case isLineBreak:
		c.afterObject = false
	case b == '{':
		c.joined = c.joined || c.afterObject
		c.depth = 1
		c.arrays = 0
		c.last = b
		c.objects++
		out = append(out, b)
	case c.inStray || !isFiller(b):
		c.inStray = true
		out = append(out, b)
	}
	return out
}

func isFiller(b byte) bool {
	const recordSeparator = 0x1E // of RFC 7464's JSON text sequences
	return b == '[' || b == ']' || b == ',' || b == ' ' || b == '\t' || b == 0 || b == recordSeparator
}

// copyString copies up to the end of the string, or of the input.
func (c *converter) copyString(out, in []byte) (_ []byte, used int) {
	for i, b := range in {
		switch {
		case b == '\n': // no string holds one, so the object was cut off here
			return c.endRecord(append(out, in[:i]...)), i
		case c.inEscape:
			c.inEscape = false
		case b == '\\':
			c.inEscape = true
		case b == '"':
			c.inString = false
			return append(out, in[:i+1]...), i + 1
		}
	}
	return append(out, in...), len(in)
}

// copyObject copies up to the next string, or the end of the object or the input. It leaves out line breaks and indents.
func (c *converter) copyObject(out, in []byte) (_ []byte, used int) {
	for i, b := range in {
		switch b {
		case '\n', '\r':
			c.inIndent = true
			continue
		case ' ', '\t':
			if !c.inIndent {
				out = append(out, b)
			}
			continue
		case '{', '[':
			if b == '{' && !c.expectsValue() { // the object was cut off, and this is the next
				return c.endRecord(out), i
			}
			c.depth++
			c.arrays <<= 1
			if b == '[' {
				c.arrays |= 1
			}
		case '}', ']':
			c.depth--
			c.arrays >>= 1
		}
		out = append(out, b)
		c.last = b
		c.spread = c.spread || c.inIndent && b == '"'
		c.inIndent = false
		if b == '"' {
			c.inString = true
			return out, i + 1
		}
		if c.depth == 0 {
			out = c.endRecord(out)
			c.afterObject = true
			return out, i + 1
		}
	}
	return out, len(in)
}

func (c *converter) expectsValue() bool {
	inArray := c.arrays&1 == 1
	return c.last == ':' || inArray && (c.last == '[' || c.last == ',')
}

func (c *converter) endRecord(out []byte) []byte {
	*c = converter{objects: c.objects, spread: c.spread, joined: c.joined}
	return append(out, '\n')
}

type reader struct {
	in        *bufio.Reader
	err       error
	convert   func(out, in []byte) []byte // chosen by the head of the input
	converted bytes.Buffer
}

// NewReader returns the objects of in, each on a line. Its memory does not depend on their size.
// When objects are added to in, even inside an array, the result grows only at its end.
func NewReader(in io.Reader) io.Reader {
	return &reader{in: bufio.NewReaderSize(in, logformat.HeadSize)}
}

func (r *reader) Read(p []byte) (int, error) {
	for r.converted.Len() == 0 {
		if r.err != nil {
			return 0, r.err
		}
		var raw []byte
		raw, r.err = r.in.Peek(logformat.HeadSize)
		if r.convert == nil {
			r.convert = conversionFor(raw)
		}
		r.converted.Reset()
		r.converted.Grow(2 * len(raw))
		r.converted.Write(r.convert(r.converted.AvailableBuffer(), raw))
		_, _ = r.in.Discard(len(raw)) // they are buffered
	}
	return r.converted.Read(p)
}

func conversionFor(head []byte) func(out, in []byte) []byte {
	if key := envelopeKey(head); key != "" {
		return (&unwrapper{key: []byte(`"` + key + `"`)}).convert
	}
	return new(converter).convert
}
