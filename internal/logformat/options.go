package logformat

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/clickmill/clickmill/internal/model"
)

// A config is Options, compiled. Parsers share it.
type config struct {
	key string // the options that it was made from

	fieldFlags     [roleCount]string // the name that --field gives for each role
	extra          []string
	keptFields     []string
	columns        []string // of --columns
	trustedProxies model.Networks
	timeFormat     timeFormat
	choice         formatChoice

	// readsCookiesOrExtra is set if a flag names a cookie, or a field for --uid.
	readsCookiesOrExtra bool

	formatsMutex sync.Mutex
	formats      map[formatKey]*format // made when they are first needed
}

type formatKey struct {
	producer *producer
	w3c      bool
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

func (o *Options) compile() (c *config, err error) {
	c = &config{extra: slices.Clone(o.Extra), keptFields: slices.Clone(o.KeptFields), formats: map[formatKey]*format{}}
	if c.fieldFlags, err = givenNames(o.Fields); err != nil {
		return nil, err
	}
	namesCookie := slices.ContainsFunc(c.fieldFlags[:], func(name string) bool { return strings.HasPrefix(name, cookiePrefix) })
	c.readsCookiesOrExtra = namesCookie || len(c.extra) > 0
	if c.timeFormat, err = compileTimeFormat(o.TimeFormat); err != nil {
		return nil, model.Refusef("--time-format %q: %w; write it like '%%d/%%m/%%Y %%H:%%M:%%S'", o.TimeFormat, err)
	}
	if c.trustedProxies, err = model.ParseNetworks("--trusted-proxy", o.TrustedProxies); err != nil {
		return nil, err
	}
	if err := c.setChoice(o.Format); err != nil {
		return nil, model.Refusef("--log-format %q: %w", o.Format, err)
	}
	if len(o.Columns) > 0 {
		columns := strings.Join(o.Columns, ",")
		c.columns = strings.Split(columns, ",")
		if problem := c.tableOf(dialect{}, c.columns, nil).missingRole(); problem != "" {
			return nil, model.Refusef("--columns %s: %s", columns, problem)
		}
	}
	return c, nil
}

// givenNames returns the name that --field gives for each role.
func givenNames(fields map[string]string) (given [roleCount]string, err error) {
	for _, roleName := range slices.Sorted(maps.Keys(fields)) {
		r, name := roleNamed(strings.ToLower(roleName)), fields[roleName]
		if r == noRole || roleTable[r].given == 0 || name == "" {
			return given, model.Refusef("--field %q is not ROLE=NAME, with one of the roles %s", roleName+"="+name, strings.Join(givenRoles(), ", "))
		}
		if strings.HasPrefix(name, cookiePrefix) && r != roleUser && r != roleDevice && r != roleSession {
			return given, model.Refusef("--field %q: only user, device and session can be a cookie", roleName+"="+name)
		}
		given[r] = name
	}
	return given, nil
}

// givenRoles returns the roles that --field can name.
func givenRoles() (names []string) {
	for _, r := range roleTable {
		if r.given != 0 {
			names = append(names, r.name)
		}
	}
	return names
}

// setChoice reads the value of --log-format.
func (c *config) setChoice(logFormat string) error {
	switch {
	case logFormat == "" || logFormat == "auto":
		c.choice = anyFormat()
		return nil
	case nginxVariable.MatchString(logFormat):
		return c.setCustomFormat(parseNginxFormat(logFormat))
	case strings.Contains(logFormat, "%"):
		return c.setCustomFormat(parseApacheFormat(logFormat))
	}
	choices := namedChoices()
	choice, known := choices[strings.ReplaceAll(strings.ToLower(logFormat), "_", "-")]
	if !known {
		return fmt.Errorf("give an nginx log_format, an Apache LogFormat, or one of %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	c.choice = choice
	return nil
}

// setCustomFormat takes the results of parsing an nginx or Apache format.
func (c *config) setCustomFormat(builder *templateBuilder, err error) error {
	if err != nil {
		return err
	}
	t, err := builder.build()
	if err != nil {
		return err
	}
	custom := &producer{name: "custom", syntax: templateSyntax(t)}
	switch l := c.formatOf(custom).fixedLayout(t.names); {
	case !l.hasAny(roleTime):
		return errors.New("it has no time, such as $time_local, $time_iso8601, $msec or %t")
	case !l.hasAny(roleRequestLine, rolePage):
		return errors.New("it has no request, such as $request, $request_uri, %r or %U")
	}
	if builder.timeFormat != "" {
		if c.timeFormat, err = compileTimeFormat(builder.timeFormat); err != nil {
			return fmt.Errorf("its time %q: %w", builder.timeFormat, err)
		}
	}
	c.choice = formatChoice{fixed: []*producer{custom}}
	return nil
}

func (c *config) formatOf(p *producer) *format { return c.cachedFormat(formatKey{producer: p}) }

// w3cFormat returns the format of a producer's W3C logs, as opposed to its JSON or CSV.
func (c *config) w3cFormat(p *producer) *format { return c.cachedFormat(formatKey{p, true}) }

func (c *config) cachedFormat(key formatKey) *format {
	c.formatsMutex.Lock()
	defer c.formatsMutex.Unlock()
	if c.formats[key] == nil {
		p := *key.producer
		if key.w3c {
			p.syntax = func(*format) lineParser { return newW3CParser(c) }
		}
		c.formats[key] = &format{producer: &p, config: c, mapping: newMapping(&p, c)}
	}
	return c.formats[key]
}
