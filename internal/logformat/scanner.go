package logformat

import "bytes"

// A template is a compiled log format: fixed text and fields, turn about.
type template struct {
	lead  string // the text before the first field
	steps []step
	json  bool // the fields hold JSON's escapes
}

// A step reads one field and the fixed text after it.
type step struct {
	name    string
	until   string
	shape   shape
	inner   int    // how often until occurs inside the field; for shapeSurplus, after it
	missing string // why a line is rejected at this step
}

// A shape says how to find the end of a field.
type shape uint8

const (
	shapePlain   shape = iota // at the text that follows it
	shapeList                 // the same, but "a, b" and "a : b" are one field
	shapeUser                 // at the text that a time follows, since names hold anything
	shapeQuoted               // at a closing quote
	shapeAgent                // the same, though it may hold unescaped quotes
	shapeRequest              // an unquoted request line: after its protocol
	shapeSurplus              // unquoted text: it has the spaces that later fields don't need
	shapeHost                 // where the path that is joined to it begins
	shapeJoined               // at once: it has no role, and is joined to another that has none
	shapeWord                 // the last field: at a space, where fields that the format omits begin
	shapeRest                 // the last field: at the end of the line
)

// scan cuts line, from pos on, into a cell for each step. It returns where it
// stopped, and why if the line does not match.
func (t *template) scan(line []byte, pos int, cells [][]byte) (end int, fault string) {
	if t.lead != "" {
		if !hasPrefix(line[pos:], t.lead) {
			return pos, "the line does not begin as the format does"
		}
		pos += len(t.lead)
	}
	cells = cells[:len(t.steps)]
	for i := range t.steps {
		s, rest := &t.steps[i], line[pos:]
		// Nearly every field ends at the first byte that could end it.
		n, skip := -1, len(s.until)
		if skip > 0 {
			n = bytes.IndexByte(rest, s.until[0])
		}
		if n <= 0 || !s.surelyEnds(rest, n) {
			if n, skip = s.findEnd(rest); n < 0 {
				return pos, s.missing
			}
		}
		cells[i] = rest[:n]
		pos += n + skip
	}
	return pos, ""
}

// surelyEnds reports whether the first byte of until, at rest[n], ends the field beyond doubt.
func (s *step) surelyEnds(rest []byte, n int) bool {
	end := n + len(s.until)
	if end > len(rest) {
		return false
	}
	for i := 1; i < len(s.until); i++ {
		if rest[n+i] != s.until[i] {
			return false
		}
	}
	switch s.shape {
	case shapePlain:
		return s.inner == 0
	case shapeList:
		return !continuesList(rest, n)
	case shapeUser:
		return startsWithDay(rest[end:])
	case shapeQuoted:
		return rest[n-1] != '\\'
	case shapeAgent:
		return rest[n-1] != '\\' && end == len(rest)
	default:
		return false
	}
}

// findEnd returns the length of the field that rest begins with, or -1, and that of the text after it.
func (s *step) findEnd(rest []byte) (n, skip int) {
	switch s.shape {
	case shapeQuoted:
		return s.closingQuote(rest)
	case shapeAgent:
		return s.agentsClosingQuote(rest)
	case shapeHost:
		return bytes.IndexByte(rest, '/'), 0
	case shapeJoined:
		return 0, 0
	case shapeRest:
		return len(rest), 0
	case shapeWord:
		if n = s.index(rest, " "); n < 0 {
			n = len(rest)
		}
		if n == 0 {
			n = -1
		}
		return n, 0
	case shapeRequest:
		if n = bytes.Index(rest, []byte(" HTTP/")); n >= 0 {
			if more := bytes.Index(rest[n+1:], []byte(s.until)); more >= 0 {
				return n + 1 + more, len(s.until)
			}
		}
	case shapeSurplus:
		n = len(rest)
		for i := 0; i <= s.inner && n >= 0; i++ {
			n = bytes.LastIndexByte(rest[:n], ' ')
		}
		return n, 1
	}
	return s.index(rest, s.until), len(s.until)
}

// index returns the place of the first until that is not a part of the field, or -1.
func (s *step) index(rest []byte, until string) int {
	first := -1
	for n, inner := 0, s.inner; ; n++ {
		more := bytes.Index(rest[n:], []byte(until))
		if more < 0 {
			return first
		}
		n += more
		switch {
		case inner > 0:
			inner--
		case (s.shape == shapeList || s.shape == shapeWord) && continuesList(rest, n):
		case s.shape == shapeUser && !startsWithDay(rest[n+len(until):]):
			if first < 0 {
				first = n // if no time follows at all, let the time be what is rejected
			}
		default:
			return n
		}
	}
}

func continuesList(text []byte, n int) bool {
	return n > 0 && text[n] == ' ' && (text[n-1] == ',' || hasPrefix(text[n:], " : ") || hasSuffix(text[:n], " :"))
}

func startsWithDay(text []byte) bool { return len(text) > 6 && text[2] == '/' && text[6] == '/' }

// nextQuote returns the place of the first unescaped quote at or after from, or -1.
func nextQuote(text []byte, from int) int {
	for {
		n := bytes.IndexByte(text[from:], '"')
		if n < 0 {
			return -1
		}
		quote := from + n
		start := quote
		for start > from && text[start-1] == '\\' {
			start--
		}
		if (quote-start)%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// closes returns the length of the fixed text at the quote that text begins with, or 0.
func (s *step) closes(text []byte) int {
	if hasPrefix(text, s.until) {
		return len(s.until)
	}
	// Configs that are split over lines often lack the space after a quote.
	if len(s.until) < 2 || s.until[1] != ' ' || len(text) < 2 {
		return 0
	}
	if next := s.until[2:]; hasPrefix(text[1:], next) && (next != "" || isDigit(text[1]) || text[1] == '-') {
		return len(s.until) - 1
	}
	return 0
}

func (s *step) closingQuote(rest []byte) (n, skip int) {
	for n = nextQuote(rest, 0); n >= 0; n = nextQuote(rest, n+1) {
		if skip = s.closes(rest[n:]); skip > 0 {
			break
		}
	}
	return n, skip
}

// agentsClosingQuote tells the quotes in an agent, which some servers don't
// escape, from those of later fields: after the closing one, quotes come in pairs.
func (s *step) agentsClosingQuote(rest []byte) (n, skip int) {
	left := bytes.Count(rest, []byte(`"`))
	if bytes.IndexByte(rest, '\\') >= 0 {
		left = 0
		for n = nextQuote(rest, 0); n >= 0; n = nextQuote(rest, n+1) {
			left++
		}
	}
	for n = nextQuote(rest, 0); n >= 0; n = nextQuote(rest, n+1) {
		if left--; left%2 == 0 && !opensQuotation(rest, n) {
			if skip = s.closes(rest[n:]); skip > 0 {
				return n, skip
			}
		}
	}
	return s.closingQuote(rest)
}

// opensQuotation reports whether the quote at n reads as the start of "words".
func opensQuotation(text []byte, n int) bool {
	if n+1 == len(text) || text[n+1] <= ' ' {
		return false
	}
	return isLetter(text[n+1]) || n > 0 && (text[n-1] == ' ' || text[n-1] == '(' || text[n-1] == '=')
}
