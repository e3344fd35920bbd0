package report

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/clickmill/clickmill/internal/model"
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

// suggestions keeps the names that are nearest to a mistyped one.
type suggestions struct {
	typed   string
	nearest ranking
}

func newSuggestions(typed string) *suggestions {
	return &suggestions{typed: foldName(typed), nearest: ranking{limit: 5}}
}

// offer considers a name. Among equally near names, the one with the higher count comes first.
func (s *suggestions) offer(name string, count int64) {
	distance := levenshtein.ComputeDistance(s.typed, foldName(name))
	nearness := int64(math.MaxInt16 - distance)
	s.nearest.offer(nearness<<40+count, []byte(name), nil)
}

func (s *suggestions) String() string {
	names := listOf(&s.nearest, func(name []byte, _ model.Counts) string { return strconv.Quote(string(name)) })
	names = slices.Compact(names) // a page may be on several sites
	return cmp.Or(strings.Join(names, ", "), "none")
}

// foldName prepares a name for comparing. It cuts long ones, since comparing takes quadratic time.
func foldName(name string) string {
	const maxLength = 200
	return strings.ToLower(Readable(name[:min(len(name), maxLength)]))
}
