package enrich

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter/mmdbtype"

	"github.com/clickmill/clickmill/jobs/enrich/geotest"
)

func TestPlacesInBothLayouts(t *testing.T) {
	for name, layout := range map[string]geotest.Layout{"nested": geotest.Nested, "flat": geotest.Flat} {
		db, err := OpenGeoDB(geotest.Write(t, layout))
		must(t, err)
		must(t, db.Verify())
		for address, want := range map[string]Place{
			"192.0.2.7":        {"DE", "Bavaria", "Munich"},
			"::ffff:192.0.2.7": {"DE", "Bavaria", "Munich"},
			"2001:db8::1":      {"JP", "Osaka", "Sakai"},
			"10.0.0.1":         {},
			"host.example":     {},
		} {
			if got := db.Lookup([]byte(address)); got != want {
				t.Errorf("%s: %s is in %v, want %v", name, address, got, want)
			}
		}
		must(t, db.Close())
	}
}

func TestUselessGeoDatabasesAreErrors(t *testing.T) {
	whole, err := os.ReadFile(geotest.Write(t, geotest.Nested))
	must(t, err)
	networksOnly, err := os.ReadFile(geotest.Write(t, func(_, _, _ mmdbtype.String) mmdbtype.Map {
		return mmdbtype.Map{"autonomous_system_number": mmdbtype.Uint32(64496)}
	}))
	must(t, err)
	for name, content := range map[string][]byte{
		"empty":            nil,
		"cut short":        whole[:len(whole)/2],
		"a damaged tree":   append(bytes.Repeat([]byte{0xff}, 64), whole[64:]...),
		"a damaged record": bytes.Replace(whole, []byte("\x46Munich"), []byte("\x5fMunich"), 1),
		"no countries":     networksOnly,
	} {
		path := filepath.Join(t.TempDir(), "bad.mmdb")
		must(t, os.WriteFile(path, content, 0o600))
		db, err := OpenGeoDB(path)
		if err == nil {
			err = db.Verify()
			must(t, db.Close())
		}
		if err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
