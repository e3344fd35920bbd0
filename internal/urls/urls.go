// Package urls splits URLs as logs hold them. Unlike net/url, it accepts any
// text and seldom allocates.
package urls

import (
	"bytes"
	"math/bits"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// Path returns a request up to its query or fragment.
func Path(request []byte) []byte { return request[:bytesutil.LengthBefore(request, '?', '#')] }

// PlainLength returns how many bytes of a URL come before the first of #$% and ;<=>?@.
// That part has no query, fragment, parameter, user or escape. Most URLs are plain to their end.
func PlainLength(url []byte) int {
	for n := 0; n < len(url); n += 8 {
		word := bytesutil.Word(url[n:])
		if marks := bytesutil.MarkBetween(word, '#', '%') | bytesutil.MarkBetween(word, ';', '@'); marks != 0 {
			return min(n+bits.TrailingZeros64(marks)/8, len(url))
		}
	}
	return len(url)
}

// Query returns what lies between a URL's ? and its #, or nil.
func Query(url []byte) []byte {
	rest := url[len(Path(url)):]
	if len(rest) == 0 || rest[0] != '?' {
		return nil
	}
	return bytesutil.Before(rest[1:], '#')
}

// CutParameter returns the first parameter of a query as logged, and the rest
// of the query. The value is nil if the parameter has no "=".
func CutParameter(query []byte) (name, value, rest []byte) {
	parameter, rest, _ := bytes.Cut(query, []byte("&"))
	name, value, _ = bytes.Cut(parameter, []byte("="))
	return name, value, rest
}

// QueryValue returns the first value of a parameter as logged, or nil.
func QueryValue(query []byte, wanted string) []byte {
	for len(query) > len(wanted) {
		name, value, rest := CutParameter(query)
		if value != nil && string(name) == wanted {
			return value
		}
		query = rest
	}
	return nil
}
