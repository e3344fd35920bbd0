//go:build integration && linux

package bench

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
)

// addressList writes the addresses of some visitors from each file of combined logs, and returns the list's path.
func addressList(b *testing.B, logs string, count int) string {
	names := storetest.Keys(b, storetest.Open(b, logs), "")
	addresses := map[string]bool{}
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join(logs, name))
		must(b, err)
		for line := range bytes.Lines(text) {
			if len(addresses) >= count*(i+1)/len(names) {
				break
			}
			if addr, _, _ := bytes.Cut(line, []byte(" ")); !bytes.Contains(line, []byte("bot")) { // a crawler has many lines
				addresses[string(addr)] = true
			}
		}
	}
	path := filepath.Join(scratch(b), "people.txt")
	must(b, os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(addresses)), "\n")), 0o666))
	return path
}

// BenchmarkForget sets forgetting people beside a rebuild. A thousand of them touch every day, which is its worst case.
func BenchmarkForget(b *testing.B) {
	logs := genlog(b, largeLines/10, "-days 10")
	one, thousand := addressList(b, logs, 1), addressList(b, logs, 1000)
	p := place{logs, scratch(b)}
	onceLoaded := func(args string) func() cost {
		return func() cost {
			loaded(b, p)
			return p.clickmill(b, args)
		}
	}
	costs := turnAbout(onceLoaded("run --output OUT --rebuild"), onceLoaded("forget OUT --list "+thousand), onceLoaded("forget OUT --list "+one))
	heading("Command", "Time", "CPU time", "CPU time ÷ a rebuild's")
	for i, name := range []string{"run --rebuild", "forget 1,000 people", "forget one"} {
		row(name, costs[i].wall, costs[i].cpu(), times(costs[i].cpu(), costs[0].cpu()))
	}
}
