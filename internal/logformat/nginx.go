package logformat

import (
	"errors"
	"regexp"
	"strings"
)

var (
	nginxDirective = regexp.MustCompile(`^(?:log_format\s+)?(?:[\w.-]+\s+)?(?:escape=\w+\s+)?['"]|^log_format\s+\S+\s+(?:escape=\w+\s+)?`)
	nginxWord      = regexp.MustCompile(`^(?:\s|#.*\n)*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")`)
	nginxEnd       = regexp.MustCompile(`^\s*(?:;\s*(?:#.*)?\s*)?$`)
	nginxVariable  = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)\})`)

	// configEscapes undoes the escapes that nginx and Apache have alike.
	configEscapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\n`, "")
)

// nginxDraft reads an nginx log_format: the whole directive, its quoted strings, or their content.
func nginxDraft(config string) (*draft, error) {
	format := nginxFormat(strings.TrimSpace(config))
	if strings.Contains(format, "\n") {
		return nil, errors.New("it holds a line break outside its quoted strings")
	}
	d := &draft{}
	d.json = strings.HasPrefix(format, "{") && strings.Contains(format, `"`)
	done := 0
	for _, m := range nginxVariable.FindAllStringIndex(format, -1) {
		d.text(format[done:m[0]])
		d.field(strings.Trim(format[m[0]:m[1]], "${}"))
		done = m[1]
	}
	d.text(format[done:])
	return d, nil
}

// nginxFormat joins the strings of a directive, as nginx does.
func nginxFormat(config string) string {
	directive := nginxDirective.FindString(config)
	rest := config[len(strings.TrimRight(directive, `'"`)):]
	var words []string
	for m := nginxWord.FindStringSubmatch(rest); m != nil; m = nginxWord.FindStringSubmatch(rest) {
		words, rest = append(words, m[1]+m[2]), rest[len(m[0]):]
	}
	// `"$a" "$b"` is more likely a format of two quoted fields than two strings of a config.
	bare := strings.HasPrefix(config, `"`) && len(words) > 1 && !strings.HasSuffix(config, ";")
	switch {
	case len(words) > 0 && nginxEnd.MatchString(rest) && !bare:
		config = strings.Join(words, "")
	case len(words) == 0 && strings.HasPrefix(config, "log_format"):
		config = strings.TrimSuffix(rest, ";")
	}
	return configEscapes.Replace(config)
}

// mustCompile compiles a built-in format, written in nginx's syntax.
func mustCompile(format string) *template {
	d, err := nginxDraft(format)
	if err != nil {
		panic(err)
	}
	t, err := d.finish()
	if err != nil {
		panic(err)
	}
	return t
}
