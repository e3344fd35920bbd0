package logformat

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/model"
)

// maxDepth is how deep JSON may nest.
const maxDepth = 64

const (
	faultJSON  = "the line is not one whole JSON object"
	faultDepth = "the JSON is nested more than 64 deep"
)

// A cursor walks one line of JSON, once, and checks it on the way. After a
// fault it stands at the end, so callers look for the fault only when done.
type cursor struct {
	data  []byte
	pos   int
	depth int
	fault string
	at    int // of the fault
}

func (c *cursor) fail(fault string) {
	if c.fault == "" {
		c.fault, c.at = fault, c.pos
	}
	c.pos = len(c.data)
}

// peek returns the next byte that is not a space, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; b > ' ' || b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

// enter steps into the object or array that opens with bracket, and reports whether it has a member.
func (c *cursor) enter(bracket byte) bool {
	switch {
	case c.peek() != bracket:
		c.fail(faultJSON)
		return false
	case c.depth == maxDepth:
		c.fail(faultDepth)
		return false
	}
	c.pos++
	if c.peek() == bracket+2 { // in ASCII, its closing bracket
		c.pos++
		return false
	}
	c.depth++
	return true
}

// more steps over a comma and reports true, or out of what opened with bracket.
func (c *cursor) more(bracket byte) bool {
	switch c.peek() {
	case ',':
		c.pos++
		return true
	case bracket + 2:
		c.pos++
		c.depth--
	default:
		c.fail(faultJSON)
	}
	return false
}

// key reads a member's name and its colon.
func (c *cursor) key() []byte {
	if c.peek() == '"' {
		if name, _ := c.quoted(); c.peek() == ':' {
			c.pos++
			return name
		}
	}
	c.fail(faultJSON)
	return nil
}

// quoted reads the string at the cursor, and leaves its escapes in it.
func (c *cursor) quoted() (text []byte, escaped bool) {
	data, start := c.data, c.pos+1
	for i := start; i < len(data); {
		// Most strings are too short for a call of IndexByte to pay.
		if i+8 <= len(data) {
			at := model.FirstOf(data[i:], '"', '\\')
			if i += at; at == 8 {
				continue
			}
		}
		switch data[i] {
		case '"':
			c.pos = i + 1
			return data[start:i], escaped
		case '\\':
			escaped = true
			i++
		}
		i++
	}
	c.fail(faultJSON)
	return nil, false
}

// value reads any value: a string less its quotes, null as nil, anything else as it is written.
func (c *cursor) value() (text []byte, escaped bool) {
	first := c.peek()
	start := c.pos
	switch first {
	case '"':
		return c.quoted()
	case '{', '[':
		for ok := c.enter(first); ok; ok = c.more(first) {
			if first == '{' {
				c.key()
			}
			c.value()
		}
		return c.data[start:c.pos], false
	}
	end, numeric := start, true
	for ; end < len(c.data); end++ {
		if b := c.data[end]; isDigit(b) || b == '.' || b == '-' || b == '+' || b|0x20 == 'e' {
			continue
		} else if !isLetter(b) {
			break
		}
		numeric = false
	}
	switch text = c.data[start:end]; {
	case numeric && (isDigit(first) || first == '-'), string(text) == "true", string(text) == "false":
	case string(text) == "null", string(text) == "NaN", hasSuffix(text, "Infinity"): // the last two are Python's
		text = nil
	default:
		c.fail(faultJSON)
		return nil, false
	}
	c.pos = end
	return text, false
}

// JSONMembers calls visit for each top-level member of a JSON object. A string
// comes without its quotes and with its escapes, null as nil, and any other value
// as it is written. The result says whether line is one whole object.
func JSONMembers(line []byte, visit func(key, value []byte, isString bool)) (whole bool) {
	c := cursor{data: line}
	for more := c.enter('{'); more; more = c.more('{') {
		key := c.key()
		isString := c.peek() == '"'
		value, _ := c.value()
		if c.fault == "" {
			visit(key, value, isString)
		}
	}
	c.peek()
	return c.fault == "" && c.pos == len(line)
}

func (w *row) unescape(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	start := len(w.buf)
	w.buf = AppendUnescaped(w.buf, text)
	return w.buf[start:]
}

// The letters of JSON's short escapes, and the bytes that they stand for.
const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

// AppendUnescaped appends the decoded content of a JSON string. An escape that
// JSON does not have, such as the \x22 of nginx and Apache, stays as it is logged.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		slash := bytes.IndexByte(text, '\\')
		if slash < 0 || slash == len(text)-1 {
			return append(dst, text...)
		}
		dst = append(dst, text[:slash]...)
		r, size := decodeEscape(text[slash:])
		if size == 0 {
			size = len(`\x`)
			dst = append(dst, text[slash:slash+size]...)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
		text = text[slash+size:]
	}
}

// decodeEscape decodes the escape that text begins with. The size is 0 if JSON has no such escape.
func decodeEscape(text []byte) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	for i := range len(escapeLetters) {
		if text[1] == escapeLetters[i] {
			return rune(escapedBytes[i]), 2
		}
	}
	r, ok := unicodeEscape(text)
	if !ok {
		return 0, 0
	}
	size = len(`\u0000`)
	low, _ := unicodeEscape(text[size:])
	if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
		return pair, 2 * size
	}
	return r, size
}

func unicodeEscape(text []byte) (rune, bool) {
	if len(text) < len(`\u0000`) || !hasPrefix(text, `\u`) {
		return 0, false
	}
	code, err := strconv.ParseUint(view(text[2:6]), 16, 16)
	return rune(code), err == nil
}
