package urls

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// What a byte means in a URL.
const (
	letter = 1 << iota
	inScheme
	endsAuthority
	splitsAuthority
	upperCase
)

var byteKinds = func() (kinds [256]uint8) {
	for c := 'a'; c <= 'z'; c++ {
		kinds[c] = letter | inScheme
		kinds[c-'a'+'A'] = letter | inScheme | upperCase
	}
	for _, c := range "0123456789+.-" {
		kinds[c] = inScheme
	}
	for _, c := range "/?#" {
		kinds[c] = endsAuthority
	}
	for _, c := range "@:[" {
		kinds[c] = splitsAuthority
	}
	return kinds
}()

// CutHost returns the host of an absolute URL as it is written, with no user
// and no port, and what follows the port. If url has no host, both are nil.
func CutHost(url []byte) (host, rest []byte) {
	host, rest, _ = cutHostNotingCase(url)
	return host, rest
}

// LowerHost returns the host that CutHost finds, in lower case.
func LowerHost(url []byte) []byte {
	host, _, mayHaveUpper := cutHostNotingCase(url)
	if mayHaveUpper {
		return bytesutil.AppendLower(make([]byte, 0, len(host)), host)
	}
	return host
}

// cutHostNotingCase is CutHost. It also reports whether the host may have a letter in upper case.
func cutHostNotingCase(url []byte) (host, rest []byte, mayHaveUpper bool) {
	start := authorityStart(url)
	if start == 0 {
		return nil, nil, false
	}
	end := start
	var seen uint8
	for end < len(url) && byteKinds[url[end]]&endsAuthority == 0 {
		seen |= byteKinds[url[end]]
		end++
	}
	host = url[start:end]
	if seen&splitsAuthority != 0 {
		host = withoutUserAndPort(host)
	}
	if len(host) == 0 {
		return nil, nil, false
	}
	return host, url[end:], seen&upperCase != 0
}

// authorityStart returns the length of a URL's scheme with its "://", or 0 if it has none.
func authorityStart(url []byte) int {
	const usual = "https://"
	if len(url) >= len(usual) && string(url[:len(usual)]) == usual {
		return len(usual)
	}
	if len(url) == 0 || byteKinds[url[0]]&letter == 0 {
		return 0
	}
	end := 0
	for end < len(url) && byteKinds[url[end]]&inScheme != 0 {
		end++
	}
	if !bytes.HasPrefix(url[end:], []byte("://")) {
		return 0
	}
	return end + len("://")
}

func withoutUserAndPort(authority []byte) []byte {
	host := authority[bytes.LastIndexByte(authority, '@')+1:]
	if closing := bytes.IndexByte(host, ']'); closing > 0 && host[0] == '[' {
		return host[:closing+1]
	}
	host, _, _ = bytes.Cut(host, []byte(":"))
	return host
}

// UserInfo returns where the "user:password" of an absolute URL lies. Without one, start equals end.
func UserInfo(url []byte) (start, end int) {
	if bytes.IndexByte(url, '@') < 0 {
		return 0, 0
	}
	host, rest := CutHost(url)
	if host == nil {
		return 0, 0
	}
	start = bytes.IndexByte(url, ':') + len("://")
	return start, max(start, bytes.LastIndexByte(url[:len(url)-len(rest)], '@'))
}
