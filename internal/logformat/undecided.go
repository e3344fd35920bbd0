package logformat

import (
	"bytes"
	"errors"

	"github.com/clickmill/clickmill/internal/model"
)

// An undecided parser reads a file whose head is in no format. It tries each
// line in every format, and says of one that fits none what would help.
type undecided struct {
	row
	parsers []lineParser // of the candidates, as they are needed
	advice  string       // from the look of the head
}

func newUndecided(c *config) *undecided {
	return &undecided{row: newRow(c, &layout{}), parsers: make([]lineParser, len(c.choice.candidates))}
}

func (p *undecided) Info() Info { return Info{Name: UnknownFormat, Splittable: true} }

func isJSON(line []byte) bool { return hasPrefix(bytes.TrimLeft(line, "[, \t"), "{") }

// recognise returns the number of the candidate that line is in, or -1.
func (p *undecided) recognise(line []byte) int {
	json := isJSON(line)
	for i, candidate := range p.choice.candidates {
		if candidate.json != json {
			continue
		}
		if p.parsers[i] == nil {
			p.parsers[i] = candidate.open(p.config)
		}
		// JSON is of a kind by its keys; whether their values can be read is another matter.
		if kind, ok := p.parsers[i].(interface{ claims([]byte) bool }); ok && kind.claims(line) || !ok && fits(p.parsers[i], line) {
			return i
		}
	}
	return -1
}

func (p *undecided) Parse(line []byte, r *model.Record) error {
	if i := p.recognise(line); i >= 0 {
		return p.parsers[i].Parse(line, r)
	}
	if isComment(line) || isEmptyRow(line) {
		return ErrSkip
	}
	switch closest := p.closest(line, r); {
	case closest != nil && isJSON(line) && (closest.Reason != faultJSON || p.advice == ""):
		return closest
	case closest != nil && (bytes.Contains(line, []byte(" HTTP/")) || bytes.Contains(line, []byte(`] "`))):
		return p.reject(closest.Reason+"; if the log has a format of its own, give it with --log-format", closest.At)
	case p.advice != "":
		return p.reject(p.advice, 0)
	default:
		return p.reject("the format is not known: give --log-format for an access log, or --columns or --field for events", 0)
	}
}

// closest returns why line is not in the usual format of its kind, combined or JSON events, or nil.
func (p *undecided) closest(line []byte, r *model.Record) (best *Reject) {
	for i, parser := range p.parsers {
		var reject *Reject
		if parser == nil || p.choice.candidates[i].json != isJSON(line) || !errors.As(parser.Parse(line, r), &reject) {
			continue
		}
		if _, usual := parser.(*combinedParser); usual || p.choice.candidates[i].json {
			best = reject
		}
	}
	return best
}
