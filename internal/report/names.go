package report

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Readable returns a logged name as people read it: with %E6%97%A5, and the
// \xE6\x97\xA5 that servers write, decoded. A character that can't be seen, or
// that would reorder the text around it, stays encoded.
func Readable(name string) string {
	decoded, err := url.PathUnescape(strings.ReplaceAll(name, `\x`, "%"))
	if err == nil && utf8.ValidString(decoded) {
		name = decoded
	}
	if name == "" || name == NoPage {
		return "(empty)"
	}
	var text strings.Builder
	for _, r := range name {
		if unicode.IsGraphic(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(url.PathEscape(string(r)))
		}
	}
	return text.String()
}
