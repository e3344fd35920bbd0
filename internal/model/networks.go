package model

import (
	"net/netip"
	"slices"
)

// Networks are ranges of addresses.
type Networks []netip.Prefix

// ParseNetworks reads the values of a flag: networks, or single addresses.
func ParseNetworks(flag string, texts []string) (networks Networks, err error) {
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if addr, notOne := netip.ParseAddr(text); notOne == nil {
			network = netip.PrefixFrom(addr, addr.BitLen())
		} else if err != nil {
			return nil, Refusef("%s %q is not a network like 203.0.113.0/24, nor an address", flag, text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// Contain reports whether addr is in any of them.
func (n Networks) Contain(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return slices.ContainsFunc(n, func(network netip.Prefix) bool { return network.Contains(addr) })
}
