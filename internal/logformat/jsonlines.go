package logformat

import (
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// read fills the cells from a line.
func (j *jsonRow) read(line []byte) error {
	if err := j.begin(line); err != nil {
		return err
	}
	j.object(j.root)
	return j.finish()
}

// jsonAccessParser reads the JSON access logs of Caddy, Traefik, nginx and the like.
type jsonAccessParser struct{ jsonRow }

func openJSONAccess(c *config) lineParser { return &jsonAccessParser{newJSONRow(c, &c.jsonAccess)} }

func (p *jsonAccessParser) Info() Info {
	switch {
	case p.layout.names[roleStatus] == "DownstreamStatus":
		return p.info("Traefik JSON")
	case strings.HasPrefix(p.layout.names[rolePage], "request."):
		info := p.info("Caddy JSON")
		info.NoReferer = false // it logs each header that was sent
		return info
	default:
		return p.info("JSON access log")
	}
}

func (p *jsonAccessParser) claims(line []byte) bool {
	if p.read(line) != nil {
		return false
	}
	status := wholeNumber(p.get(roleStatus))
	return p.hasAny(roleAddr, roleForwarded) && p.hasAny(rolePage, roleRequestLine) && status >= 100 && status <= 599
}

func (p *jsonAccessParser) Parse(line []byte, r *model.Record) error {
	if err := p.read(line); err != nil {
		return err
	}
	if !p.hasAny(rolePage, roleRequestLine) {
		return p.reject("the line has no request or path, as the others of this access log have", 0)
	}
	if !p.hasAny(roleTime, roleDate) {
		return p.reject("no key is known as the time: give --log-format json-access and --field time=NAME", 0)
	}
	err := p.fillAccess(line, r)
	if r.Status == model.Absent {
		r.Status = model.Dash // the format has one, so a line without is no page view
	}
	return err
}

// jsonEventParser reads event logs in JSON Lines.
type jsonEventParser struct{ jsonRow }

func openJSONEvents(c *config) lineParser { return &jsonEventParser{newJSONRow(c, &c.events)} }

func (p *jsonEventParser) Info() Info {
	info := p.info("JSON events")
	info.NoReferer = false // any later event may have one
	return info
}

func (p *jsonEventParser) claims(line []byte) bool { return p.read(line) == nil && p.lacks() == "" }

// lacks says why the line that was read is no event, if it isn't.
func (p *jsonEventParser) lacks() string {
	switch {
	case !p.hasAny(roleTime, roleDate):
		return p.glossary.lacks(roleTime, "key")
	case !p.hasAny(rolePage, roleEvent) && (p.unknown || !p.hasAny(roleUser, roleAddr)):
		return p.glossary.lacks(rolePage, "key")
	default:
		return ""
	}
}

func (p *jsonEventParser) Parse(line []byte, r *model.Record) error {
	if err := p.read(line); err != nil {
		return err
	}
	if fault := p.lacks(); fault != "" {
		return p.reject(fault, 0)
	}
	return p.fillEvent(line, r)
}
