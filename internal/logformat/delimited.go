package logformat

import (
	"bytes"
	"slices"
)

// separators are what may stand between the cells of a row. The last is Hive's.
const separators = ",\t;|\x01"

// A dialect is how a file of rows is punctuated.
type dialect struct{ separator, newline byte }

// How a cell is written.
type quoting uint8

const (
	unquoted  quoting = iota // though it may hold quotes, even begin with one
	quoted                   // from a quote to a quote, with the quotes between them doubled
	unclosed                 // text ends before the quote closes
	unsettled                // text ends at what may be its closing quote
)

// quotedCell looks at the cell that text begins with. If it is quoted, it
// returns its content, and the place of the separator or line break after it.
func (d dialect) quotedCell(text []byte) (content []byte, end int, q quoting) {
	start := skipSpaces(text, 0)
	if start == len(text) || text[start] != '"' {
		return nil, 0, unquoted
	}
	start++
	for end = start; ; end++ {
		n := bytes.IndexByte(text[end:], '"')
		if n < 0 {
			return nil, 0, unclosed
		}
		if end += n + 1; end == len(text) || text[end] != '"' {
			break
		}
	}
	content, end = text[start:end-1], skipSpaces(text, end)
	switch {
	case end == len(text):
		return content, end, unsettled
	case text[end] == d.separator || text[end] == '\n' || text[end] == '\r':
		return content, end, quoted
	default:
		return nil, 0, unquoted
	}
}

func skipSpaces(text []byte, pos int) int {
	for pos < len(text) && text[pos] == ' ' {
		pos++
	}
	return pos
}

// end is Parser.End for rows of up to width cells. A line break is part of a
// row only inside a cell whose quotes close properly, so that one stray quote
// costs one line.
func (d dialect) end(data []byte, final bool, width int) int {
	first := bytes.IndexByte(data, d.newline)
	if first < 0 || bytes.IndexByte(data[:first], '"') < 0 {
		return first
	}
	lineEnd, columns := first, width
	for pos := 0; width > 0; width-- {
		_, n, q := d.quotedCell(data[pos:])
		switch {
		case q == unclosed && final:
			return first
		case q == unclosed || q == unsettled:
			return -1
		}
		if pos += n; pos > lineEnd {
			if n = bytes.IndexByte(data[pos:], d.newline); n < 0 {
				return -1
			}
			if lineEnd = pos + n; d.isMostlyUnquoted() && d.areRows(data[:lineEnd], columns) {
				return first
			}
		}
		if n = bytes.IndexByte(data[pos:lineEnd], d.separator); n < 0 {
			return lineEnd
		}
		pos += n + 1
	}
	return lineEnd
}

// isMostlyUnquoted is true of TSV and of Hive's text, where a quote is seldom more than a character.
func (d dialect) isMostlyUnquoted() bool { return d.separator == '\t' || d.separator == '\x01' }

// areRows reports whether the first two lines of text each have the cells of a whole row.
func (d dialect) areRows(text []byte, columns int) bool {
	return !slices.ContainsFunc(bytes.SplitN(text, []byte{d.newline}, 3)[:2], func(line []byte) bool {
		return bytes.Count(line, []byte{d.separator}) < columns-1
	})
}

// split appends the cells of a row, up to limit in all, to cells. It returns
// the text that is left, or where a quote opens that does not close.
func (w *row) split(d dialect, line []byte, cells [][]byte, limit int) (all [][]byte, rest []byte, open int) {
	for pos := 0; len(cells) < limit; pos++ {
		cell, n, q := d.quotedCell(line[pos:])
		if q == quoted && line[pos+n] != d.separator {
			q = unquoted
		}
		switch {
		case q == quoted || q == unsettled:
			cell = w.undouble(cell)
		case q == unclosed && !d.isMostlyUnquoted():
			return cells, nil, pos
		default:
			if n = bytes.IndexByte(line[pos:], d.separator); n < 0 {
				n = len(line) - pos
			}
			cell = trimSpaces(line[pos : pos+n])
		}
		cells = append(cells, cell)
		if pos += n; pos == len(line) {
			break
		}
		if len(cells) == limit {
			rest = line[pos+1:]
		}
	}
	return cells, rest, -1
}

// trimSpaces takes off the spaces that people type around a cell. It never returns nil.
func trimSpaces(cell []byte) []byte {
	cell = cell[skipSpaces(cell, 0):]
	for hasSuffix(cell, " ") {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// undouble decodes the content of a quoted cell.
func (w *row) undouble(text []byte) []byte {
	quote := bytes.IndexByte(text, '"')
	if quote < 0 {
		return text
	}
	start := len(w.buf)
	for ; quote >= 0; quote = bytes.IndexByte(text, '"') {
		w.buf, text = append(w.buf, text[:quote+1]...), text[quote+2:]
	}
	w.buf = append(w.buf, text...)
	return w.buf[start:]
}

// isEmptyRow reports whether text has only separators, empty quotes and the rules that people draw under a header.
func isEmptyRow(text []byte) bool { return len(bytes.TrimLeft(text, separators+` "-=+:`)) == 0 }
