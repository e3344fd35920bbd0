package logformat

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/clickmill/clickmill/internal/model"
)

// An awsParser reads the log of a load balancer or of S3. AWS keeps adding fields at the
// end, so a line has all the first fields, and as many of the later ones as there were in its day.
type awsParser struct {
	recordBuilder
	first    *template
	required int // how many of the later fields every line has
}

// awsSyntax returns the syntax of lines that begin with a template, and go on with the later fields as words.
func awsSyntax(first string, required int, later string) syntax {
	compile := sync.OnceValue(func() *template { return mustCompile(first) })
	names := func() []string { return slices.Concat(compile().names(), strings.Fields(later)) }
	return func(f *format) lineParser {
		return &awsParser{newRecordBuilder(f, f.fixedLayout(names)), compile(), required}
	}
}

func (p *awsParser) Info() Info {
	info := p.info(p.producer.name)
	info.Splittable, info.Verbatim = true, true
	return info
}

func (p *awsParser) Parse(line []byte, r *model.Record) error {
	if isComment(line) {
		return ErrSkip
	}
	p.beginLine()
	pos, reason := p.first.scan(line, 0, p.fields[1:])
	if reason != "" {
		return p.reject(reason, pos)
	}
	firstLater := 1 + len(p.first.fields)
	later := p.fields[firstLater:]
	found, rest := splitWords(bytes.TrimPrefix(line[pos:], []byte(" ")), later, p.layout.best[roleAgent]-firstLater)
	hasOpenQuote := found < len(later) && len(rest) > 0
	if found < p.required || hasOpenQuote {
		return p.reject("the line is cut short", len(line)-len(rest))
	}
	return p.build(line, r)
}
