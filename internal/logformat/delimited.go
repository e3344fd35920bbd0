package logformat

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// separators are what may stand between the fields of a row. The last is Hive's.
const separators = ",\t;|\x01"

// A dialect is how a file of rows is punctuated.
type dialect struct{ separator, newline byte }

// quoting says how a field is written.
type quoting uint8

const (
	unquoted    quoting = iota // though it may hold quotes, and even begin with one
	quoted                     // from a quote to a quote, with the quotes between them doubled
	unclosed                   // the text ends before the quote closes
	quotedToEnd                // the text ends with a quote, which closes the field unless another follows
)

// quotedField looks at the field that text begins with. If it is quoted, it
// returns its content, and the position of the separator or line break after it.
func (d dialect) quotedField(text []byte) (content []byte, end int, q quoting) {
	start := skipSpaces(text, 0)
	if start == len(text) || text[start] != '"' {
		return nil, 0, unquoted
	}
	start++
	for end = start; ; end++ {
		distance := bytes.IndexByte(text[end:], '"')
		if distance < 0 {
			return nil, 0, unclosed
		}
		end += distance + 1
		if end == len(text) || text[end] != '"' {
			break
		}
	}
	content = text[start : end-1]
	end = skipSpaces(text, end)
	switch {
	case end == len(text):
		return content, end, quotedToEnd
	case text[end] == d.separator || text[end] == '\n' || text[end] == '\r':
		return content, end, quoted
	default:
		return nil, 0, unquoted
	}
}

// rowEnd is Parser.End for rows with a number of columns. A line break is part of a
// row only inside a field whose quotes close properly, so one stray quote costs one line.
func (d dialect) rowEnd(data []byte, final bool, columns int) int {
	firstEnd := bytes.IndexByte(data, d.newline)
	if firstEnd < 0 || bytes.IndexByte(data[:firstEnd], '"') < 0 {
		return firstEnd
	}
	lineEnd, pos := firstEnd, 0
	for range columns {
		_, size, q := d.quotedField(data[pos:])
		switch {
		case q == unclosed && final:
			return firstEnd
		case q == unclosed || q == quotedToEnd:
			return -1
		}
		pos += size
		if pos > lineEnd { // the field holds a line break
			distance := bytes.IndexByte(data[pos:], d.newline)
			if distance < 0 {
				return -1
			}
			lineEnd = pos + distance
			if d.seldomQuotes() && d.beginsWithTwoRows(data[:lineEnd], columns) {
				return firstEnd
			}
		}
		distance := bytes.IndexByte(data[pos:lineEnd], d.separator)
		if distance < 0 {
			break
		}
		pos += distance + 1
	}
	return lineEnd
}

// seldomQuotes is true of TSV and of Hive's text, where a quote is mostly a character like any other.
func (d dialect) seldomQuotes() bool { return d.separator == '\t' || d.separator == '\x01' }

// beginsWithTwoRows reports whether the first two lines of text each have the fields of a whole row.
func (d dialect) beginsWithTwoRows(text []byte, columns int) bool {
	lines := bytes.SplitN(text, []byte{d.newline}, 3)[:2]
	return !slices.ContainsFunc(lines, func(line []byte) bool {
		return bytes.Count(line, []byte{d.separator}) < columns-1
	})
}

// splitRow appends the fields of a row to fields, until that has limit elements. It returns
// the text that is left then. OpenQuote is where a quote opens that does not close, or -1.
func (b *recordBuilder) splitRow(d dialect, line []byte, fields [][]byte, limit int) (all [][]byte, rest []byte, openQuote int) {
	for pos := 0; len(fields) < limit; pos++ {
		field, size, q := d.quotedField(line[pos:])
		switch {
		case q == quotedToEnd || q == quoted && line[pos+size] == d.separator:
			field = b.undoubleQuotes(field)
		case q == unclosed && !d.seldomQuotes():
			return fields, nil, pos
		default:
			size = bytes.IndexByte(line[pos:], d.separator)
			if size < 0 {
				size = len(line) - pos
			}
			field = trimSpaces(line[pos : pos+size])
		}
		fields = append(fields, field)
		pos += size
		if pos == len(line) {
			break
		}
		if len(fields) == limit {
			rest = line[pos+1:]
		}
	}
	return fields, rest, -1
}

// trimSpaces takes off the spaces that people type around a field. Unlike bytes.Trim, it never returns nil.
func trimSpaces(field []byte) []byte {
	field = field[skipSpaces(field, 0):]
	for bytesutil.HasSuffix(field, " ") {
		field = field[:len(field)-1]
	}
	return field
}

// undoubleQuotes decodes the content of a quoted field.
func (b *recordBuilder) undoubleQuotes(text []byte) []byte {
	quote := bytes.IndexByte(text, '"')
	if quote < 0 {
		return text
	}
	start := len(b.buf)
	for quote >= 0 {
		b.buf = append(b.buf, text[:quote+1]...)
		text = text[quote+2:]
		quote = bytes.IndexByte(text, '"')
	}
	b.buf = append(b.buf, text...)
	return b.buf[start:]
}

// isEmptyRow reports whether text has only separators, empty quotes and the rules that people draw under a header.
func isEmptyRow(text []byte) bool { return len(bytes.TrimLeft(text, separators+` "-=+:`)) == 0 }
