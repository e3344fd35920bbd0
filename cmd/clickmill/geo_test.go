package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/enrich/geotest"
)

// A geoWarehouse gets one visit a day.
type geoWarehouse struct {
	t            *testing.T
	logs, output string
	days         int
}

func newGeoWarehouse(t *testing.T) *geoWarehouse {
	return &geoWarehouse{t: t, logs: t.TempDir(), output: filepath.Join(t.TempDir(), "w")}
}

// addDay loads a visit from an address, and returns the run's exit code and its messages.
func (w *geoWarehouse) addDay(addr string, flags ...string) (code int, said string) {
	w.days++
	line := fmt.Sprintf(`%s - - [%02d/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 5120 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`, addr, w.days)
	must(w.t, os.WriteFile(filepath.Join(w.logs, fmt.Sprint(w.days)), []byte(line+"\n"), 0o666))
	var messages strings.Builder
	code = execute(w.t.Context(), append([]string{"run", "--input", w.logs, "--output", w.output}, flags...), &messages, &messages)
	return code, messages.String()
}

func (w *geoWarehouse) mustAddDay(addr string, flags ...string) {
	w.t.Helper()
	if code, said := w.addDay(addr, flags...); code != 0 {
		w.t.Fatalf("exit code %d: %s", code, said)
	}
}

func (w *geoWarehouse) expect(table, columns string, want ...string) {
	w.t.Helper()
	if got := project(tabletest.Read(w.t, storetest.Open(w.t, w.output)), table, columns); !slices.Equal(got, want) {
		w.t.Errorf("%s has %q, want %q", table, got, want)
	}
}

func TestAGeoDatabaseAppliesFromTheRunThatNamesIt(t *testing.T) {
	bucket := storetest.FakeS3(t).Bucket(t)
	storetest.Upload(t, filepath.Dir(geotest.Write(t, geotest.Flat)), bucket+"/geo")
	for _, database := range []string{geotest.Write(t, geotest.Nested), bucket + "/geo/places.mmdb"} {
		w := newGeoWarehouse(t)
		w.mustAddDay("192.0.2.1")
		w.mustAddDay("192.0.2.2", "--geo-db", database)
		w.mustAddDay("2001:db8::1") // the warehouse remembers it
		w.mustAddDay("203.0.113.1")
		w.mustAddDay("198.51.100.1", "--geo-db", "")
		w.expect("ods_click_stream_visit", "datestr,country,region,city",
			`20240301|\N|\N|\N`, "20240302|DE|Bavaria|Munich", "20240303|JP|Osaka|Sakai", `20240304|\N|\N|\N`, `20240305|\N|\N|\N`)
		w.mustAddDay("198.51.100.2", "--geo-db", database, "--rebuild")
		w.expect("dim_user", "uid,country", "192.0.2.1|DE", "192.0.2.2|DE", "198.51.100.1|US", "198.51.100.2|US", "2001:db8::1|JP", `203.0.113.1|\N`)
	}
}

func TestAnUnusableGeoDatabaseStopsARunBeforeAnyWork(t *testing.T) {
	sound := geotest.Write(t, geotest.Nested)
	data, err := os.ReadFile(sound)
	must(t, err)
	save := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "bad.mmdb")
		must(t, os.WriteFile(path, content, 0o666))
		return path
	}
	overwritten := slices.Clone(data)
	copy(overwritten[16:], slices.Repeat([]byte{0xFF}, 64))
	for _, database := range []string{
		sound + ".missing", storetest.FakeS3(t).Bucket(t) + "/missing.mmdb", t.TempDir(),
		save(nil), save([]byte("network,country\n")), save(data[:len(data)/2]), save(overwritten),
	} {
		w := newGeoWarehouse(t)
		code, said := w.addDay("192.0.2.1", "--geo-db", database)
		if _, err := os.Stat(w.output); code != 2 || !strings.Contains(said, "--geo-db "+database) || err == nil {
			t.Errorf("%s: exit code %d; a warehouse was created: %v\n%s", database, code, err == nil, said)
		}
	}

	w := newGeoWarehouse(t)
	w.mustAddDay("192.0.2.1", "--geo-db", sound)
	must(t, os.Remove(sound))
	if code, said := w.addDay("192.0.2.2"); code != 2 || !strings.Contains(said, "The warehouse remembers this path") {
		t.Errorf("exit code %d: %s", code, said)
	}
	w.expect("dim_user", "uid", "192.0.2.1")
}
