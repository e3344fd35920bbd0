package redact

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/clickmill/clickmill/internal/logformat"
)

// appendJSON appends JSON with its secrets redacted: in members, in pairs, and in
// the URLs that it holds. Text that is not valid JSON is read as far as it makes sense.
func (r *Redactor) appendJSON(dst, text []byte, depth int) []byte {
	start := len(dst)
	dst, mayHaveSecretPair := r.appendMembers(dst, text, depth)
	if !mayHaveSecretPair {
		return dst
	}
	return replacer(r.markIfSecret).appendPairs(dst[:start], bytes.Clone(dst[start:]), position{})
}

func (r *Redactor) markIfSecret(name, _ []byte) []byte {
	if r.isSecret(name) {
		return []byte(Mark)
	}
	return nil
}

// appendMembers redacts all but the pairs. It only goes from string to string, which is faster than following the nesting.
func (r *Redactor) appendMembers(dst, text []byte, depth int) (_ []byte, mayHaveSecretPair bool) {
	for {
		start := bytes.IndexByte(text, '"')
		if start < 0 {
			return append(dst, text...), mayHaveSecretPair
		}
		before := text[:start]
		dst = append(dst, before...)
		content, size := cutString(text[start:])
		quoted := text[start : start+size]
		text = text[start+size:]

		value, isKey := bytes.CutPrefix(trimSpaces(text), []byte(":"))
		if !isKey {
			beginsArray := slices.Contains(before, '[')
			mayHaveSecretPair = mayHaveSecretPair || beginsArray && r.isSecret(content)
			dst = r.appendString(dst, quoted, content, depth)
			continue
		}
		dst = append(dst, quoted...)
		value = trimSpaces(value)
		switch {
		case r.isSecret(content):
			if size := valueSize(value); !isBlank(value[:size]) {
				dst = append(dst, `:"`+Mark+`"`...)
				text = value[size:]
			}
		case isHeadersKey(content) && !startsWith(value, '{'), isNameKey(content) && r.isSecret(unquote(value)):
			mayHaveSecretPair = true
		}
	}
}

// appendString appends a JSON string, which may hold a URL or more JSON.
func (r *Redactor) appendString(dst, quoted, content []byte, depth int) []byte {
	hasEscapes := bytes.IndexByte(content, '\\') >= 0
	if !hasEscapes && !mayHoldSecret(content) || depth >= maxDepth {
		return append(dst, quoted...)
	}
	if hasEscapes {
		content = logformat.AppendUnescaped(nil, content)
	}
	// Most strings have no secret, so dst's spare room serves to find that out.
	redacted := r.appendNested(dst, content, depth+1)[len(dst):]
	if bytes.Equal(redacted, content) {
		return append(dst, quoted...)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(redacted)) // a string always encodes
	return append(dst, bytes.TrimSpace(encoded.Bytes())...)
}

// cutString returns the content of the string that text begins with, and its size with the quotes.
// A string that is not closed ends with the text.
func cutString(text []byte) (content []byte, size int) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[1:i], i + 1
		}
	}
	return text[1:], len(text)
}

// valueSize returns the size of the JSON value that text begins with.
func valueSize(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			_, size := cutString(text[i:])
			i += size - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			depth--
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// isBlank reports whether a JSON value can be no secret.
func isBlank(value []byte) bool {
	switch string(value) {
	case "", `""`, "null", "true", "false":
		return true
	}
	return false
}

func trimSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

// signsOfPairs are texts of which compact JSON has one if it has a pair.
var signsOfPairs = bytes.Fields([]byte(`alue "v": "val": [[ eader`))

// ReplaceMembers appends JSON, and offers replace each name/value pair, and each member whose
// value is no object. A string comes without its quotes. Unless replace returns nil, its result,
// which must need no escapes, takes the value's place as a string.
func ReplaceMembers(dst, text []byte, replace func(name, value []byte) []byte) []byte {
	if slices.ContainsFunc(signsOfPairs, func(sign []byte) bool { return bytes.Contains(text, sign) }) {
		text = replacer(replace).appendPairs(nil, text, position{})
	}
	for {
		start := bytes.IndexByte(text, '"')
		if start < 0 {
			return append(dst, text...)
		}
		name, size := cutString(text[start:])
		dst = append(dst, text[:start+size]...)
		text = text[start+size:]
		rest, isKey := bytes.CutPrefix(text, []byte(":"))
		if !isKey || bytes.HasPrefix(rest, []byte("{")) {
			continue
		}
		value := rest[:valueSize(rest)]
		if isBlank(value) {
			continue
		}
		if replacement := replace(name, bytes.Trim(value, `"`)); replacement != nil {
			dst = appendQuoted(append(dst, ':'), replacement)
			text = rest[len(value):]
		}
	}
}
