package logformat

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// A template is a compiled log format: fields, with fixed text between them.
type template struct {
	prefix string // the text before the first field
	fields []templateField
	json   bool // the fields hold JSON's escapes
}

// A templateField is one field of a template, and the fixed text that follows it.
type templateField struct {
	name      string
	delimiter string
	end       fieldEnd
	// skipped is how many delimiters are part of the field. For endsBeforeLastWords,
	// it is how many spaces the rest of the line has.
	skipped int
	missing string // the reason for rejecting a line that lacks the field
}

// A fieldEnd says how to find the end of a field.
type fieldEnd uint8

const (
	endsAtDelimiter     fieldEnd = iota
	endsAfterList                // at the delimiter, but "a, b", "a; b" and "a : b" are one field
	endsBeforeTime               // at the delimiter that a time follows: a user's name may hold anything
	endsAtQuote                  // at an unescaped quote
	endsAtLastQuote              // the same, but the field is an agent, and may hold unescaped quotes
	endsAfterProtocol            // an unquoted request line
	endsBeforeProtocol           // an unquoted path that may hold spaces, followed by the protocol
	endsBeforeLastWords          // unquoted text that takes all the spaces which later fields don't need
	endsAtPath                   // a host that is joined to a path
	endsAtOnce                   // joined to the next field, and neither is needed
	endsAtSpace                  // the last field; what follows it is ignored
	endsWithLine                 // the last field, which may hold spaces
)

func (t *template) names() []string {
	names := make([]string, len(t.fields))
	for i, f := range t.fields {
		names[i] = f.name
	}
	return names
}

// withMoreFields makes the last field end at a space, for lines that may go on after it.
func (t *template) withMoreFields() *template {
	t.fields[len(t.fields)-1].end = endsAtSpace
	return t
}

// scan splits line, from pos on, into the template's fields. It returns where it
// stopped and, if the line does not match, the reason.
func (t *template) scan(line []byte, pos int, fields [][]byte) (end int, reason string) {
	if t.prefix != "" {
		if !bytesutil.HasPrefix(line[pos:], t.prefix) {
			return pos, "the line does not begin as the format does"
		}
		pos += len(t.prefix)
	}
	fields = fields[:len(t.fields)]
	for i := range t.fields {
		f := &t.fields[i]
		rest := line[pos:]
		// Nearly every field ends at the first byte that could end it.
		size, delimiterSize := -1, len(f.delimiter)
		if delimiterSize > 0 {
			size = bytes.IndexByte(rest, f.delimiter[0])
		}
		if size <= 0 || !f.surelyEndsAt(rest, size) {
			size, delimiterSize = f.findEnd(rest)
			if size < 0 {
				return pos, f.missing
			}
		}
		fields[i] = rest[:size]
		pos += size + delimiterSize
	}
	return pos, ""
}

// surelyEndsAt reports whether the field ends at rest[n], which is the first byte of its delimiter.
// If not, findEnd decides.
func (f *templateField) surelyEndsAt(rest []byte, n int) bool {
	next := n + len(f.delimiter)
	if next > len(rest) {
		return false
	}
	for i := 1; i < len(f.delimiter); i++ {
		if rest[n+i] != f.delimiter[i] {
			return false
		}
	}
	switch f.end {
	case endsAtDelimiter:
		return f.skipped == 0
	case endsAfterList:
		return !continuesList(rest, n)
	case endsBeforeTime:
		return startsWithDay(rest[next:])
	case endsAtQuote:
		return rest[n-1] != '\\'
	case endsAtLastQuote:
		return rest[n-1] != '\\' && next == len(rest)
	default:
		return false
	}
}

// findEnd returns the length of the field that rest begins with, or -1, and the length of its delimiter.
func (f *templateField) findEnd(rest []byte) (size, delimiterSize int) {
	switch f.end {
	case endsAtQuote:
		return f.closingQuote(rest)
	case endsAtLastQuote:
		return f.lastClosingQuote(rest)
	case endsAtPath:
		return bytes.IndexByte(rest, '/'), 0
	case endsAtOnce:
		return 0, 0
	case endsWithLine:
		return len(rest), 0
	case endsAtSpace:
		return f.wordSize(rest), 0
	case endsAfterProtocol, endsBeforeProtocol:
		protocol := bytes.Index(rest, []byte(" HTTP/"))
		if protocol < 0 {
			break
		}
		if f.end == endsBeforeProtocol {
			return protocol, len(" ")
		}
		if n := bytes.Index(rest[protocol+1:], []byte(f.delimiter)); n >= 0 {
			return protocol + 1 + n, len(f.delimiter)
		}
	case endsBeforeLastWords:
		size = len(rest)
		for i := 0; i <= f.skipped && size >= 0; i++ {
			size = bytes.LastIndexByte(rest[:size], ' ')
		}
		return size, len(" ")
	}
	return f.index(rest, f.delimiter), len(f.delimiter)
}

// wordSize returns the length of the word or list that rest begins with, or -1 if it is empty.
func (f *templateField) wordSize(rest []byte) int {
	size := bytes.IndexByte(rest, ' ')
	if size >= 0 && (f.skipped > 0 || continuesList(rest, size)) {
		size = f.index(rest, " ")
	}
	if size < 0 {
		size = len(rest)
	}
	if size == 0 {
		return -1
	}
	return size
}

// index returns the position of the first delimiter that is not a part of the field, or -1.
func (f *templateField) index(rest []byte, delimiter string) int {
	fallback := -1
	toSkip := f.skipped
	for n := 0; ; n++ {
		distance := bytes.Index(rest[n:], []byte(delimiter))
		if distance < 0 {
			return fallback
		}
		n += distance
		switch {
		case toSkip > 0:
			toSkip--
		case (f.end == endsAfterList || f.end == endsAtSpace) && continuesList(rest, n):
		case f.end == endsBeforeTime && !startsWithDay(rest[n+len(delimiter):]):
			if fallback < 0 {
				fallback = n // if no time follows at all, the reject should blame the time
			}
		default:
			return n
		}
	}
}

// continuesList reports whether text[n] is a space between two items of a list.
func continuesList(text []byte, n int) bool {
	if n == 0 || text[n] != ' ' {
		return false
	}
	return text[n-1] == ',' || text[n-1] == ';' || bytesutil.HasPrefix(text[n:], " : ") || bytesutil.HasSuffix(text[:n], " :")
}

// startsWithDay reports whether text begins like 05/Mar/2024.
func startsWithDay(text []byte) bool { return len(text) > 6 && text[2] == '/' && text[6] == '/' }

// nextQuote returns the position of the first unescaped quote at or after from, or -1.
func nextQuote(text []byte, from int) int {
	for {
		distance := bytes.IndexByte(text[from:], '"')
		if distance < 0 {
			return -1
		}
		quote := from + distance
		backslashes := 0
		for quote-backslashes > from && text[quote-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// delimiterSize returns the length of the field's delimiter if text, which begins with a quote, begins with it. Else it is 0.
func (f *templateField) delimiterSize(text []byte) int {
	if bytesutil.HasPrefix(text, f.delimiter) {
		return len(f.delimiter)
	}
	// A log_format that is split over several lines often lacks the space after a quote.
	if len(f.delimiter) < 2 || f.delimiter[1] != ' ' || len(text) < 2 {
		return 0
	}
	afterSpace := f.delimiter[2:]
	if bytesutil.HasPrefix(text[1:], afterSpace) && (afterSpace != "" || bytesutil.IsDigit(text[1]) || text[1] == '-') {
		return len(f.delimiter) - 1
	}
	return 0
}

func (f *templateField) closingQuote(rest []byte) (size, delimiterSize int) {
	for quote := nextQuote(rest, 0); quote >= 0; quote = nextQuote(rest, quote+1) {
		if n := f.delimiterSize(rest[quote:]); n > 0 {
			return quote, n
		}
	}
	return -1, 0
}

// lastClosingQuote finds the end of an agent, whose quotes some servers don't
// escape. After the quote that closes it, the line's quotes come in pairs.
func (f *templateField) lastClosingQuote(rest []byte) (size, delimiterSize int) {
	quotesLeft := countUnescapedQuotes(rest)
	for quote := nextQuote(rest, 0); quote >= 0; quote = nextQuote(rest, quote+1) {
		quotesLeft--
		if quotesLeft%2 != 0 || opensQuotation(rest, quote) {
			continue
		}
		if n := f.delimiterSize(rest[quote:]); n > 0 {
			return quote, n
		}
	}
	return f.closingQuote(rest)
}

func countUnescapedQuotes(text []byte) (n int) {
	if bytes.IndexByte(text, '\\') < 0 {
		return bytes.Count(text, []byte(`"`))
	}
	for quote := nextQuote(text, 0); quote >= 0; quote = nextQuote(text, quote+1) {
		n++
	}
	return n
}

// opensQuotation reports whether the quote at text[n] looks like the start of "some words".
func opensQuotation(text []byte, n int) bool {
	if n+1 == len(text) || text[n+1] <= ' ' {
		return false
	}
	return bytesutil.IsLetter(text[n+1]) || n > 0 && (text[n-1] == ' ' || text[n-1] == '(' || text[n-1] == '=')
}
