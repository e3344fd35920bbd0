package logformat

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

var (
	apacheConfig    = regexp.MustCompile(`^(?:(?i:LogFormat)\s+|(?i:CustomLog)\s+(?:"[^"]*"|\S+)\s+)?"((?:[^"\\]|\\.)*)"(?:\s+[\w=!-]+)*$`)
	apacheContinued = regexp.MustCompile(`\\\r?\n`)
	apacheDirective = regexp.MustCompile(`%[<>!,\d]*(?:\{([^}]*)\})?[<>]?(\^..|.|$)`)
)

// apacheNames gives nginx's names for the directives of mod_log_config.
var apacheNames = map[string]string{
	"a": "remote_addr", "h": "remote_addr", "u": "remote_user", "r": "request", "m": "request_method",
	"U": "uri", "q": "args", "H": "server_protocol", "b": "body_bytes_sent", "B": "body_bytes_sent", "O": "bytes_sent",
	"v": "server_name", "V": "host", "D": "request_time_us",
}

// parseApacheFormat reads an Apache LogFormat: the whole directive, its quoted string, or that string's content.
func parseApacheFormat(config string) (*templateBuilder, error) {
	format := apacheContinued.ReplaceAllString(strings.TrimSpace(config), "")
	if match := apacheConfig.FindStringSubmatch(format); match != nil {
		format = match[1]
	}
	format = configEscapes.Replace(format)
	b := newTemplateBuilder(format)
	done := 0
	for _, at := range apacheDirective.FindAllStringIndex(format, -1) {
		b.addText(format[done:at[0]])
		done = at[1]
		match := apacheDirective.FindStringSubmatch(format[at[0]:])
		directive, argument, letter := match[0], match[1], match[2]
		switch {
		case letter == "%":
			b.addText("%")
		case letter == "" || !bytesutil.IsLetter(letter[0]) && letter[0] != '^':
			return nil, fmt.Errorf("%q is not a directive of Apache's LogFormat", directive)
		case letter == "t":
			b.addApacheTime(argument)
		default:
			b.addField(apacheFieldName(directive, argument, letter))
		}
	}
	b.addText(format[done:])
	return b, nil
}

// apacheFieldName returns the name of the field that a directive such as %{argument}letter logs.
func apacheFieldName(directive, argument, letter string) string {
	header := strings.ToLower(strings.ReplaceAll(argument, "-", "_"))
	switch {
	case letter == "i":
		return "http_" + header
	case letter == "o":
		return "sent_http_" + header
	case letter == "C":
		return "cookie_" + argument
	case letter == "e" || letter == "n":
		return argument
	case letter == "a" && argument == "c":
		return "realip_remote_addr"
	case letter == "s" && strings.Contains(directive, ">"):
		return "status"
	case letter == "s": // from before any internal redirect, so not always what the client got
		return "original_status"
	case letter == "T" && (argument == "ms" || argument == "us"):
		return "request_time_" + argument
	case letter == "T":
		return "request_time"
	default:
		return cmp.Or(apacheNames[letter], directive)
	}
}

// addApacheTime adds %t or %{format}t. For a time with a fraction, Apache needs
// several such directives in a row. They become one field.
func (b *templateBuilder) addApacheTime(format string) {
	format = strings.TrimPrefix(strings.TrimPrefix(format, "begin:"), "end:")
	isFraction := strings.HasSuffix(format, "_frac")
	last := b.lastField()
	adjoinsLast := last != nil && len(last.delimiter) <= 1
	switch {
	case format == "":
		b.addText("[")
		b.addField("time_local")
		b.addText("]")
	case adjoinsLast && last.name == "msec" && isFraction:
		last.delimiter = ""
	case adjoinsLast && last.name == "time_local" && b.timeFormat != "":
		if !isFraction { // every time format allows a fraction
			b.timeFormat += last.delimiter + format
		}
		last.delimiter = ""
	case isFraction:
		b.addField("%{" + format + "}t")
	case format == "sec" || format == "msec" || format == "usec" || format == "%s":
		b.addField("msec")
	default:
		b.timeFormat = format
		b.addField("time_local")
	}
}
