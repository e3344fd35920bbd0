package logformat

import (
	"bytes"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// A rowReader is a jsonReader for rows, some of whose columns may hold JSON objects.
type rowReader struct {
	jsonReader
	objectColumns []int // their field numbers
}

func newRowReader(f *format, names []string) rowReader {
	r := rowReader{jsonReader: newJSONReader(f, f.newLayout(names))}
	r.findObjectColumns()
	return r
}

func (r *rowReader) findObjectColumns() {
	r.objectColumns = nil
	for field, c := range r.layout.columns {
		if c.holdsObject {
			r.objectColumns = append(r.objectColumns, field)
		}
	}
}

// rowFields returns the fields that a row is split into.
func (r *rowReader) rowFields() [][]byte { return r.fields[1:r.properties.flatColumns] }

// readObjectColumns reads the members of the columns that hold an object, in place of those columns.
func (r *rowReader) readObjectColumns() {
	for _, field := range r.objectColumns {
		text := r.fields[field]
		if !bytesutil.HasPrefix(text, "{") {
			continue
		}
		opening := r.layout.columns[field].propertyKey
		name := opening[len(`"`) : len(opening)-len(`":`)]
		if r.readEmbedded(r.childKey(r.root, []byte(name)), text) {
			r.fields[field] = nil
		}
	}
}

// A csvParser reads a table in CSV or TSV.
type csvParser struct {
	rowReader
	dialect dialect
	titles  int // how many of the next lines are titles
}

func (t table) newParser() *csvParser {
	return &csvParser{newRowReader(t.format, t.names), t.dialect, t.titles}
}

func (p *csvParser) Info() Info {
	if p.dialect.separator == '\t' {
		return p.info(p.producer.displayName("TSV"))
	}
	return p.info(p.producer.displayName("CSV"))
}

func (p *csvParser) End(data []byte, final bool) int {
	return p.dialect.rowEnd(data, final, len(p.layout.names))
}

func (p *csvParser) Parse(line []byte, r *model.Record) error {
	err := p.parseRow(line, r)
	if p.titles > 0 && !isEmptyRow(line) {
		p.titles--
		// Sorting a sheet can leave rows above the header.
		if err == nil && (len(r.Request) > 0 || len(r.Event) > 0) {
			return nil
		}
		return ErrSkip
	}
	if !p.isReject(err) {
		return err
	}
	if isEmptyRow(line) || p.readIfHeader(line) || isComment(line) {
		return ErrSkip
	}
	return err
}

// readIfHeader reports whether a rejected line is a header, and if so takes its
// columns for the lines that follow. Where files were joined, each brings its own.
func (p *csvParser) readIfHeader(line []byte) bool {
	if countDigits(p.get(roleTime))+countDigits(p.get(roleDate)) > len("8601") {
		return false // no name has that many digits, so this is a row
	}
	d, names := p.splitHeader(line, p.dialect.newline)
	if names == nil || p.missingRole(p.newLayout(names)) != "" {
		return false
	}
	if !p.columnsRename(names) {
		p.dialect = d
		p.resetLayout(names)
		p.findObjectColumns()
	}
	return true
}

func (p *csvParser) parseRow(line []byte, r *model.Record) error {
	if err := p.readRow(line); err != nil {
		return err
	}
	return p.buildChosen(line, r)
}

// readRow fills the fields from a row.
func (p *csvParser) readRow(line []byte) error {
	p.beginRecord()
	fields := p.rowFields()
	found, rest, openQuote := p.splitRow(p.dialect, line, fields[:0], len(fields))
	for i := len(found); i < len(fields); i++ {
		fields[i] = line[len(line):] // some programs leave out the empty fields that end a row
	}
	p.readObjectColumns()
	p.chooseFields()
	isShort := len(found) < len(fields)
	switch {
	case openQuote >= 0:
		return p.reject("a quote opens a field, and does not close", openQuote)
	case len(rest) > 0 && len(bytes.TrimLeft(rest, separators+` "`)) > 0:
		return p.reject("the row has more fields than there are columns: a field that holds the separator needs quotes", len(line)-len(rest))
	case isShort && len(p.get(rolePage))+len(p.get(roleRequestLine))+len(p.get(roleEvent)) == 0:
		return p.reject("the row has fewer fields than there are columns", len(line))
	default:
		return nil
	}
}

// A tsvParser reads rows that have no header, and whose columns are fixed.
type tsvParser struct {
	rowReader
	required int
}

// tsvSyntax returns the syntax of rows that have at least the required number of the columns.
func tsvSyntax(columns string, required int) syntax {
	names := strings.Fields(columns)
	return func(f *format) lineParser { return &tsvParser{required: required, rowReader: newRowReader(f, names)} }
}

func (p *tsvParser) Info() Info {
	info := p.info(p.producer.name)
	info.Splittable = true
	return info
}

func (p *tsvParser) Parse(line []byte, r *model.Record) error {
	p.beginRecord()
	fields := p.rowFields()
	var found int
	if bytes.Contains(line, []byte("\t\"")) { // a spreadsheet has quoted some fields
		split, _, _ := p.splitRow(dialect{'\t', p.newline}, line, fields[:0], len(fields))
		found = len(split)
	} else {
		found, _ = splitAt('\t', line, fields)
	}
	if found < p.required {
		return p.reject("the row has fewer fields than there are columns", len(line))
	}
	clear(fields[found:])
	p.readObjectColumns()
	return p.build(line, r)
}
