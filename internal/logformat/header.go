package logformat

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxColumns is the most that a spreadsheet has.
const maxColumns = 16384

// A header says how to read the rows of an event log in CSV or TSV.
type header struct {
	dialect
	layout *layout
	titles int // lines down to the header, or to the first row if there is none
}

// cellsOf returns the cells of line as names.
func cellsOf(d dialect, line []byte) []string {
	cells, _, _ := new(row).split(d, bytes.TrimPrefix(line, []byte(byteOrderMark)), nil, maxColumns)
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = string(cell)
	}
	return names
}

// readHeader returns the likeliest reading of line as a header. It has no layout if no separator splits it.
func (c *config) readHeader(line []byte, newline byte) (best header) {
	for _, separator := range []byte(separators) {
		if bytes.IndexByte(line, separator) < 0 {
			continue
		}
		d := dialect{separator, newline}
		best = likelier(best, header{dialect: d, layout: c.events.layOut(cellsOf(d, line))})
	}
	return best
}

// likelier returns the header with more roles, else with more columns, else a.
func likelier(a, b header) header {
	if a.layout == nil || b.layout != nil && cmp.Or(b.layout.known()-a.layout.known(), len(b.layout.names)-len(a.layout.names)) > 0 {
		return b
	}
	return a
}

// columnsLack says why rows with these columns would be no events, if they wouldn't.
func (c *config) columnsLack(l *layout) string {
	for r, name := range c.events.mapped {
		if name != "" && l.role[r] == 0 {
			return c.events.lacks(role(r), "column")
		}
	}
	switch {
	case !l.has(roleTime, roleDate):
		return c.events.lacks(roleTime, "column")
	case !l.has(rolePage, roleEvent) && (l.known() < len(l.names) || !l.has(roleUser, roleAddr)):
		return c.events.lacks(rolePage, "column")
	default:
		return ""
	}
}

// headerAt returns how to read a file whose header, or under --columns whose first row, is line.
func (c *config) headerAt(line []byte, newline byte) (header, bool) {
	h := c.readHeader(line, newline)
	if h.layout == nil {
		return h, false
	}
	if c.columnsLack(h.layout) == "" && !c.renames(h.layout) {
		return h, true
	}
	for i := 0; c.columns != nil && i < len(separators); i++ {
		h = header{dialect: dialect{separators[i], newline}, layout: c.columns}
		if fits(h.open(c), line) {
			return h, true
		}
	}
	return h, false
}

// renames reports whether --columns gives other names to the columns of a file that has a header.
func (c *config) renames(l *layout) bool {
	plain := func(l *layout) []string {
		names := make([]string, len(l.names))
		for i, name := range l.names {
			names[i] = plainName(name)
		}
		slices.Sort(names)
		return names
	}
	return c.columns != nil && len(l.names) == len(c.columns.names) && !slices.Equal(plain(l), plain(c.columns))
}

// tableFault says why lines that look like rows of a table are not read, or is empty if they don't.
func (c *config) tableFault(lines [][]byte, newline byte) string {
	var best header
	for _, line := range lines {
		best = likelier(best, c.readHeader(line, newline))
	}
	switch {
	case best.layout == nil:
		return ""
	case c.columns != nil:
		return fmt.Sprintf("no row has the %d cells that --columns names, with a time where it says", len(c.columns.names))
	case slices.ContainsFunc(best.layout.names, isTime):
		return "the file has no header: name its columns with --columns, as in --columns user_id,time,url"
	}
	names := strings.Join(best.layout.names, ", ")
	return fmt.Sprintf("%s (the header has %.200q)", c.columnsLack(best.layout), names)
}

func isTime(cell string) bool {
	_, fault := new(timeReader).read([]byte(cell))
	return fault == "" || fault == faultAmbiguous
}

func countDigits(text []byte) (n int) {
	for _, c := range text {
		if isDigit(c) {
			n++
		}
	}
	return n
}

// countTitles returns how many of the lines above a header are titles. With no
// header, they end where one has the cells of a row, and digits for its time.
func (c *config) countTitles(h header, above [][]byte) int {
	if h.layout != c.columns {
		return len(above)
	}
	first := slices.IndexFunc(above, func(line []byte) bool {
		cells, when := cellsOf(h.dialect, line), max(h.layout.role[roleTime], h.layout.role[roleDate])
		return len(cells) >= len(h.layout.names) && countDigits([]byte(cells[when-1])) > 0
	})
	if first < 0 {
		return len(above)
	}
	return first
}
