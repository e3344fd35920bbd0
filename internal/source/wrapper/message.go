package wrapper

import (
	"bytes"
	"regexp"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/logformat"
)

var (
	// errorLogLine matches the start of a line in the error log of nginx or Apache, which may quote a request.
	errorLogLine = regexp.MustCompile(`^(\d{4}/\d\d/\d\d [\d:]{8} \[\w+\] |\[\w{3} \w{3} [^\]]+\] \[[\w:]+\] )`)
	// recordTrait matches what records have and messages do not: an address at the start, a request, or the separators of a table.
	recordTrait = regexp.MustCompile(`^\d+\.\d+(\.|$)|^[[:xdigit:]]{4}:[[:xdigit:]:]*( |$)|\b(GET|POST|HEAD|PUT|PATCH|DELETE|OPTIONS)\b|HTTP/\d|([,;|\t]\S.*){2}`)
)

// traitsWithin is how far into a line its traits are looked for.
const traitsWithin = 512

// isMessage tells a program's message, which is skipped, from a record that is
// damaged or in an unknown format, which is rejected. The text has not parsed.
func isMessage(text []byte) bool {
	if bytesutil.HasPrefix(text, "{") {
		return isJSONMessage(text)
	}
	start := bytes.TrimSpace(text[:min(len(text), traitsWithin)])
	return errorLogLine.Match(start) || !recordTrait.Match(start)
}

// isJSONMessage reports whether an object has a severity, as loggers write it, and no status.
func isJSONMessage(text []byte) bool {
	var hasSeverity, hasStatus bool
	isWhole := logformat.JSONMembers(text, func(key, _ []byte, _ bool) {
		switch string(key) {
		case "level", "severity", "log.level", "lvl":
			hasSeverity = true
		case "status", "DownstreamStatus":
			hasStatus = true
		}
	})
	return isWhole && hasSeverity && !hasStatus
}
