package logformat

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	apacheConfig    = regexp.MustCompile(`^(?:(?i:LogFormat)\s+|(?i:CustomLog)\s+(?:"[^"]*"|\S+)\s+)?"((?:[^"\\]|\\.)*)"(?:\s+[\w=!-]+)*$`)
	apacheContinued = regexp.MustCompile(`\\\r?\n`)
	apacheDirective = regexp.MustCompile(`%[<>!,\d]*(?:\{([^}]*)\})?[<>]?(\^..|.|$)`)
)

// apacheNames gives nginx's names for the directives of mod_log_config that have a role.
var apacheNames = map[string]string{
	"a": "remote_addr", "h": "remote_addr", "u": "remote_user", "r": "request", "m": "request_method",
	"U": "uri", "q": "args", "s": "status", "b": "body_bytes_sent", "B": "body_bytes_sent", "O": "bytes_sent",
	"v": "server_name", "V": "host",
}

// apacheDraft reads an Apache LogFormat: the whole directive, its quoted string, or that string's content.
func apacheDraft(config string) (*draft, error) {
	format := apacheContinued.ReplaceAllString(strings.TrimSpace(config), "")
	if m := apacheConfig.FindStringSubmatch(format); m != nil {
		format = m[1]
	}
	format = configEscapes.Replace(format)
	d := &draft{}
	d.json = strings.HasPrefix(format, "{") && strings.Contains(format, `"`)
	done := 0
	for _, span := range apacheDirective.FindAllStringIndex(format, -1) {
		d.text(format[done:span[0]])
		done = span[1]
		m := apacheDirective.FindStringSubmatch(format[span[0]:])
		whole, argument, letter := m[0], m[1], m[2]
		switch {
		case letter == "%":
			d.text("%")
		case letter == "" || !isLetter(letter[0]) && letter[0] != '^':
			return nil, fmt.Errorf("%q is not a directive of Apache's LogFormat", whole)
		case letter == "t":
			d.apacheTime(argument)
		case letter == "i":
			d.field("http_" + strings.ToLower(strings.ReplaceAll(argument, "-", "_")))
		case letter == "C":
			d.field("cookie_" + argument)
		case letter == "o":
			d.field("sent_http_" + argument)
		case letter == "e" || letter == "n":
			d.field(argument)
		case letter == "a" && argument == "c":
			d.field("realip_remote_addr")
		case apacheNames[letter] != "":
			d.field(apacheNames[letter])
		default:
			d.field(whole)
		}
	}
	d.text(format[done:])
	return d, nil
}

// apacheTime adds %t or %{format}t. Apache spells a time with fractions as
// several directives in a row, which become one field.
func (d *draft) apacheTime(format string) {
	format = strings.TrimPrefix(strings.TrimPrefix(format, "begin:"), "end:")
	var last *step
	if n := len(d.steps); n > 0 && len(d.steps[n-1].until) <= 1 {
		last = &d.steps[n-1]
	}
	fraction := strings.HasSuffix(format, "_frac")
	switch {
	case format == "":
		d.text("[")
		d.field("time_local")
		d.text("]")
	case fraction && last != nil && last.name == "msec":
		last.until = ""
	case last != nil && last.name == "time_local" && d.timeFormat != "":
		if !fraction { // a time may always have a fraction
			d.timeFormat += last.until + format
		}
		last.until = ""
	case fraction:
		d.field("%{" + format + "}t")
	case format == "sec" || format == "msec" || format == "usec" || format == "%s":
		d.field("msec")
	default:
		d.timeFormat = format
		d.field("time_local")
	}
}
