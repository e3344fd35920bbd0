package redact

import (
	"bytes"
	"regexp"
	"strings"
)

// jsonEscapes are those that JSON encoders write within URLs.
var jsonEscapes = strings.NewReplacer(`\u0026`, "&", `\u003d`, "=", `\u003D`, "=", `\u0040`, "@", `\/`, "/")

// Line redacts a line that did not parse, or a message about one. Its syntax is not
// known, so where a secret's end is in doubt, more is removed. Columns are the names of
// the format's fields if it knows them by position. If a column or a pair is named like a secret, nothing is kept.
func (r *Redactor) Line(line []byte, columns []string) []byte {
	if r.off {
		return line
	}
	if r.hasSecretColumn(columns) || r.hasSecretPair(line) {
		return []byte(Mark)
	}
	unescaped := []byte(jsonEscapes.Replace(string(line)))
	redacted := r.redactWords(r.redactFields(unescaped))
	if bytes.Equal(redacted, unescaped) {
		return line
	}
	return redacted
}

// redactWords treats each word of a line as a URL.
func (r *Redactor) redactWords(line []byte) []byte {
	redacted := make([]byte, 0, len(line))
	for len(line) > 0 {
		size := bytes.IndexAny(line, " \t\"")
		if size < 0 {
			return r.appendURL(redacted, line, 0)
		}
		redacted = r.appendURL(redacted, line[:size], 0)
		redacted = append(redacted, line[size])
		line = line[size+1:]
	}
	return redacted
}

// quote matches a quote as JSON, JSON within a string, CSV, nginx and Python write it.
const quote = `(?:\\*"+|\\x22|')`

var (
	// nameAtEnd matches the name before a ":" or "=".
	nameAtEnd = regexp.MustCompile(`([\w.$-]+)` + quote + `? *$`)
	// quoteAtStart matches what lies between that and the value.
	quoteAtStart = regexp.MustCompile(`^>? *(` + quote + `?)`)
	// quotedWord matches a word in quotes, the character before it, and any separator that makes it a key.
	quotedWord = regexp.MustCompile(`([\[,]?) *` + quote + `([\w.$\[\]-]+)` + quote + `( *[:=])?`)
)

// hasSecretPair reports whether a line has a secret's name where a pair has its name. The value may be on either side.
func (r *Redactor) hasSecretPair(line []byte) bool {
	if bytes.IndexByte(line, '{') < 0 && !bytes.Contains(line, []byte("[[")) {
		return false
	}
	var lastWord []byte
	for _, match := range quotedWord.FindAllSubmatch(line, -1) {
		inList, word, isKey := len(match[1]) > 0, match[2], len(match[3]) > 0
		if !isKey && (inList || isNameKey(lastWord)) && r.isSecret(word) {
			return true
		}
		lastWord = word
	}
	return false
}

// maxNameSize bounds how far back from a separator a name is looked for.
const maxNameSize = 80

// redactFields redacts values as in `"token": "x"`, `token="x y"` and `Authorization: Bearer x`.
func (r *Redactor) redactFields(line []byte) []byte {
	redacted := make([]byte, 0, len(line))
	for {
		separator := bytes.IndexAny(line, ":=")
		if separator < 0 {
			return append(redacted, line...)
		}
		before, isEquals := line[max(separator-maxNameSize, 0):separator], line[separator] == '='
		redacted = append(redacted, line[:separator+1]...)
		line = line[separator+1:]
		name := nameAtEnd.FindSubmatch(before)
		if name == nil || !r.isSecret(name[1]) {
			continue
		}
		opening := quoteAtStart.FindSubmatch(line)
		if isEquals && len(opening[0]) == 0 {
			continue // a URL's parameter, which redactWords takes
		}
		redacted = append(redacted, opening[0]...)
		redacted = append(redacted, Mark...)
		line = line[len(opening[0]):]
		line = line[secretSize(line, opening[1]):]
	}
}

// secretSize returns where a value ends that began after the given quote, which may be empty.
func secretSize(text, opening []byte) int {
	if len(opening) == 0 {
		end := bytes.IndexByte(text, '"')
		if end < 0 || bytes.ContainsAny(text[:end], "{[") {
			return len(text)
		}
		return end
	}
	for i := range text {
		if bytes.HasPrefix(text[i:], opening) && (i == 0 || text[i-1] != '\\') {
			return i
		}
	}
	return len(text)
}
