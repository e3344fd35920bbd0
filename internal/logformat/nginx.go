package logformat

import (
	"errors"
	"regexp"
	"strings"
)

var (
	nginxDirective = regexp.MustCompile(`^(?:log_format\s+)?(?:[\w.-]+\s+)?(?:escape=\w+\s+)?['"]|^log_format\s+\S+\s+(?:escape=\w+\s+)?`)
	nginxString    = regexp.MustCompile(`^(?:\s|#.*\n)*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")`)
	nginxEnd       = regexp.MustCompile(`^\s*(?:;\s*(?:#.*)?\s*)?$`)
	nginxVariable  = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)\})`)

	// configEscapes undoes the escapes that nginx and Apache have alike.
	configEscapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\n`, "")
)

// parseNginxFormat reads an nginx log_format: the whole directive, its quoted strings, or their content.
func parseNginxFormat(config string) (*templateBuilder, error) {
	format := joinNginxStrings(strings.TrimSpace(config))
	if strings.Contains(format, "\n") {
		return nil, errors.New("it holds a line break outside its quoted strings")
	}
	return splitNginxVariables(format), nil
}

func splitNginxVariables(format string) *templateBuilder {
	b := newTemplateBuilder(format)
	done := 0
	for _, match := range nginxVariable.FindAllStringIndex(format, -1) {
		b.addText(format[done:match[0]])
		b.addField(strings.Trim(format[match[0]:match[1]], "${}"))
		done = match[1]
	}
	b.addText(format[done:])
	return b
}

// joinNginxStrings joins the quoted strings of a directive, as nginx does.
func joinNginxStrings(config string) string {
	directive := nginxDirective.FindString(config)
	rest := config[len(strings.TrimRight(directive, `'"`)):]
	var parts []string
	for match := nginxString.FindStringSubmatch(rest); match != nil; match = nginxString.FindStringSubmatch(rest) {
		parts = append(parts, match[1]+match[2])
		rest = rest[len(match[0]):]
	}
	// `"$a" "$b"` is more likely a format of two quoted fields than two strings of a config.
	quotesAreContent := strings.HasPrefix(config, `"`) && len(parts) > 1 && !strings.HasSuffix(config, ";")
	switch {
	case len(parts) > 0 && nginxEnd.MatchString(rest) && !quotesAreContent:
		config = strings.Join(parts, "")
	case len(parts) == 0 && strings.HasPrefix(config, "log_format"):
		config = strings.TrimSuffix(rest, ";")
	}
	return configEscapes.Replace(config)
}

// mustCompile compiles a built-in format, written with nginx's variables.
func mustCompile(format string) *template {
	t, err := splitNginxVariables(format).build()
	if err != nil {
		panic(err)
	}
	return t
}
