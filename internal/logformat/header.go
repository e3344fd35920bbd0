package logformat

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxColumns bounds the memory that a header takes. It is four times what a spreadsheet has.
const maxColumns = 1 << 16

// A table says how to read the rows of a file in CSV or TSV.
type table struct {
	dialect dialect
	format  *format
	names   []string
	titles  int // the number of lines above the header, or above the first row if there is none
}

// missingRole explains why the rows of the table are no records. It returns "" if they are.
func (t table) missingRole() string { return t.format.missingRole(t.format.newLayout(t.names)) }

// splitNames returns the fields of line as strings.
func splitNames(d dialect, line []byte) []string {
	fields, _, _ := new(recordBuilder).splitRow(d, bytes.TrimPrefix(line, []byte(byteOrderMark)), nil, maxColumns)
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = string(field)
	}
	return names
}

// splitHeader splits line at the separator that gives the likeliest header. With no separator, the names are nil.
func (c *config) splitHeader(line []byte, newline byte) (best dialect, bestNames []string) {
	for _, separator := range []byte(separators) {
		if bytes.IndexByte(line, separator) < 0 {
			continue
		}
		d := dialect{separator, newline}
		if names := splitNames(d, line); c.isLikelierHeader(names, bestNames) {
			best, bestNames = d, names
		}
	}
	return best, bestNames
}

// isLikelierHeader reports whether more of names have a usual meaning than of others or, if as many do, names is longer.
func (c *config) isLikelierHeader(names, others []string) bool {
	if others == nil {
		return names != nil
	}
	known, othersKnown := c.countKnown(names), c.countKnown(others)
	return known > othersKnown || known == othersKnown && len(names) > len(others)
}

func (c *config) countKnown(names []string) (known int) {
	access, events := c.formatOf(otherAccessLog), c.formatOf(otherEventLog)
	for _, name := range names {
		if normalized := normalizeName(name); len(access.bindings[normalized])+len(events.bindings[normalized]) > 0 {
			known++
		}
	}
	return known
}

// tableOf finds the producer of a table from the names of its columns, and from the text of its first rows.
func (c *config) tableOf(d dialect, names []string, rows []byte) table {
	set := newNameSet(names)
	for _, p := range c.choice.named {
		if p.signature == "" || p == appLog || !set.hasSignatureOf(p) {
			continue
		}
		t := table{dialect: d, format: c.formatOf(p), names: names}
		parser := t.newParser()
		if t.missingRole() == "" && anyFirstRow(parser, rows, func(row []byte) bool { return !isRejected(parser, row) }) {
			return t
		}
	}
	access := table{dialect: d, format: c.formatOf(otherAccessLog), names: names}
	events := table{dialect: d, format: c.formatOf(otherEventLog), names: names}
	if access.missingRole() == "" && holdsRequests(access, events, rows) {
		return access
	}
	return events
}

// holdsRequests reports whether one of a table's first rows is a request. The name of a column is no proof: a status may be "paid".
func holdsRequests(access, events table, rows []byte) bool {
	asRequest := access.newParser()
	if !asRequest.layout.hasAny(roleStatus) {
		return false
	}
	asEvent := events.newParser()
	return anyFirstRow(asRequest, rows, func(row []byte) bool {
		return asRequest.readRow(row) == nil && asEvent.readRow(row) == nil && isRequest(asRequest.builder(), asEvent.builder())
	})
}

// anyFirstRow reports whether one of the first rows passes a test, or there is no row yet.
func anyFirstRow(p *csvParser, rows []byte, passes func(row []byte) bool) bool {
	seen := 0
	for row := range Records(rows, p.End) {
		if isEmptyRow(row) {
			continue
		}
		if passes(row) {
			return true
		}
		seen++
		if seen == decidingLines {
			break
		}
	}
	return seen == 0
}

// tableAt returns how to read a file whose header is line, or under --columns whose first row is. Rest is the text that follows.
func (c *config) tableAt(line, rest []byte, newline byte) (t table, found bool) {
	d, names := c.splitHeader(line, newline)
	if names == nil {
		return t, false
	}
	t = c.tableOf(d, names, rest)
	if t.missingRole() == "" && !c.columnsRename(names) {
		return t, true
	}
	if c.columns == nil {
		return t, false
	}
	rows := slices.Concat(line, []byte{newline}, rest)
	for _, separator := range []byte(separators) {
		t = c.tableOf(dialect{separator, newline}, c.columns, rows)
		if t.missingRole() == "" && parses(t.newParser(), line) {
			return t, true
		}
	}
	return t, false
}

// columnsRename reports whether --columns gives other names to the columns of a file that has a header.
func (c *config) columnsRename(header []string) bool {
	if len(header) != len(c.columns) {
		return false
	}
	normalized := func(names []string) []string {
		sorted := make([]string, len(names))
		for i, name := range names {
			sorted[i] = normalizeName(name)
		}
		slices.Sort(sorted)
		return sorted
	}
	return !slices.Equal(normalized(header), normalized(c.columns))
}

// countTitles returns how many of the lines above a table are titles. Under --columns, the
// titles end at a line that has the fields of a row and digits for its time: that is a faulty row.
func (c *config) countTitles(t table, above [][]byte) int {
	if !slices.Equal(t.names, c.columns) {
		return len(above)
	}
	l := t.format.newLayout(t.names)
	timeColumn := max(l.best[roleTime], l.best[roleDate]) - 1
	firstRow := slices.IndexFunc(above, func(line []byte) bool {
		fields := splitNames(t.dialect, line)
		return len(fields) >= len(t.names) && countDigits([]byte(fields[timeColumn])) > 0
	})
	if firstRow < 0 {
		return len(above)
	}
	return firstRow
}

// tableAdvice says what would make lines readable, if they look like the rows of a table. Otherwise it returns "".
func (c *config) tableAdvice(lines [][]byte, newline byte) (advice string, header []string) {
	var d dialect
	for _, line := range lines {
		if lineDialect, names := c.splitHeader(line, newline); c.isLikelierHeader(names, header) {
			d, header = lineDialect, names
		}
	}
	switch {
	case header == nil || !looksLikeTable(d, header, lines):
		return "", nil
	case c.columns != nil:
		return fmt.Sprintf("no row has the %d fields that --columns names, with a time where it says", len(c.columns)), c.columns
	case slices.ContainsFunc(header, isTime):
		return "the file has no header: name its columns with --columns, as in --columns user_id,time,url or --columns time,ip,method,url,status", nil
	case slices.ContainsFunc(header, isSentence) || c.countKnown(header) == 0 && !anyHasTime(d, lines):
		return "", nil
	}
	events := table{dialect: d, format: c.formatOf(otherEventLog), names: header}
	return fmt.Sprintf("%s (the header has %.200q)", events.missingRole(), strings.Join(header, ", ")), header
}

// commaInTime matches the 10:00:00,123 of many applications' own logs.
var commaInTime = regexp.MustCompile(`:\d\d,\d{3}[ \]]`)

// looksLikeTable reports whether most lines have as many fields as the sample, and not by accident.
func looksLikeTable(d dialect, sample []string, lines [][]byte) bool {
	if len(sample) < 3 && slices.ContainsFunc(sample, isSentence) { // as at the comma of "KHTML, like Gecko"
		return false
	}
	alike := 0
	for _, line := range lines {
		if len(splitNames(d, line)) == len(sample) && (d.separator != ',' || !commaInTime.Match(line)) {
			alike++
		}
	}
	return 2*alike > len(lines)
}

func anyHasTime(d dialect, lines [][]byte) bool {
	return slices.ContainsFunc(lines, func(line []byte) bool { return slices.ContainsFunc(splitNames(d, line), isTime) })
}

func isSentence(field string) bool { return strings.Count(field, " ") >= 4 && !isTime(field) }

func isTime(field string) bool {
	_, reason := new(timeParser).parse([]byte(field))
	return reason == "" || reason == reasonAmbiguous
}
