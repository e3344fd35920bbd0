package logformat

import (
	"bytes"
	"net/netip"
	"unsafe"

	"github.com/clickmill/clickmill/internal/model"
)

// proxies are the public networks that --trusted-proxy names.
type proxies struct{ trusted model.Networks }

// sharedSpace is private in all but name: carriers and Kubernetes clusters use it.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// client returns the visitor's address, with no port, given the logged address
// and X-Forwarded-For. Either may be nil.
func (p proxies) client(logged, forwarded []byte) []byte {
	if !hasValue(logged) && (logged == nil || hasValue(forwarded)) {
		logged, forwarded = forwarded, nil
	}
	if comma := bytes.IndexByte(logged, ','); comma >= 0 {
		if public := p.lastPublic(logged); public != nil {
			return public
		}
		logged = logged[:comma]
	}
	logged = withoutPort(logged)
	if !hasValue(forwarded) {
		return logged
	}
	// Anyone can send the header, so it counts only if one of our own proxies passed it on.
	if ip, ok := parseIP(logged); ok && !p.isPublic(ip) || string(logged) == "unix:" {
		if public := p.lastPublic(forwarded); public != nil {
			return public
		}
	}
	return logged
}

// lastPublic returns the last address in a list that is no proxy's, or nil.
func (p proxies) lastPublic(list []byte) []byte {
	for len(list) > 0 {
		comma := bytes.LastIndexByte(list, ',')
		addr := list[comma+1:]
		if hasPrefix(addr, "%20") { // a space, to CloudFront
			addr = addr[len("%20"):]
		}
		addr = withoutPort(bytes.Trim(addr, " +")) // and to IIS
		if ip, ok := parseIP(addr); ok && p.isPublic(ip) {
			return addr
		}
		list = list[:max(comma, 0)]
	}
	return nil
}

func (p proxies) isPublic(ip netip.Addr) bool {
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !sharedSpace.Contains(ip) && !p.trusted.Contain(ip)
}

func parseIP(text []byte) (netip.Addr, bool) {
	// ParseAddr allocates its errors, so it is spared the usual words and numbers.
	if bytes.Count(text, []byte(".")) != 3 && bytes.Count(text, []byte(":")) < 2 {
		return netip.Addr{}, false
	}
	text, _, _ = bytes.Cut(text, []byte("%"))
	ip, err := netip.ParseAddr(view(text))
	return ip.Unmap(), err == nil
}

// view returns text as a string without copying it, for a callee that keeps nothing.
func view(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // see above
}

// withoutPort takes the port, and IPv6's brackets, off an address or a host name.
func withoutPort(addr []byte) []byte {
	colon := bytes.IndexByte(addr, ':')
	switch {
	case colon < 0:
		return addr
	case addr[0] == '[':
		if end := bytes.IndexByte(addr, ']'); end > 0 {
			return addr[1:end]
		}
	case colon > 0 && number(addr[colon+1:]) >= 0:
		return addr[:colon]
	}
	return addr
}
