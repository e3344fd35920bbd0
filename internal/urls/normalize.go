package urls

import (
	"bytes"
	"encoding/hex"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// Target returns a request without the scheme and host of an absolute URL.
func Target(request []byte) []byte {
	if len(request) == 0 || request[0] == '/' {
		return request
	}
	host, rest := CutHost(request)
	if host == nil {
		return request
	}
	return rest
}

// Fragment returns what follows a URL's #, or nil.
func Fragment(url []byte) []byte {
	_, fragment, _ := bytes.Cut(url, []byte("#"))
	return fragment
}

// AppendNormalized appends text with its percent-encoding normalized as in RFC 3986,
// section 6.2.2: unreserved characters are decoded, and other escapes are in upper case.
// With toLower, the letters outside escapes are put in lower case.
func AppendNormalized(dst, text []byte, toLower bool) []byte {
	const upperHex = "0123456789ABCDEF"
	for len(text) > 0 {
		c, size := DecodeByte(text)
		text = text[size:]
		switch {
		case size > 1 && !isUnreserved(c):
			dst = append(dst, '%', upperHex[c>>4], upperHex[c&15])
		case toLower:
			dst = append(dst, bytesutil.Lower(c))
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// DecodeByte returns the first byte of a percent-encoded text that is not empty,
// and how many bytes encode it. A % that begins no escape stands for itself.
func DecodeByte(text []byte) (c byte, size int) {
	if text[0] == '%' && len(text) >= 3 {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[1:3]); err == nil {
			return decoded[0], 3
		}
	}
	return text[0], 1
}

func isUnreserved(c byte) bool {
	return byteKinds[c]&letter != 0 || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}
