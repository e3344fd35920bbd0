package proxies

import (
	"net/netip"
	"testing"
)

func TestIsProxy(t *testing.T) {
	for want, addresses := range map[bool][]string{
		true: {
			"10.0.0.7", "127.0.0.1", "::1", "fd00::1", "169.254.1.1", "100.64.0.1", "::ffff:192.168.0.1",
			"104.16.0.0", "104.23.255.255", "172.64.0.1", "2606:4700::1", // Cloudflare
			"130.176.0.1", "64.252.64.1", "151.101.1.1", "23.32.0.1", "35.191.0.1",
		},
		false: {"192.0.2.1", "203.0.113.5", "2001:db8::7", "1.1.1.1", "104.15.255.255", "104.28.0.1", "130.211.4.1"},
	} {
		for _, address := range addresses {
			if IsProxy(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want %v", address, want)
			}
		}
	}
}

func TestANetworkInsideAnotherHidesNothing(t *testing.T) {
	set := newNetworkSet([]netip.Prefix{
		netip.MustParsePrefix("192.0.2.0/28"), netip.MustParsePrefix("192.0.2.64/28"), netip.MustParsePrefix("192.0.2.0/24"),
	})
	if !set.contains(netip.MustParseAddr("192.0.2.200")) {
		t.Errorf("%v lacks the end of the larger network", set)
	}
}
