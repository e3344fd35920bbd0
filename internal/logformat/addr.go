package logformat

import (
	"bytes"
	"net/netip"
	"unicode"
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/proxies"
)

// isPlainAddrByte is true of the bytes of an address that can be stored as it is: an IPv4 address or a host name.
var isPlainAddrByte = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != ',' && c != ':'
	}
	return plain
}()

func isPlainAddr(addr []byte) bool {
	for _, c := range addr {
		if !isPlainAddrByte[c] {
			return false
		}
	}
	return true
}

// clientAddr returns the visitor's address in its canonical form, with no port.
func (b *recordBuilder) clientAddr(line []byte) ([]byte, error) {
	peer := b.get(roleAddr)
	client := b.findClient(peer)
	if !utf8.Valid(client) || bytes.ContainsFunc(client, unicode.IsControl) {
		return nil, b.rejectField("the address holds control bytes, or bytes that are no text", line, peer)
	}
	return b.canonicalAddr(client), nil
}

// clientHeaders are the headers in which a proxy may name its client, the most reliable first.
var clientHeaders = [...]role{roleCFConnectingIP, roleTrueClientIP, roleForwarded, roleRealIP}

// findClient returns the client's address as logged, with no port.
func (b *recordBuilder) findClient(peer []byte) []byte {
	if first, _, isList := bytes.Cut(peer, []byte(",")); isList { // the server logs X-Forwarded-For in the peer's place
		if client := b.lastClient(peer, false); client != nil {
			return client
		}
		return trimListItem(first)
	}
	peer = withoutPort(peer)
	// Anyone can send these headers, so they count only if a proxy passed them on.
	if !b.hasAny(clientHeaders[:]...) || hasValue(peer) && !b.isTrustedPeer(peer) {
		return peer
	}
	peerIP, _ := parseIP(peer)
	for _, header := range clientHeaders {
		viaGoogle := header == roleForwarded && proxies.IsGoogleFrontEnd(peerIP)
		if client := b.lastClient(b.get(header), viaGoogle); client != nil {
			return client
		}
	}
	// The client is in a private network itself, or behind a CDN's privacy relay.
	for _, header := range clientHeaders {
		first, _, _ := bytes.Cut(b.get(header), []byte(","))
		first = trimListItem(first)
		if _, isIP := parseIP(first); isIP || hasValue(first) && !hasValue(peer) {
			return first
		}
	}
	return peer
}

func (b *recordBuilder) isTrustedPeer(peer []byte) bool {
	if ip, ok := parseIP(peer); ok {
		return b.isProxy(ip)
	}
	return string(peer) == "unix:" || string(peer) == "unix" || string(peer) == "localhost"
}

func (b *recordBuilder) isProxy(ip netip.Addr) bool {
	return proxies.IsProxy(ip) || b.trustedProxies.Contain(ip)
}

// lastClient returns the last address in a list that is no proxy's, or nil. The earlier
// ones are whatever that client claimed. Google's load balancers append two addresses,
// the client's and then their own public one, so viaGoogle says to pass over the last.
func (b *recordBuilder) lastClient(list []byte, viaGoogle bool) []byte {
	for len(list) > 0 {
		comma := bytes.LastIndexByte(list, ',')
		addr := trimListItem(list[comma+1:])
		list = list[:max(comma, 0)]
		ip, ok := parseIP(addr)
		if !ok {
			continue
		}
		isBalancer := viaGoogle && len(list) > 0
		if !isBalancer && !b.isProxy(ip) {
			return addr
		}
		viaGoogle = proxies.IsGoogleFrontEnd(ip)
	}
	return nil
}

// trimListItem returns the address in one item of a list. CloudFront logs the space before it as %20, and IIS as +.
func trimListItem(item []byte) []byte {
	for len(item) > 0 && (item[0] == ' ' || item[0] == '+' || item[0] == '"') {
		item = item[1:]
	}
	for len(item) > 0 && (item[len(item)-1] == ' ' || item[len(item)-1] == '"') {
		item = item[:len(item)-1]
	}
	return withoutPort(bytes.TrimPrefix(item, []byte("%20")))
}

// canonicalAddr writes an IPv6 address as RFC 5952 does, and one that stands for an IPv4 address as that.
func (b *recordBuilder) canonicalAddr(addr []byte) []byte {
	if bytes.IndexByte(addr, ':') < 0 {
		return addr
	}
	ip, ok := parseIP(addr)
	if !ok {
		return addr
	}
	start := len(b.buf)
	b.buf = ip.AppendTo(b.buf)
	return b.buf[start:]
}

// parseIP parses an address, and drops its zone.
func parseIP(text []byte) (ip netip.Addr, ok bool) {
	// ParseAddr allocates its errors, so it is spared the usual words and numbers.
	mayBeIPv4 := len(text) > 0 && bytesutil.IsDigit(text[len(text)-1]) && bytes.Count(text, []byte(".")) == 3
	if !mayBeIPv4 && bytes.Count(text, []byte(":")) < 2 {
		return netip.Addr{}, false
	}
	text, _, _ = bytes.Cut(text, []byte("%"))
	ip, err := netip.ParseAddr(unsafeString(text))
	return ip.Unmap(), err == nil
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
	case colon > 0 && parseDigits(addr[colon+1:]) >= 0:
		return addr[:colon]
	}
	return addr
}
