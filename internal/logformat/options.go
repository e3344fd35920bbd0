package logformat

import (
	"errors"
	"fmt"
	"maps"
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
	choice     choice

	access, aws, jsonAccess, events, app glossary

	columns    *layout // of --columns, if it is given
	combined   *layout
	oldIngress *textFormat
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
	mapped, err := mapFields(o.Fields)
	if err != nil {
		return nil, err
	}
	extra := slices.Clone(o.Extra)
	c := &config{
		extra:      extra,
		access:     newGlossary(accessNames, [roleCount]string{}, extra),
		aws:        newGlossary(awsNames, [roleCount]string{}, extra),
		jsonAccess: newGlossary(accessNames, mapped, extra),
		events:     newGlossary(eventNames, mapped, extra),
		app:        newGlossary(appNames, appMapping(mapped), extra),
	}
	c.combined = c.access.layOut(combinedNames)
	c.oldIngress = c.textFormat("ingress-nginx", oldIngress)

	if c.timeFormat, err = compileTimeFormat(o.TimeFormat); err != nil {
		return nil, model.Refusef("--time-format %q: %w; write it like '%%d/%%m/%%Y %%H:%%M:%%S'", o.TimeFormat, err)
	}
	if c.proxies.trusted, err = model.ParseNetworks("--trusted-proxy", o.TrustedProxies); err != nil {
		return nil, err
	}
	if len(o.Columns) > 0 {
		c.columns = c.events.layOut(strings.Split(strings.Join(o.Columns, ","), ","))
		if fault := c.columnsLack(c.columns); fault != "" {
			return nil, model.Refusef("--columns %s: %s", strings.Join(o.Columns, ","), fault)
		}
	}
	if err := c.setFormat(o.Format, len(o.Fields) > 0); err != nil {
		return nil, model.Refusef("--log-format %q: %w", o.Format, err)
	}
	return c, nil
}

// mapFields returns the name that --field gives for each role.
func mapFields(fields map[string]string) (mapped [roleCount]string, err error) {
	names := make([]string, len(mappable))
	for i, role := range mappable {
		names[i] = roleNames[role]
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		i := slices.Index(names, strings.ToLower(name))
		if i < 0 || fields[name] == "" {
			return mapped, model.Refusef("--field %q is not ROLE=NAME, with one of the roles %s", name+"="+fields[name], strings.Join(names, ", "))
		}
		mapped[mappable[i]] = fields[name]
	}
	return mapped, nil
}

// appMapping keeps of --field what an app log can use. The rest is meant for the event logs of the run.
func appMapping(mapped [roleCount]string) (kept [roleCount]string) {
	for r, name := range mapped {
		if strings.HasPrefix(name, "common.") || role(r) == roleReceived {
			kept[r] = name
		}
	}
	return kept
}

func (c *config) setFormat(format string, hasFields bool) (err error) {
	var d *draft
	switch {
	case format == "" || format == "auto":
		json := []candidate{appLog, jsonAccessLog, jsonEventLog}
		if hasFields {
			json = []candidate{appLog, jsonEventLog}
		}
		c.choice = choice{candidates: slices.Concat(textLogs, json), w3c: true, table: true}
		return nil
	case nginxVariable.MatchString(format):
		d, err = nginxDraft(format)
	case strings.Contains(format, "%"):
		d, err = apacheDraft(format)
	default:
		var known bool
		if c.choice, known = namedFormats[strings.ReplaceAll(strings.ToLower(format), "_", "-")]; !known {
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
	c.choice = choice{candidates: []candidate{{open: f.open}}}
	return nil
}
