// Package urls takes logged URLs apart, without decoding or allocating.
package urls

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// Path returns a request up to its query or fragment.
func Path(request []byte) []byte { return request[:bytesutil.LengthBefore(request, '?', '#')] }

// Query returns what lies between a URL's ? and its #, or nil.
func Query(url []byte) []byte {
	if rest := url[len(Path(url)):]; len(rest) > 0 && rest[0] == '?' {
		return bytesutil.Before(rest[1:], '#')
	}
	return nil
}

// QueryValue returns the first value of a parameter, as logged, or nil.
func QueryValue(query []byte, name string) []byte {
	for len(query) > len(name) {
		pair := bytesutil.Before(query, '&')
		if len(pair) > len(name) && pair[len(name)] == '=' && string(pair[:len(name)]) == name {
			return pair[len(name)+1:]
		}
		query = query[min(len(pair)+1, len(query)):]
	}
	return nil
}

// What a byte means in a URL.
const (
	inScheme = 1 << iota
	endsAuthority
	splitsAuthority
)

var urlBytes = func() (kinds [256]uint8) {
	for c := range kinds {
		if bytesutil.Lower(byte(c))-'a' < 26 || byte(c)-'0' < 10 || c == '+' || c == '.' || c == '-' {
			kinds[c] = inScheme
		}
	}
	kinds['/'], kinds['?'], kinds['#'] = endsAuthority, endsAuthority, endsAuthority
	kinds['@'], kinds[':'], kinds['['] = splitsAuthority, splitsAuthority, splitsAuthority
	return kinds
}()

// CutHost returns a URL's host, and what follows its port. Without a host, both are nil.
func CutHost(url []byte) (host, rest []byte) {
	start := 0
	for start < len(url) && urlBytes[url[start]] == inScheme {
		start++
	}
	if start == 0 || bytesutil.Lower(url[0])-'a' >= 26 || len(url) < start+3 || string(url[start:start+3]) != "://" {
		return nil, nil
	}
	start += 3
	end, seen := start, uint8(0)
	for ; end < len(url) && urlBytes[url[end]] != endsAuthority; end++ {
		seen |= urlBytes[url[end]]
	}
	host = url[start:end]
	if seen&splitsAuthority != 0 {
		host = host[bytes.LastIndexByte(host, '@')+1:]
		if closing := bytes.IndexByte(host, ']'); closing > 0 && host[0] == '[' {
			host = host[:closing+1]
		} else {
			host = bytesutil.Before(host, ':')
		}
	}
	if len(host) == 0 {
		return nil, nil
	}
	return host, url[end:]
}
