package logformat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// A logfmtParser reads lines of key=value pairs, whose values may be quoted.
type logfmtParser struct {
	recordBuilder
	numbers  map[string]int // of the fields, by key
	required int            // every line has the fields up to this number
}

// logfmtSyntax returns the syntax of lines that have all the required keys. Keys in neither list are ignored.
func logfmtSyntax(required, optional string) syntax {
	requiredKeys := strings.Fields(required)
	keys := slices.Concat(requiredKeys, strings.Fields(optional))
	numbers := map[string]int{}
	for i, key := range keys {
		numbers[key] = i + 1
	}
	return func(f *format) lineParser {
		return &logfmtParser{newRecordBuilder(f, f.fixedLayout(func() []string { return keys })), numbers, len(requiredKeys)}
	}
}

func (p *logfmtParser) Info() Info {
	info := p.info(p.producer.name)
	info.Splittable, info.Verbatim = true, true
	return info
}

func (p *logfmtParser) Parse(line []byte, r *model.Record) error {
	return p.skipIfMessage(line, p.parsePairs(line, r))
}

func (p *logfmtParser) parsePairs(line []byte, r *model.Record) error {
	p.beginLine()
	clear(p.fields)
	for rest := line; len(rest) > 0; {
		key, text, isPair := bytes.Cut(rest, []byte("="))
		if !isPair || bytes.IndexByte(key, ' ') >= 0 {
			return p.reject("the line is not key=value pairs", len(line)-len(rest))
		}
		value, after := cutLogfmtValue(text)
		if value == nil {
			return p.reject("a quote opens a value, and does not close", len(line)-len(text))
		}
		if number := p.numbers[string(key)]; number != 0 && p.fields[number] == nil {
			p.fields[number] = value
		}
		rest = after[skipSpaces(after, 0):]
	}
	for number := 1; number <= p.required; number++ {
		if p.fields[number] == nil {
			return p.reject("the line lacks "+p.layout.columns[number].name+"=", len(line))
		}
	}
	return p.build(line, r)
}

// cutLogfmtValue returns the value that text begins with, without its quotes. It is nil if they don't close.
func cutLogfmtValue(text []byte) (value, rest []byte) {
	if len(text) == 0 {
		return text, nil
	}
	var words [1][]byte
	_, rest = splitWords(text, words[:], -1)
	return words[0], rest
}
