package redact

import (
	"bytes"
	"net/url"
	"regexp"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/urls"
)

// maxDepth bounds how far redaction follows a URL inside a URL's parameter, and so its time.
const maxDepth = 3

// appendURL appends a URL, or a list of parameters, redacted. Depth counts the values that it lies within.
func (r *Redactor) appendURL(dst, text []byte, depth int) []byte {
	if start, end := urls.UserInfo(text); start < end {
		dst = append(dst, text[:start]...)
		dst = append(dst, Mark...)
		text = text[end:]
	}
	path := urls.Path(text)
	dst = r.appendPath(dst, path)
	// A fragment may hold parameters too, as OAuth's do.
	for rest := text[len(path):]; len(rest) > 0; {
		end := 1 + bytesutil.LengthBefore(rest[1:], '&', '#')
		dst = append(dst, rest[0])
		dst = r.appendParameter(dst, rest[1:end], depth)
		rest = rest[end:]
	}
	return dst
}

// appendPath redacts the parameters that a path may have, as in /cart;jsessionid=1F.
func (r *Redactor) appendPath(dst, path []byte) []byte {
	for {
		equals := bytes.IndexByte(path, '=')
		if equals < 0 {
			return append(dst, path...)
		}
		name := path[bytes.LastIndexAny(path[:equals], "/;& ")+1 : equals]
		dst = append(dst, path[:equals+1]...)
		path = path[equals+1:]
		size := bytes.IndexAny(path, "/;&")
		if size < 0 {
			size = len(path)
		}
		if size > 0 && r.isSecret(name) {
			dst = append(dst, Mark...)
			path = path[size:]
		}
	}
}

func (r *Redactor) appendParameter(dst, parameter []byte, depth int) []byte {
	name, value, hasValue := bytes.Cut(parameter, []byte("="))
	if !hasValue {
		return r.appendValue(dst, parameter, depth)
	}
	// The name may follow a route, as in #/reset?token=, or the rest of an "&amp;".
	lastName := name
	if separator := max(bytes.LastIndexByte(name, '?'), bytes.LastIndexByte(name, ';')); separator >= 0 {
		lastName = name[separator+1:]
	}
	dst = r.appendValue(dst, name, depth)
	dst = append(dst, '=')
	switch {
	case len(r.exempt) > 0 && depth == 0 && r.exempt[string(lastName)]:
		return append(dst, value...)
	case len(value) > 0 && r.isSecret(lastName):
		return append(dst, Mark...)
	default:
		return r.appendValue(dst, value, depth)
	}
}

// appendValue redacts a part of a query. It may hold an e-mail address, another URL or JSON, encoded or not.
func (r *Redactor) appendValue(dst, value []byte, depth int) []byte {
	isNested, hasAtSign := scanValue(value)
	if !isNested && !hasAtSign {
		return append(dst, value...)
	}
	decoded := decode(value)
	redacted := decoded
	if isNested && depth < maxDepth {
		redacted = r.appendNested(nil, redacted, depth+1)
	}
	if hasAtSign {
		redacted = emailAddress.ReplaceAllFunc(redacted, redactAddress)
	}
	switch {
	case bytes.Equal(redacted, decoded):
		return append(dst, value...)
	case len(decoded) == len(value):
		return append(dst, redacted...)
	default:
		return append(dst, url.QueryEscape(string(redacted))...)
	}
}

func (r *Redactor) appendNested(dst, text []byte, depth int) []byte {
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		return r.appendJSON(dst, text, depth)
	}
	if len(urls.Path(text)) == len(text) && bytes.IndexByte(text, '%') >= 0 {
		return r.appendValue(dst, text, depth) // it was encoded twice
	}
	return r.appendURL(dst, text, depth)
}

// scanValue reports whether a percent-encoded text has the characters that other secrets need, and an "@".
func scanValue(value []byte) (isNested, hasAtSign bool) {
	for len(value) > 0 {
		c, size := value[0], 1
		if c == '%' {
			c, size = urls.DecodeByte(value)
		}
		switch c {
		case '@':
			return true, true
		case '=', '"':
			isNested = true
		case '%':
			isNested = isNested || size > 1
		}
		value = value[size:]
	}
	return isNested, false
}

func decode(text []byte) []byte {
	decoded := make([]byte, 0, len(text))
	for len(text) > 0 {
		c, size := urls.DecodeByte(text)
		decoded = append(decoded, c)
		text = text[size:]
	}
	return decoded
}

var (
	emailAddress = regexp.MustCompile(`[\pL\pN._%+'@-]+@[\pL\pN.-]+\.\pL{2,}`)
	// Neither logo@2x.png, nor a URL whose user has been redacted, is an address.
	notAnAddress = regexp.MustCompile(`@\dx\.(png|jpe?g|gif|webp|avif|svg)$|^` + Mark + `@`)
)

func redactAddress(address []byte) []byte {
	if notAnAddress.Match(address) {
		return address
	}
	return []byte(Mark)
}
