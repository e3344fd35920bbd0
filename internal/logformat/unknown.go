package logformat

import (
	"bytes"
	"errors"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// An unknownParser reads a file whose head is in no known format. It tries each
// line in every format, and rejects one that fits none with advice on what would help.
type unknownParser struct {
	recordBuilder
	parsers map[*producer]lineParser // made when they are first needed
	advice  string                   // from the look of the head
}

func newUnknownParser(c *config, newline byte) *unknownParser {
	p := &unknownParser{recordBuilder: newRecordBuilder(&format{config: c}, &layout{}), parsers: map[*producer]lineParser{}}
	p.newline = newline
	return p
}

func (p *unknownParser) Info() Info { return Info{Name: UnknownFormat, Splittable: true} }

// advise works out what to tell the user, from the head and from those of its lines that could have been a table's.
func (p *unknownParser) advise(head []byte, rows [][]byte) {
	if bytesutil.HasPrefix(bytes.TrimLeft(head, "[ \t\r\n"), "{") {
		p.advice = reasonNotJSON
	} else {
		p.advice, p.layout.names = p.tableAdvice(rows, p.newline)
	}
}

func (p *unknownParser) parserOf(producer *producer) lineParser {
	if p.parsers[producer] == nil {
		p.parsers[producer] = p.formatOf(producer).newParser()
	}
	return p.parsers[producer]
}

// producerOf returns the producer that line is from, or nil.
func (p *unknownParser) producerOf(line []byte) *producer {
	if isJSON(line) {
		return p.producerOfJSON(line)
	}
	for _, producer := range p.choice.fixed {
		if parses(p.parserOf(producer), line) {
			return producer
		}
	}
	return nil
}

func (p *unknownParser) producerOfJSON(line []byte) *producer {
	names := jsonKeyNames(line)
	for _, producer := range p.choice.named {
		if !names.hasSignatureOf(producer) {
			continue
		}
		parser := p.parserOf(producer)
		if !parser.(jsonLineParser).hasNeededKeys(line) {
			continue
		}
		// Names can match by chance: nginx's request_time is not API Gateway's requestTime.
		if producer.signature != "" && producer != appLog && isRejected(parser, line) {
			continue
		}
		if producer == otherAccessLog && p.choice.allows(otherEventLog) {
			asEvent := p.parserOf(otherEventLog).(*jsonParser)
			if asEvent.read(line) != nil || !isRequest(parser.builder(), asEvent.builder()) {
				continue
			}
		}
		return producer
	}
	return nil
}

func (p *unknownParser) Parse(line []byte, r *model.Record) error {
	if producer := p.producerOf(line); producer != nil {
		return p.parserOf(producer).Parse(line, r)
	}
	if isComment(line) || isEmptyRow(line) {
		return ErrSkip
	}
	closest := p.closestReject(line, r)
	looksLikeRequest := bytes.Contains(line, []byte(" HTTP/")) || bytes.Contains(line, []byte(`] "`))
	switch {
	case closest != nil && isJSON(line):
		return closest
	case closest != nil && looksLikeRequest:
		return p.reject(closest.Reason+"; if the log has a format of its own, give it with --log-format", closest.At)
	case p.advice != "":
		return p.reject(p.advice, 0)
	default:
		return p.reject("the format is not known: give --log-format for an access log, or --columns or --field for a table", 0)
	}
}

// closestReject returns why line is not in the most usual format of its kind, or nil.
func (p *unknownParser) closestReject(line []byte, r *model.Record) *Reject {
	var usual *producer
	switch named, fixed := p.choice.named, p.choice.fixed; {
	case isJSON(line) && len(named) > 0:
		usual = named[len(named)-1]
	case isJSON(line) || len(fixed) == 0:
		return nil
	case p.choice.allows(combinedLog):
		usual = combinedLog
	default:
		usual = fixed[0]
	}
	reject, _ := errors.AsType[*Reject](p.parserOf(usual).Parse(line, r))
	return reject
}
