// Package geotest writes small geo databases for tests.
package geotest

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// A Layout makes the record of a place.
type Layout func(country, region, city mmdbtype.String) mmdbtype.Map

// Nested is MaxMind's layout.
func Nested(country, region, city mmdbtype.String) mmdbtype.Map {
	named := func(name mmdbtype.String) mmdbtype.Map { return mmdbtype.Map{"names": mmdbtype.Map{"en": name}} }
	return mmdbtype.Map{
		"country":      mmdbtype.Map{"iso_code": country},
		"subdivisions": mmdbtype.Slice{named(region)},
		"city":         named(city),
	}
}

// Flat is the layout of the ip-location-db project's copies of DB-IP's files.
func Flat(country, region, city mmdbtype.String) mmdbtype.Map {
	return mmdbtype.Map{"country_code": country, "state1": region, "city": city}
}

// Write writes a database to a temporary folder, and returns its path. It puts
// 192.0.2.0/24 in DE, Bavaria, Munich; 198.51.100.0/24 in US, Oregon, Portland;
// and 2001:db8::/32 in JP, Osaka, Sakai.
func Write(t testing.TB, layout Layout) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test-City", IncludeReservedNetworks: true})
	must(err)
	for prefix, record := range map[string]mmdbtype.Map{
		"192.0.2.0/24":    layout("DE", "Bavaria", "Munich"),
		"198.51.100.0/24": layout("US", "Oregon", "Portland"),
		"2001:db8::/32":   layout("JP", "Osaka", "Sakai"),
	} {
		_, network, err := net.ParseCIDR(prefix)
		must(err)
		must(tree.Insert(network, record))
	}
	path := filepath.Join(t.TempDir(), "places.mmdb")
	file, err := os.Create(path)
	must(err)
	_, err = tree.WriteTo(file)
	must(err)
	must(file.Close())
	return path
}
