// Package proxies tells the addresses of proxies from those of their clients.
package proxies

import (
	"embed"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

//go:generate go run ./refresh ranges

// ranges has a file for each provider, with its published networks, one on a line.
//
//go:embed ranges/*.txt
var ranges embed.FS

var (
	providers       = sync.OnceValue(func() networkSet { return mustLoad("ranges/*.txt") })
	googleFrontEnds = sync.OnceValue(func() networkSet { return mustLoad("ranges/google.txt") })

	// sharedSpace is private in all but name: carriers and Kubernetes clusters use it.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")
)

// IsProxy reports whether ip is private, or belongs to Cloudflare, CloudFront,
// Fastly, Akamai or Google's load balancers.
func IsProxy(ip netip.Addr) bool {
	ip = ip.Unmap()
	return !ip.IsGlobalUnicast() || ip.IsPrivate() || sharedSpace.Contains(ip) || providers().contains(ip)
}

// IsGoogleFrontEnd reports whether ip is one that Google's load balancers connect from.
func IsGoogleFrontEnd(ip netip.Addr) bool { return googleFrontEnds().contains(ip.Unmap()) }

// A networkSet holds networks that don't overlap, sorted by their first address.
type networkSet []netip.Prefix

func (s networkSet) contains(ip netip.Addr) bool {
	next, found := slices.BinarySearchFunc(s, ip, func(network netip.Prefix, ip netip.Addr) int {
		return network.Addr().Compare(ip)
	})
	return found || next > 0 && s[next-1].Contains(ip)
}

func newNetworkSet(networks []netip.Prefix) (set networkSet) {
	slices.SortFunc(networks, netip.Prefix.Compare) // a network comes before those inside it
	for _, network := range networks {
		if len(set) == 0 || !set[len(set)-1].Overlaps(network) {
			set = append(set, network)
		}
	}
	return set
}

func mustLoad(pattern string) networkSet {
	files, err := fs.Glob(ranges, pattern)
	if err != nil {
		panic(err)
	}
	var networks []netip.Prefix
	for _, file := range files {
		text, err := ranges.ReadFile(file)
		if err != nil {
			panic(err)
		}
		for line := range strings.Lines(string(text)) {
			if !strings.HasPrefix(line, "#") {
				networks = append(networks, netip.MustParsePrefix(strings.TrimSpace(line)))
			}
		}
	}
	return newNetworkSet(networks)
}
