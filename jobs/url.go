package jobs

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/model"
)

// pathOf returns a request up to its query or fragment.
func pathOf(request []byte) []byte { return request[:model.LengthBefore(request, '?', '#')] }

// queryOf returns what lies between a URL's ? and its #, or nil.
func queryOf(url []byte) []byte {
	if rest := url[len(pathOf(url)):]; len(rest) > 0 && rest[0] == '?' {
		return before(rest[1:], '#')
	}
	return nil
}

func before(text []byte, c byte) []byte {
	if i := bytes.IndexByte(text, c); i >= 0 {
		return text[:i]
	}
	return text
}

// queryValue returns the first value of a parameter, as logged, or nil.
func queryValue(query []byte, name string) []byte {
	for len(query) > len(name) {
		pair := before(query, '&')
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
		if lower(byte(c))-'a' < 26 || byte(c)-'0' < 10 || c == '+' || c == '.' || c == '-' {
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
	if start == 0 || lower(url[0])-'a' >= 26 || len(url) < start+3 || string(url[start:start+3]) != "://" {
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
			host = before(host, ':')
		}
	}
	if len(host) == 0 {
		return nil, nil
	}
	return host, url[end:]
}
