// Refresh adds the networks that CDNs publish today to the lists in the folder
// that it is given. It removes none, because old logs still hold their addresses.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A provider publishes its networks at some URLs.
type provider struct {
	file  string
	urls  []string
	parse func(body []byte) []netip.Prefix
}

var providers = []provider{
	{"akamai.txt", []string{
		"https://techdocs.akamai.com/property-manager/pdfs/akamai_ipv4_CIDRs.txt",
		"https://techdocs.akamai.com/property-manager/pdfs/akamai_ipv6_CIDRs.txt",
	}, findNetworks},
	{"cloudflare.txt", []string{"https://www.cloudflare.com/ips-v4", "https://www.cloudflare.com/ips-v6"}, findNetworks},
	{"cloudfront.txt", []string{"https://ip-ranges.amazonaws.com/ip-ranges.json"}, cloudFrontNetworks},
	{"fastly.txt", []string{"https://api.fastly.com/public-ip-list"}, findNetworks},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: refresh FOLDER")
	}
	for _, p := range providers {
		if err := p.refresh(os.Args[1], time.Now()); err != nil {
			log.Fatal(err)
		}
	}
}

func (p provider) refresh(folder string, now time.Time) error {
	path := filepath.Join(folder, p.file)
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	networks := findNetworks(old)
	for _, url := range p.urls {
		body, err := download(url)
		if err != nil {
			return err
		}
		published := p.parse(body)
		if len(published) == 0 {
			return fmt.Errorf("%s lists no networks: its format may have changed", url)
		}
		networks = append(networks, published...)
	}
	slices.SortFunc(networks, netip.Prefix.Compare)

	text := fmt.Appendf(nil, "# From %s\n# As of %s, with the networks of earlier lists.\n", strings.Join(p.urls, " "), now.Format(time.DateOnly))
	for _, network := range slices.Compact(networks) {
		text = fmt.Appendln(text, network)
	}
	return os.WriteFile(path, text, 0o644)
}

func download(url string) ([]byte, error) {
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

var networkPattern = regexp.MustCompile(`[0-9a-fA-F.:]+/\d+`)

// findNetworks returns every network that text mentions.
func findNetworks(text []byte) (networks []netip.Prefix) {
	for _, match := range networkPattern.FindAll(text, -1) {
		if network, err := netip.ParsePrefix(string(match)); err == nil {
			networks = append(networks, network.Masked())
		}
	}
	return networks
}

// cloudFrontNetworks picks CloudFront's networks from those of all of AWS. It returns none if body is not that list.
func cloudFrontNetworks(body []byte) (networks []netip.Prefix) {
	type entry struct {
		Service string `json:"service"`
		IPv4    string `json:"ip_prefix"`
		IPv6    string `json:"ipv6_prefix"`
	}
	var list struct {
		IPv4 []entry `json:"prefixes"`
		IPv6 []entry `json:"ipv6_prefixes"`
	}
	if json.Unmarshal(body, &list) != nil {
		return nil
	}
	for _, e := range slices.Concat(list.IPv4, list.IPv6) {
		if strings.HasPrefix(e.Service, "CLOUDFRONT") {
			networks = append(networks, findNetworks([]byte(e.IPv4+e.IPv6))...)
		}
	}
	return networks
}
