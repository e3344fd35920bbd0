package redact

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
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

// A keyKind is what a member's key says of its value.
type keyKind uint8

const (
	plainKey keyKind = iota
	secretKey
	headersKey
	nameKey // of a pair
)

func (r *Redactor) kindOfKey(key []byte) (_ keyKind, size int) {
	switch {
	case r.isSecret(key):
		return secretKey, 0
	case isHeadersKey(key):
		return headersKey, 0
	case isNameKey(key):
		return nameKey, 0
	default:
		return plainKey, 0
	}
}

// appendMembers redacts all but the pairs. It only goes from string to string, which is faster than following the nesting.
func (r *Redactor) appendMembers(dst, text []byte, depth int) (_ []byte, mayHaveSecretPair bool) {
	// Most JSON has nothing that a secret within a string would need.
	stringsMatter := depth < maxDepth && bytesutil.ContainsAny(text, `\=?@`)
	copied := 0 // dst has the text up to here
	for end := 0; ; {
		start, beginsArray := end, false
		for ; start < len(text) && text[start] != '"'; start++ {
			beginsArray = beginsArray || text[start] == '['
		}
		if start == len(text) {
			return append(dst, text[copied:]...), mayHaveSecretPair
		}
		content, size := cutString(text[start:])
		end = start + size

		afterString := trimSpaces(text[end:])
		if !startsWith(afterString, ':') {
			mayHaveSecretPair = mayHaveSecretPair || beginsArray && r.isSecret(content)
			if stringsMatter {
				dst = append(dst, text[copied:start]...)
				dst = r.appendString(dst, text[start:end], content, depth)
				copied = end
			}
			continue
		}
		value := trimSpaces(afterString[1:])
		switch r.keyKinds.Of(content) {
		case secretKey:
			if size := valueSize(value); !isBlank(value[:size]) {
				dst = append(dst, text[copied:end]...)
				dst = append(dst, `:"`+Mark+`"`...)
				end = len(text) - len(value) + size
				copied = end
			}
		case headersKey:
			mayHaveSecretPair = mayHaveSecretPair || !startsWith(value, '{')
		case nameKey:
			mayHaveSecretPair = mayHaveSecretPair || r.keyKinds.Of(unquote(value)) == secretKey
		case plainKey:
		}
	}
}

// appendString appends a JSON string, which may hold a URL or more JSON.
func (r *Redactor) appendString(dst, quoted, content []byte, depth int) []byte {
	hasEscapes := bytes.IndexByte(content, '\\') >= 0
	if !hasEscapes && !mayHoldSecret(content) {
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
	for i := 1; i < len(text); i += len(`\"`) {
		i += bytesutil.LengthBefore(text[i:], '"', '\\')
		if i < len(text) && text[i] == '"' {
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
