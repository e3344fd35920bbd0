package logformat

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/clickmill/clickmill/internal/model"
)

// mappable are the roles that --field can name.
var mappable = []role{roleTime, roleDate, roleUser, rolePage, roleEvent, roleAddr, roleReferer, roleAgent, roleSession, roleReceived}

// A config is Options compiled. Parsers share it, and don't change it.
type config struct {
	key        string // the options that it was made from
	extra      []string
	proxies    proxies
	timeFormat timeFormat
	columns    []string
	hasFields  bool

	access, events glossary
	combined       *layout
	oldIngress     *textFormat
	// given makes the parser that --log-format asks for, if it is given.
	given func(c *config, head sample) Parser
}

// lastConfig saves compiling the same options for every file of a run.
var lastConfig atomic.Pointer[config]

// Check refuses options that no log could be read with.
func (o *Options) Check() error {
	_, err := o.compiled()
	return err
}

func (o *Options) compiled() (*config, error) {
	key := fmt.Sprintf("%q", *o)
	if c := lastConfig.Load(); c != nil && c.key == key {
		return c, nil
	}
	c, err := o.compile()
	if err != nil {
		return nil, err
	}
	c.key = key
	lastConfig.Store(c)
	return c, nil
}

func (o *Options) compile() (*config, error) {
	extra := slices.Clone(o.Extra)
	c := &config{
		extra:  extra,
		access: glossary{usual: accessNames, extra: extra},
		events: glossary{usual: eventNames, extra: extra},
	}
	c.combined = c.access.layOut(combinedNames)
	c.oldIngress = c.textFormat("ingress-nginx", oldIngress)

	var err error
	if c.timeFormat, err = compileTimeFormat(o.TimeFormat); err != nil {
		return nil, model.Refusef("--time-format %q: %w; write it like '%%d/%%m/%%Y %%H:%%M:%%S'", o.TimeFormat, err)
	}
	for _, text := range o.TrustedProxies {
		network, err := netip.ParsePrefix(text)
		if ip, notIP := netip.ParseAddr(text); notIP == nil {
			network, err = ip.Prefix(ip.BitLen())
		}
		if err != nil {
			return nil, model.Refusef("--trusted-proxy %q is not a network like 203.0.113.0/24", text)
		}
		c.proxies = append(c.proxies, network)
	}
	if err := c.setFields(o.Fields); err != nil {
		return nil, err
	}
	if err := c.setFormat(o.Format); err != nil {
		return nil, model.Refusef("--log-format %q: %w", o.Format, err)
	}
	return c, nil
}

func (c *config) setFields(fields map[string]string) error {
	names := make([]string, len(mappable))
	for i, role := range mappable {
		names[i] = roleNames[role]
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		i := slices.Index(names, name)
		if i < 0 || fields[name] == "" {
			return model.Refusef("--field %q is not ROLE=NAME, with one of the roles %s", name+"="+fields[name], strings.Join(names, ", "))
		}
		c.events.mapped[mappable[i]], c.hasFields = fields[name], true
	}
	return nil
}

func (c *config) setFormat(format string) (err error) {
	var d *draft
	switch {
	case format == "" || format == "auto":
		return nil
	case nginxVariable.MatchString(format):
		d, err = nginxDraft(format)
	case strings.Contains(format, "%"):
		d, err = apacheDraft(format)
	default:
		if c.given = namedFormats[strings.ToLower(format)]; c.given == nil {
			return fmt.Errorf("give an nginx log_format, an Apache LogFormat, or one of %s",
				strings.Join(slices.Sorted(maps.Keys(namedFormats)), ", "))
		}
		return nil
	}
	if err != nil {
		return err
	}
	t, err := d.finish()
	if err != nil {
		return err
	}
	f := c.textFormat("custom", t)
	switch {
	case !f.layout.has(roleTime):
		return errors.New("it has no time, such as $time_local, $time_iso8601, $msec or %t")
	case !f.layout.has(roleRequestLine, rolePage):
		return errors.New("it has no request, such as $request, $request_uri, %r or %U")
	case d.timeFormat != "":
		if c.timeFormat, err = compileTimeFormat(d.timeFormat); err != nil {
			return fmt.Errorf("its time %q: %w", d.timeFormat, err)
		}
	}
	c.given = func(c *config, _ sample) Parser { return f.newParser(c) }
	return nil
}
