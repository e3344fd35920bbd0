package logformat

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// maxDepth is how deep JSON may nest.
const maxDepth = 64

const (
	reasonNotJSON = "the line is not one whole JSON object"
	reasonDepth   = "the JSON is nested more than 64 deep"
)

// A jsonCursor walks one line of JSON, once, and checks it on the way. After a
// problem it stands at the end, so callers need to look for one only when they are done.
type jsonCursor struct {
	data  []byte
	pos   int
	depth int
	// irregular is set once the cursor has passed something that compact, valid JSON might not have.
	irregular bool

	problem   string
	problemAt int
}

func (c *jsonCursor) fail(problem string) {
	if c.problem == "" {
		c.problem, c.problemAt = problem, c.pos
	}
	c.pos = len(c.data)
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (c *jsonCursor) peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; b > ' ' || b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
		c.irregular = true
	}
	return 0
}

// closing returns } for {, and ] for [.
func closing(bracket byte) byte { return bracket + 2 }

// enter steps into the object or array that opens with bracket, and reports whether it has a member.
func (c *jsonCursor) enter(bracket byte) bool {
	switch {
	case c.peek() != bracket:
		c.fail(reasonNotJSON)
		return false
	case c.depth == maxDepth:
		c.fail(reasonDepth)
		return false
	}
	c.pos++
	if c.peek() == closing(bracket) {
		c.pos++
		return false
	}
	c.depth++
	return true
}

// more steps over a comma and reports true, or steps out of what opened with bracket.
func (c *jsonCursor) more(bracket byte) bool {
	switch c.peek() {
	case ',':
		c.pos++
		return true
	case closing(bracket):
		c.pos++
		c.depth--
	default:
		c.fail(reasonNotJSON)
	}
	return false
}

// key reads a member's name and its colon.
func (c *jsonCursor) key() []byte {
	if c.peek() != '"' {
		c.fail(reasonNotJSON)
		return nil
	}
	name, _ := c.quoted()
	if c.peek() != ':' {
		c.fail(reasonNotJSON)
		return nil
	}
	c.pos++
	return name
}

// quoted reads the string at the cursor, and leaves its escapes in it.
func (c *jsonCursor) quoted() (text []byte, escaped bool) {
	data, start := c.data, c.pos+1
	for i := start; i < len(data); {
		// Most strings are too short for a call of IndexByte to pay.
		if i+8 <= len(data) {
			distance := bytesutil.FirstOf(data[i:], '"', '\\')
			i += distance
			if distance == 8 {
				continue
			}
		}
		switch data[i] {
		case '"':
			c.pos = i + 1
			return data[start:i], escaped
		case '\\':
			escaped = true
			c.irregular = true
			i++
		}
		i++
	}
	c.fail(reasonNotJSON)
	return nil, false
}

// value reads any value. A string comes without its quotes, null as nil, and anything else as it is written.
func (c *jsonCursor) value() (text []byte, escaped bool) {
	first := c.peek()
	switch first {
	case '"':
		return c.quoted()
	case '{', '[':
		start := c.pos
		for more := c.enter(first); more; more = c.more(first) {
			if first == '{' {
				c.key()
			}
			c.value()
		}
		return c.data[start:c.pos], false
	default:
		return c.literal(), false
	}
}

// literal reads a number, true, false or null.
func (c *jsonCursor) literal() []byte {
	start, end := c.pos, c.pos
	for end < len(c.data) && bytesutil.IsDigit(c.data[end]) {
		end++
	}
	digits := end - start
	for end < len(c.data) && isLiteralByte(c.data[end]) {
		end++
	}
	text := c.data[start:end]
	switch {
	case digits == len(text) && digits > 0 && text[0] != '0': // by far the commonest
	case string(text) == "null":
		text = nil
	case string(text) == "true", string(text) == "false", isJSONNumber(text):
	case isNullLiteral(text):
		text = nil
		c.irregular = true
	case (digits > 0 || bytesutil.HasPrefix(text, "-")) && len(bytes.Trim(text, "0123456789.+-eE")) == 0: // as nginx's status 000
		c.irregular = true
	default:
		c.fail(reasonNotJSON)
		return nil
	}
	c.pos = end
	return text
}

func isLiteralByte(c byte) bool {
	return bytesutil.IsDigit(c) || bytesutil.IsLetter(c) || c == '.' || c == '-' || c == '+'
}

// isNullLiteral is also true of what Python writes for a number that is none.
func isNullLiteral(text []byte) bool {
	return string(text) == "null" || string(text) == "NaN" || bytesutil.HasSuffix(text, "Infinity")
}

// isJSONObject reports whether text is one whole object.
func isJSONObject(text []byte) bool {
	return bytesutil.HasPrefix(text, "{") && JSONMembers(text, func(_, _ []byte, _ bool) {})
}

// JSONMembers calls visit for each top-level member of a JSON object. A string
// comes without its quotes and with its escapes, null as nil, and any other value
// as it is written. The result says whether line is one whole object.
func JSONMembers(line []byte, visit func(key, value []byte, isString bool)) (whole bool) {
	c := jsonCursor{data: line}
	for more := c.enter('{'); more; more = c.more('{') {
		key := c.key()
		isString := c.peek() == '"'
		value, _ := c.value()
		if c.problem == "" {
			visit(key, value, isString)
		}
	}
	c.peek()
	return c.problem == "" && c.pos == len(line)
}

// unescape decodes the content of a JSON string.
func (b *recordBuilder) unescape(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	start := len(b.buf)
	b.buf = AppendUnescaped(b.buf, text)
	return b.buf[start:]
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
	if len(text) < len(`\u0000`) || !bytesutil.HasPrefix(text, `\u`) {
		return 0, false
	}
	code, err := strconv.ParseUint(unsafeString(text[2:6]), 16, 16)
	return rune(code), err == nil
}
