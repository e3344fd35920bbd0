package logformat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

const fieldsDirective = "#Fields:"

// w3cParser reads the W3C extended format of IIS and CloudFront, whose
// #Fields: lines name the fields of the lines that follow them.
type w3cParser struct {
	row
	fault string // why no line can be read with these fields
}

func openW3C(c *config) lineParser {
	return &w3cParser{newRow(c, c.access.layOut(nil)), "no #Fields: line comes before it"}
}

func (p *w3cParser) Info() Info {
	name := "W3C (IIS)"
	if slices.Contains(p.layout.names, "x-edge-location") {
		name = "CloudFront"
	}
	info := p.layout.info(name, p.extra)
	info.Verbatim = true
	return info
}

func (p *w3cParser) setFields(directive []byte) {
	p.setLayout(p.access.layOut(strings.Fields(string(directive[len(fieldsDirective):]))))
	switch {
	case !p.layout.has(roleTime):
		p.fault = "#Fields: names no time"
	case !p.layout.has(rolePage, roleRequestLine):
		p.fault = "#Fields: names no request, such as cs-uri-stem"
	default:
		p.fault = ""
	}
}

func (p *w3cParser) Parse(line []byte, r *model.Record) error {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark)) // of a file that was appended to another
	if hasPrefix(line, fieldsDirective) {
		p.setFields(line)
	}
	if isComment(line) {
		return ErrSkip
	}
	if p.fault != "" {
		return p.reject(p.fault, 0)
	}
	p.buf = p.buf[:0]
	cells := p.cells[1:]
	line = bytes.TrimRight(line, " ")
	n, rest := splitAt('\t', line, cells)
	if n == 1 {
		n, rest = splitWords(line, cells, -1)
		if n < len(cells) { // a quote that a client sent may have opened what nothing closes
			n, rest = splitAt(' ', line, cells)
		}
	}
	if n < len(cells) || len(bytes.TrimSpace(rest)) > 0 {
		return p.reject("the line has more or fewer fields than #Fields: names", len(line)-len(rest))
	}
	if err := p.fillAccess(line, r); err != nil {
		return err
	}
	if r.Stamp.Zoning == model.ClockOnly {
		r.Stamp.Zoning = model.WithOffset // the format prescribes UTC
	}
	return nil
}
