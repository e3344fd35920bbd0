package logformat

import (
	"bytes"
	"errors"

	"github.com/clickmill/clickmill/internal/model"
)

// csvParser reads event logs in CSV and TSV.
type csvParser struct {
	row
	dialect dialect
	titles  int
}

func (h header) open(c *config) lineParser {
	return &csvParser{newRow(c, h.layout), h.dialect, h.titles}
}

func (p *csvParser) Info() Info {
	if p.dialect.separator == '\t' {
		return p.layout.info("TSV events", p.extra)
	}
	return p.layout.info("CSV events", p.extra)
}

func (p *csvParser) End(data []byte, final bool) int {
	return p.dialect.end(data, final, len(p.layout.names))
}

func (p *csvParser) Parse(line []byte, r *model.Record) error {
	if p.titles > 0 && !isEmptyRow(line) {
		p.titles--
		// Sorting a sheet can leave rows above the header.
		if p.parseRow(line, r) == nil && (len(r.Request) > 0 || len(r.Event) > 0) {
			return nil
		}
		return ErrSkip
	}
	err := p.parseRow(line, r)
	if err == nil || !errors.Is(err, &p.rejected) {
		return err
	}
	if isEmptyRow(line) {
		return ErrSkip
	}
	// Where files were joined, each brings its header. Only a row has that many digits in its time.
	if countDigits(p.get(roleTime))+countDigits(p.get(roleDate)) <= len("8601") {
		if h := p.readHeader(line, p.dialect.newline); h.layout != nil && p.columnsLack(h.layout) == "" {
			if !p.renames(h.layout) {
				p.dialect = h.dialect
				p.setLayout(h.layout)
			}
			return ErrSkip
		}
	}
	if isComment(line) {
		return ErrSkip
	}
	return err
}

func (p *csvParser) parseRow(line []byte, r *model.Record) error {
	p.buf = p.buf[:0]
	cells, rest, open := p.split(p.dialect, line, p.cells[:1], len(p.cells))
	for i := len(cells); i < len(p.cells); i++ {
		p.cells[i] = line[len(line):] // some programs leave out the empty cells that end a row
	}
	switch {
	case open >= 0:
		return p.reject("a quote opens a cell, and does not close", open)
	case len(rest) > 0 && len(bytes.TrimLeft(rest, separators+` "`)) > 0:
		return p.reject("the row has more cells than there are columns: a cell that holds the separator needs quotes", len(line)-len(rest))
	case len(cells) < len(p.cells) && len(p.get(rolePage)) == 0 && len(p.get(roleEvent)) == 0:
		return p.reject("the row has fewer cells than there are columns", len(line))
	}
	return p.fillEvent(line, r)
}
