package logformat

import (
	"bytes"
	"iter"

	"github.com/clickmill/clickmill/internal/model"
)

// A lineParser is a Parser that is built on a row.
type lineParser interface {
	Parser
	base() *row
}

// An opener returns a new parser of one format.
type opener func(*config) lineParser

// A candidate is a format that a line can be recognised in, whatever lines came before it.
type candidate struct {
	open opener
	json bool
}

// The candidates. Where a line fits several, the first has it.
var (
	oldIngressLog = candidate{open: func(c *config) lineParser { return c.oldIngress.open(c) }}
	combinedLog   = candidate{open: openCombined}
	albLog        = candidate{open: albFormat.open}
	elbLog        = candidate{open: elbFormat.open}
	s3Log         = candidate{open: s3Format.open}
	appLog        = candidate{open: openApp, json: true}
	jsonAccessLog = candidate{open: openJSONAccess, json: true}
	jsonEventLog  = candidate{open: openJSONEvents, json: true}

	textLogs = []candidate{oldIngressLog, combinedLog, albLog, elbLog, s3Log}
)

// A choice is the formats that a file may be in.
type choice struct {
	candidates []candidate
	w3c, table bool
}

// namedFormats are the names that --log-format takes.
var namedFormats = map[string]choice{
	"combined":       {candidates: []candidate{combinedLog}},
	"common":         {candidates: []candidate{combinedLog}},
	"vhost-combined": {candidates: []candidate{combinedLog}},
	"main":           {candidates: []candidate{combinedLog}},
	"ingress-nginx":  {candidates: []candidate{oldIngressLog, combinedLog}},
	"alb":            {candidates: []candidate{albLog}},
	"elb":            {candidates: []candidate{elbLog}},
	"s3":             {candidates: []candidate{s3Log}},
	"cloudfront":     {w3c: true},
	"iis":            {w3c: true},
	"w3c":            {w3c: true},
	"caddy":          {candidates: []candidate{jsonAccessLog}},
	"traefik":        {candidates: []candidate{jsonAccessLog}},
	"json-access":    {candidates: []candidate{jsonAccessLog}},
	"json-events":    {candidates: []candidate{jsonEventLog}},
	"app":            {candidates: []candidate{appLog}},
	"json":           {candidates: []candidate{appLog, jsonAccessLog, jsonEventLog}},
	"csv":            {table: true},
	"tsv":            {table: true},
}

const (
	// quorum is how many lines settle a format. Later lines change nothing, so a
	// file that grows keeps its format; and an odd first line does not decide.
	quorum = 5
	// maxTitles is how far down a header is looked for.
	maxTitles = 100
)

// Detect returns the parser for the file that begins with head. If no format
// fits, the parser's rejects say why. The only error is that of Options.Check.
func Detect(head []byte, o *Options) (Parser, error) {
	c, err := o.compiled()
	if err != nil {
		return nil, err
	}
	// However much more the caller has read, a file has one format.
	if head = bytes.TrimLeft(head, "\x00"); len(head) >= HeadSize {
		head = head[:HeadSize]
		head = head[:bytes.LastIndexByte(head, newlineOf(head))+1]
	}
	newline := newlineOf(head)
	open := c.choose(head, newline)
	parser := open(c)
	parser.base().newline = newline
	orders := study(parser, head)
	info := parser.Info()
	if !info.Splittable { // it has read on past the header
		parser = open(c)
		parser.base().newline = newline
	}
	info.Splittable = info.Splittable && newline == '\n'
	parser.base().times = timeReader{format: c.timeFormat}
	if c.timeFormat.orders == 0 {
		parser.base().times.format.orders = orders
	}
	return &described{parser, info}, nil
}

// A described parser keeps to what the head of its file showed, whatever lines it is given.
type described struct {
	lineParser
	info Info
}

func (p *described) Info() Info { return p.info }

// newlineOf returns the byte that ends the lines of a file. Excel for Mac ends them with CR alone.
func newlineOf(head []byte) byte {
	if cr := bytes.IndexByte(head, '\r'); cr >= 0 && cr < len(head)-1 && bytes.IndexByte(head, '\n') < 0 {
		return '\r'
	}
	return '\n'
}

// choose returns the format of a file.
func (c *config) choose(head []byte, newline byte) opener {
	if len(c.choice.candidates) == 1 {
		return c.choice.candidates[0].open
	}
	if c.choice.w3c && !c.choice.table {
		return openW3C
	}
	undecided := newUndecided(c)
	undecided.newline = newline
	votes, leader := make([]int, len(c.choice.candidates)), -1
	var titles [][]byte
	for line := range records(head, undecided.End) {
		if i := undecided.recognise(line); i >= 0 {
			if votes[i]++; leader < 0 || votes[i] > votes[leader] {
				leader = i
			}
			if votes[i] == quorum {
				break
			}
		}
		if leader >= 0 || isJSON(line) {
			continue
		}
		if c.choice.w3c && hasPrefix(line, fieldsDirective) {
			return openW3C
		}
		if c.choice.table && len(titles) < maxTitles && !isEmptyRow(line) {
			if h, ok := c.headerAt(line, newline); ok {
				h.titles = c.countTitles(h, titles)
				return h.open
			}
			titles = append(titles, line)
		}
	}
	if leader >= 0 {
		return c.choice.candidates[leader].open
	}
	if start := bytes.TrimLeft(head, "[ \t\r\n"); hasPrefix(start, "{") {
		undecided.advice = faultJSON + ": JSON must have one on each line, as jq -c writes it"
	} else {
		undecided.advice = c.tableFault(titles, newline)
	}
	return func(*config) lineParser { return undecided }
}

// fits reports whether p reads line as a record, or would if it were told the order of its date.
func fits(p Parser, line []byte) bool {
	err := p.Parse(line, new(model.Record))
	return err == nil || model.IsRefusal(err)
}

// study has p read the first records, so that it can describe them. Where
// dates don't begin with their year it reads on, and returns the orders of day,
// month and year that fit them all: one 13/03/2024 settles what 05/03/2024 is.
func study(p lineParser, head []byte) orderSet {
	orders, parsed := yearFirst|dayFirst|monthFirst, 0
	var r model.Record
	for line := range records(head, p.End) {
		p.base().times.fitted = 0
		err := p.Parse(line, &r)
		if err != nil && !model.IsRefusal(err) {
			continue
		}
		if fitted := p.base().times.fitted; fitted != 0 {
			orders &= fitted
		} else if parsed++; parsed >= quorum && orders == yearFirst|dayFirst|monthFirst {
			break
		}
	}
	if orders == yearFirst|dayFirst|monthFirst {
		return 0
	}
	return orders
}

// records yields the records of head that are not blank, as Parse takes them.
func records(head []byte, end func([]byte, bool) int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(head) > 0 {
			n := end(head, true)
			if n < 0 {
				n = len(head)
			}
			line := bytes.TrimRight(bytes.TrimLeft(head[:n], "\x00"), "\r\x00")
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
			if head = head[min(n+1, len(head)):]; len(bytes.TrimSpace(line)) > 0 && !yield(line) {
				return
			}
		}
	}
}
