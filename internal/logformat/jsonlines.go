package logformat

import (
	"bytes"
	"errors"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// isJSON reports whether a line looks like an object, alone or as an element of an array.
func isJSON(line []byte) bool { return bytesutil.HasPrefix(bytes.TrimLeft(line, "[, \t"), "{") }

// A jsonLineParser is a parser of JSON Lines.
type jsonLineParser interface {
	lineParser
	// hasNeededKeys reports whether a line has the keys that the format's records
	// need. Whether their values can be read is another matter.
	hasNeededKeys(line []byte) bool
}

func newJSONLineParser(f *format) jsonLineParser {
	reader := newJSONReader(f, f.newLayout(nil))
	if f.producer.kind == model.AppLog {
		return &appParser{jsonReader: reader}
	}
	return &jsonParser{reader}
}

// A jsonParser reads access logs and event logs in JSON Lines.
type jsonParser struct{ jsonReader }

func (p *jsonParser) Info() Info {
	info := p.jsonInfo(p.producer.displayName("JSON"))
	// Trackers and some servers leave the key out of a line with no referer, so a later line may have one.
	if p.producer.kind == model.EventLog || p.producer.omitsEmptyKeys {
		info.NoReferer = false
	}
	return info
}

// read fills the fields from a line.
func (p *jsonParser) read(line []byte) error {
	if err := p.beginJSONLine(line); err != nil {
		return err
	}
	p.readMembers(p.root)
	p.chooseFields()
	return p.endJSONLine()
}

func (p *jsonParser) hasNeededKeys(line []byte) bool {
	if p.read(line) != nil {
		return false
	}
	if p.producer.kind == model.AccessLog { // if it lacks a time, its own reject says best what to do
		return p.hasAny(rolePage, roleRequestLine)
	}
	return p.missingKey() == ""
}

// missingKey explains why the line that was read is no record. It returns "" if it is one.
func (p *jsonParser) missingKey() string {
	if p.producer.kind == model.AccessLog && !p.hasAny(rolePage, roleRequestLine) {
		return "the line has no request or path, as the others of this access log have"
	}
	if !p.hasAny(roleTime, roleDate) {
		return p.missing(roleTime, "key")
	}
	if p.hasAny(rolePage, roleRequestLine, roleEvent) {
		return ""
	}
	// A line that says no more than who came and when is a page view. If it has other keys, one may be the page.
	if !p.hasUnknownKey && p.hasAny(roleUser, roleDevice, roleAddr) {
		return ""
	}
	return p.missing(rolePage, "key")
}

func (p *jsonParser) Parse(line []byte, r *model.Record) error {
	if err := p.read(line); err != nil {
		return p.skipIfMessage(line, err)
	}
	if reason := p.missingKey(); reason != "" {
		if prepare := p.producer.prepare; prepare != nil && errors.Is(prepare(&p.recordBuilder, line), ErrSkip) {
			return ErrSkip
		}
		return p.reject(reason, 0)
	}
	err := p.buildChosen(line, r)
	if r.Kind == model.AccessLog && r.Status == model.Absent {
		r.Status = model.Dash // the format has a status, so a line without one is no page view
	}
	return err
}
