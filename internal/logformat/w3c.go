package logformat

import (
	"bytes"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

const (
	fieldsDirective   = "#Fields:"
	softwareDirective = "#Software:"
)

// A w3cParser reads the W3C extended format of IIS and CloudFront, whose
// #Fields: lines name the fields of the lines that follow them.
type w3cParser struct {
	recordBuilder
	names         []string
	otherSoftware bool   // a #Software: line has named a server other than IIS
	problem       string // why no line can be read with these fields
}

func newW3CParser(c *config) lineParser {
	f := c.w3cFormat(iisLog)
	return &w3cParser{recordBuilder: newRecordBuilder(f, f.newLayout(nil)), problem: "no #Fields: line comes before it"}
}

func (p *w3cParser) Info() Info {
	if p.producer.name == iisLog.name {
		return p.info("W3C (IIS)")
	}
	return p.info(p.producer.name)
}

// readDirective reads a line that begins with #.
func (p *w3cParser) readDirective(line []byte) {
	switch {
	case bytesutil.HasPrefix(line, fieldsDirective):
		p.names = strings.Fields(string(line[len(fieldsDirective):]))
	case bytesutil.HasPrefix(line, softwareDirective):
		p.otherSoftware = !bytes.Contains(line, []byte("IIS")) && !bytes.Contains(line, []byte("Internet Information"))
	default:
		return
	}
	if p.names == nil {
		return
	}
	switch {
	case newNameSet(p.names).hasSignatureOf(cloudFrontLog):
		p.format = p.w3cFormat(cloudFrontLog)
	case p.otherSoftware:
		p.format = p.w3cFormat(otherW3CLog)
	default:
		p.format = p.w3cFormat(iisLog)
	}
	p.setLayout(p.newLayout(p.names))
	switch {
	case !p.layout.hasAny(roleTime):
		p.problem = "#Fields: names no time"
	case !p.layout.hasAny(rolePage, roleRequestLine):
		p.problem = "#Fields: names no request, such as cs-uri-stem"
	default:
		p.problem = ""
	}
}

func (p *w3cParser) Parse(line []byte, r *model.Record) error {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark)) // of a file that was appended to another
	if isComment(line) {
		p.readDirective(line)
		return ErrSkip
	}
	if p.problem != "" {
		return p.reject(p.problem, 0)
	}
	p.beginLine()
	fields := p.fields[1:]
	line = bytes.TrimRight(line, " ")
	found, rest := splitAt('\t', line, fields)
	if found == 1 {
		found, rest = splitWords(line, fields, -1)
		if found < len(fields) { // a quote that a client sent may have opened what nothing closes
			found, rest = splitAt(' ', line, fields)
		}
	}
	if found < len(fields) || len(bytes.TrimSpace(rest)) > 0 {
		return p.reject("the line has more or fewer fields than #Fields: names", len(line)-len(rest))
	}
	return p.build(line, r)
}
