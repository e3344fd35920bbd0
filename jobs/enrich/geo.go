package enrich

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"
)

// A Place is where an address is. Country is an ISO 3166 alpha-2 code, and the names are in English.
type Place struct {
	Country, Region, City string
}

// A GeoDB is an open .mmdb file. It is mapped into memory, not read, and is safe for concurrent use.
type GeoDB struct {
	reader *maxminddb.Reader
}

// Where a record keeps each value: in MaxMind's nested layout, which DB-IP's own files share, and in the flat ones.
var (
	countryPaths = [][]any{{"country_code"}, {"country", "iso_code"}, {"country"}}
	regionPaths  = [][]any{{"subdivisions", 0, "names", "en"}, {"state1"}, {"region"}}
	cityPaths    = [][]any{{"city", "names", "en"}, {"city"}}
)

// OpenGeoDB opens a local .mmdb file. It reads only the metadata: see Verify.
func OpenGeoDB(path string) (*GeoDB, error) {
	reader, err := maxminddb.Open(path)
	if err != nil {
		return nil, err
	}
	return &GeoDB{reader: reader}, nil
}

// Close releases the file. Places that were looked up stay valid.
func (db *GeoDB) Close() error { return db.reader.Close() }

// Verify reads the whole file, and returns an error if it is damaged or names
// no country. That takes seconds for a file of cities, so a run does it once.
func (db *GeoDB) Verify() error {
	hasCountry := false
	checked := map[uintptr]bool{}
	for network := range db.reader.Networks() {
		if err := network.Err(); err != nil {
			return err
		}
		if checked[network.Offset()] {
			continue
		}
		checked[network.Offset()] = true
		// An empty struct makes the library walk the record without keeping any of it.
		if err := network.Decode(&struct{}{}); err != nil {
			return fmt.Errorf("the record of %s: %w", network.Prefix(), err)
		}
		hasCountry = hasCountry || placeOf(network).Country != ""
	}
	if !hasCountry {
		return errors.New("it names no country: use a country or city database")
	}
	return nil
}

// Lookup returns the place of an address. The place is empty if the file does not have it, or if it is a host name.
func (db *GeoDB) Lookup(address []byte) Place {
	addr, err := netip.ParseAddr(string(address))
	if err != nil {
		return Place{}
	}
	// In a verified file, the only error is an IPv6 address in a file of IPv4 addresses.
	record := db.reader.Lookup(addr.Unmap())
	if !record.Found() {
		return Place{}
	}
	return placeOf(record)
}

func placeOf(record maxminddb.Result) Place {
	place := Place{Region: firstText(record, regionPaths), City: firstText(record, cityPaths)}
	// DB-IP writes ZZ for addresses that are in no country.
	if country := strings.ToUpper(firstText(record, countryPaths)); len(country) == 2 && country != "ZZ" {
		place.Country = country
	}
	return place
}

// firstText returns the text at the first of the paths that leads to one. A path of another layout is an error.
func firstText(record maxminddb.Result, paths [][]any) string {
	for _, path := range paths {
		var text string
		if err := record.DecodePath(&text, path...); err == nil && text != "" {
			return text
		}
	}
	return ""
}
