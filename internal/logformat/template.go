package logformat

import (
	"fmt"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// A draft is a log format as its server's syntax gives it, before the shapes of its fields are known.
type draft struct {
	template
	timeFormat string // strftime's, where the format spells out its time
}

func (d *draft) text(text string) {
	if n := len(d.steps); n > 0 {
		d.steps[n-1].until += text
	} else {
		d.lead += text
	}
}

// field adds a field, under the name that nginx has for it.
func (d *draft) field(name string) {
	n := len(d.steps)
	if n > 0 && d.steps[n-1].until == "" && roleOf(d.steps[n-1].name) == rolePage && (name == "is_args" || roleOf(name) == roleQuery) {
		return // $uri$is_args$args is one field
	}
	d.steps = append(d.steps, step{name: name})
}

// roleOf returns the role of an access log's field, or roleCount if it has none.
func roleOf(name string) role {
	if m, ok := accessNames[plainName(name)]; ok {
		return m.role
	}
	return roleCount
}

// finish works out how to find the end of each field.
func (d *draft) finish() (*template, error) {
	for i := range d.steps {
		s, later := &d.steps[i], d.steps[i+1:]
		role := roleOf(s.name)
		s.missing = fmt.Sprintf("the line lacks %s, or the %#q after it", s.name, s.until)
		if s.until == "" {
			s.missing = "the line ends before " + s.name
		}
		if s.until == "" && len(later) > 0 {
			next := roleOf(later[0].name)
			switch {
			case role == roleHost && next == rolePage:
				s.shape = shapeHost
			case role == roleCount && next == roleCount:
				s.shape = shapeJoined
			default:
				return nil, fmt.Errorf("nothing stands between %s and %s, so they can't be told apart", s.name, later[0].name)
			}
			continue
		}
		d.shape(s, role, later)
	}
	return &d.template, nil
}

func (d *draft) shape(s *step, role role, later []step) {
	switch {
	case strings.HasPrefix(s.until, `"`):
		if s.shape = shapeQuoted; role == roleAgent && !d.json {
			s.shape = shapeAgent
		}
	case s.until == "":
		if s.shape, s.inner = shapeWord, strings.Count(d.sample(s), " "); holdsSpaces(role) || role == roleCount {
			s.shape = shapeRest
		}
	case role == roleTime:
		s.inner = strings.Count(d.sample(s), s.until)
	case role == roleUser && len(later) > 0 && later[0].name == "time_local" && d.timeFormat == "":
		s.shape = shapeUser
	case role == roleRequestLine && s.until == " ":
		s.shape = shapeRequest
	case role == roleAddr || role == roleForwarded || strings.HasPrefix(s.name, "upstream_"):
		s.shape = shapeList
	case holdsSpaces(role) && s.until == " ":
		spaces := 0
		for i := range later {
			if holdsSpaces(roleOf(later[i].name)) || strings.Contains(later[i].until, `"`) {
				return
			}
			spaces += strings.Count(d.sample(&later[i])+later[i].until, " ")
		}
		s.shape, s.inner = shapeSurplus, spaces
	}
}

func holdsSpaces(r role) bool {
	return r == roleAgent || r == roleCookies || r == roleUser || r == roleRequestLine
}

// sample returns text with the punctuation that a field is known to hold.
func (d *draft) sample(s *step) string {
	switch {
	case s.name == "time_local" && d.timeFormat != "":
		return sampleTime.Format(goLayout(d.timeFormat))
	case s.name == "time_local":
		return "02/Jan/2006:15:04:05 +0000"
	default:
		return ""
	}
}

func (t *template) names() []string {
	names := make([]string, len(t.steps))
	for i, s := range t.steps {
		names[i] = s.name
	}
	return names
}

// A textFormat is an access log that one template describes.
type textFormat struct {
	name     string
	template *template
	layout   *layout
}

func (c *config) textFormat(name string, t *template) *textFormat {
	return &textFormat{name, t, c.access.layOut(t.names())}
}

func (f *textFormat) open(c *config) lineParser { return &textParser{f, newRow(c, f.layout)} }

type textParser struct {
	format *textFormat
	row
}

func (p *textParser) Info() Info {
	info := p.layout.info(p.format.name, p.extra)
	info.Splittable, info.Verbatim = true, !p.format.template.json
	return info
}

func (p *textParser) Parse(line []byte, r *model.Record) error {
	p.buf = p.buf[:0]
	t := p.format.template
	if isComment(line) && !strings.HasPrefix(t.lead, "#") {
		return ErrSkip
	}
	if end, fault := t.scan(line, 0, p.cells[1:]); fault != "" {
		return p.reject(fault, end)
	}
	if t.json {
		for i, cell := range p.cells {
			p.cells[i] = p.unescape(cell)
		}
	}
	return p.fillAccess(line, r)
}

func isComment(line []byte) bool { return hasPrefix(line, "#") }
