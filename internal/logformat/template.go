package logformat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// A templateBuilder collects the fields and fixed texts of an nginx or Apache format, in order.
type templateBuilder struct {
	template
	timeFormat string // strftime's, where the format gives one for its time
}

func newTemplateBuilder(format string) *templateBuilder {
	b := &templateBuilder{}
	b.json = strings.HasPrefix(format, "{") && strings.Contains(format, `"`)
	return b
}

// lastField returns the field that was added last, or nil.
func (b *templateBuilder) lastField() *templateField {
	if len(b.fields) == 0 {
		return nil
	}
	return &b.fields[len(b.fields)-1]
}

func (b *templateBuilder) addText(text string) {
	if last := b.lastField(); last != nil {
		last.delimiter += text
	} else {
		b.prefix += text
	}
}

// addField adds a field, under the name that nginx has for it.
func (b *templateBuilder) addField(name string) {
	last := b.lastField()
	followsPath := last != nil && last.delimiter == "" && accessRole(last.name) == rolePage
	if followsPath && (name == "is_args" || accessRole(name) == roleQuery) {
		return // $uri$is_args$args is one field
	}
	b.fields = append(b.fields, templateField{name: name})
}

// build decides how to find the end of each field.
func (b *templateBuilder) build() (*template, error) {
	for i := range b.fields {
		f := &b.fields[i]
		later := b.fields[i+1:]
		f.missing = fmt.Sprintf("the line lacks %s, or the %#q after it", f.name, f.delimiter)
		if f.delimiter == "" {
			f.missing = "the line ends before " + f.name
		}
		if f.delimiter != "" || len(later) == 0 {
			b.chooseEnd(f, later)
			continue
		}
		switch role, next := accessRole(f.name), accessRole(later[0].name); {
		case role == roleHost && next == rolePage:
			f.end = endsAtPath
		case role.isOptional() && next.isOptional():
			f.end = endsAtOnce
			later[0].name = f.name + later[0].name // it holds both, so it fills no role
		default:
			return nil, fmt.Errorf("nothing stands between %s and %s, so they can't be told apart", f.name, later[0].name)
		}
	}
	return &b.template, nil
}

func (b *templateBuilder) chooseEnd(f *templateField, later []templateField) {
	role := accessRole(f.name)
	next := ""
	if len(later) > 0 {
		next = later[0].name
	}
	switch {
	case strings.HasPrefix(f.delimiter, `"`) && role == roleAgent && !b.json:
		f.end = endsAtLastQuote
	case strings.HasPrefix(f.delimiter, `"`):
		f.end = endsAtQuote
	case f.delimiter == "" && (mayHoldSpaces(role) || isDecodedPath(f.name) || role == noRole || role == roleContentType):
		f.end = endsWithLine
	case f.delimiter == "":
		f.end = endsAtSpace
		f.skipped = strings.Count(b.sampleValue(f), " ")
	case role == roleTime:
		f.skipped = strings.Count(b.sampleValue(f), f.delimiter)
	case role == roleUser && next == "time_local" && b.timeFormat == "":
		f.end = endsBeforeTime
	case role == roleRequestLine && f.delimiter == " ":
		f.end = endsAfterProtocol
	case isDecodedPath(f.name) && f.delimiter == " " && next == "server_protocol":
		f.end = endsBeforeProtocol
	case role == roleAddr || role == roleForwarded || role == roleContentType || strings.HasPrefix(f.name, "upstream_"):
		f.end = endsAfterList
	case mayHoldSpaces(role) && f.delimiter == " ":
		if spaces, known := b.countSpaces(later); known {
			f.end = endsBeforeLastWords
			f.skipped = spaces
		}
	}
}

// countSpaces returns how many spaces a line has from the first of fields on, if that is the same for every line.
func (b *templateBuilder) countSpaces(fields []templateField) (spaces int, known bool) {
	for i := range fields {
		f := &fields[i]
		if mayHoldSpaces(accessRole(f.name)) || strings.Contains(f.delimiter, `"`) {
			return 0, false
		}
		spaces += strings.Count(b.sampleValue(f)+f.delimiter, " ")
	}
	return spaces, true
}

func mayHoldSpaces(r role) bool {
	return r == roleAgent || r == roleCookies || r == roleUser || r == roleRequestLine
}

// isDecodedPath is true of nginx's $uri and Apache's %U, in which %20 has become a space.
func isDecodedPath(name string) bool { return name == "uri" || name == "document_uri" }

// sampleValue returns a text with the punctuation that a field is known to hold.
func (b *templateBuilder) sampleValue(f *templateField) string {
	switch {
	case f.name == "time_local" && b.timeFormat != "":
		return sampleTime.Format(goLayout(b.timeFormat))
	case f.name == "time_local":
		return "02/Jan/2006:15:04:05 +0000"
	default:
		return ""
	}
}

// A templateParser reads an access log that one template describes.
type templateParser struct {
	recordBuilder
	template template
	// path is the template's decoded path, if a space ends it. Such a path may also hold spaces.
	path *templateField
	// firstStatus is the place in fields of Apache's %s, if there is such a path, or else 0.
	// Beside %>s it fills no role, so nothing else would notice a word of the path there.
	firstStatus int
}

// templateSyntax returns the syntax of the lines that t describes.
func templateSyntax(t *template) syntax {
	return func(f *format) lineParser {
		p := &templateParser{recordBuilder: newRecordBuilder(f, f.fixedLayout(t.names)), template: *t}
		i := slices.IndexFunc(t.fields, func(f templateField) bool {
			return isDecodedPath(f.name) && f.end == endsAtDelimiter && f.delimiter == " "
		})
		if i >= 0 {
			p.template.fields = slices.Clone(t.fields)
			p.path = &p.template.fields[i]
			p.firstStatus = 1 + slices.Index(t.names(), "original_status")
		}
		return p
	}
}

func (p *templateParser) Info() Info {
	info := p.info(p.producer.name)
	info.Splittable = true
	info.Verbatim = !p.template.json
	return info
}

func (p *templateParser) Parse(line []byte, r *model.Record) error {
	if isComment(line) && !strings.HasPrefix(p.template.prefix, "#") {
		return ErrSkip
	}
	err := p.parseOnce(line, r)
	if !p.isReject(err) {
		return err
	}
	if p.path != nil && p.parseWithLongerPath(line, r) {
		return nil
	}
	return p.skipIfMessage(line, err)
}

func (p *templateParser) parseOnce(line []byte, r *model.Record) error {
	p.beginLine()
	if end, reason := p.template.scan(line, 0, p.fields[1:]); reason != "" {
		return p.reject(reason, end)
	}
	if p.firstStatus > 0 {
		if status := p.fields[p.firstStatus]; hasExportedValue(status) && !isHTTPStatus(status) {
			return p.rejectField("the status is not a number of three digits", line, status)
		}
	}
	if p.template.json {
		for i, field := range p.fields {
			p.fields[i] = p.unescape(field)
		}
	}
	return p.build(line, r)
}

// maxPathSpaces bounds the work that is spent on a line which does not match.
const maxPathSpaces = 32

// parseWithLongerPath tries a rejected line again, with more and more of its spaces taken as part of the path.
func (p *templateParser) parseWithLongerPath(line []byte, r *model.Record) (parsed bool) {
	firstReject := p.rejected
	for spaces := 1; spaces <= maxPathSpaces && !parsed; spaces++ {
		p.path.skipped = spaces
		parsed = p.parseOnce(line, r) == nil
	}
	p.path.skipped = 0
	p.rejected = firstReject
	return parsed
}
