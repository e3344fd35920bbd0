//go:build integration && linux

package bench

import (
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
)

const smallLines = 10_000

// commandLines is the large input of the tables of commands and inputs.
var commandLines = largeLines / 10 * 3

// A place is logs, and a warehouse on the same store.
type place struct{ logs, out string }

var placeColumns = []any{"Small, folder", "Large, folder", "Small, MinIO", "Large, MinIO", "Large: CPU on MinIO ÷ in a folder"}

// The places, in their order.
const (
	smallInFolder = iota
	largeInFolder
	smallOnMinIO
	largeOnMinIO
)

// newPlaces makes a small and a large input, in a folder and on a new MinIO.
func newPlaces(b *testing.B, flags string) []place {
	bucket := startMinIO(b).Bucket(b)
	folder := scratch(b)
	small, large := genlog(b, smallLines, flags), genlog(b, commandLines, flags)
	storetest.Upload(b, small, bucket+"/small")
	storetest.Upload(b, large, bucket+"/large")
	return []place{
		{small, folder + "/small"}, {large, folder + "/large"}, {bucket + "/small", bucket + "/small-out"}, {bucket + "/large", bucket + "/large-out"},
	}
}

const runCommand = "run --input LOGS --output OUT "

// clickmill runs a command line, in which LOGS and OUT stand for the place.
func (p place) clickmill(b *testing.B, args string) cost {
	return clickmill(b, strings.Fields(strings.NewReplacer("LOGS", p.logs, "OUT", p.out).Replace(args))...)
}

func (p place) emptied(b *testing.B) place {
	s := storetest.Open(b, p.out)
	must(b, s.Delete(b.Context(), storetest.Keys(b, s, "")...))
	return p
}

// inEach returns a value for each of placeColumns, and the cost of the large input in a folder.
func inEach(places []place, do func(place) cost) (values []any, large cost) {
	var contenders []func() cost
	for _, p := range places {
		contenders = append(contenders, func() cost { return do(p) })
	}
	c := turnAbout(contenders...)
	for _, ofPlace := range c {
		values = append(values, ofPlace.wall)
	}
	return append(values, times(c[largeOnMinIO].cpu(), c[largeInFolder].cpu())), c[largeInFolder]
}

func BenchmarkCommands(b *testing.B) {
	all := newPlaces(b, "")
	folder := scratch(b)
	heading(append([]any{"Command"}, placeColumns...)...)
	for _, command := range []struct {
		name, args string
		fresh      bool
	}{
		{"run: text, gzip", runCommand + "--compression gzip", true},
		{"run: Parquet, snappy", runCommand + "--format parquet", true},
		{"run: Parquet, zstd", runCommand + "--format parquet --compression zstd", true},
		{"run: text", runCommand, true},
		{"run: nothing new", runCommand, false},
		{"run --dry-run", runCommand + "--dry-run", false},
		{"run --rebuild", runCommand + "--rebuild", false},
		{"preview", "preview LOGS", false},
		{"ddl", "ddl OUT", false},
		{"status", "status OUT", false},
		{"status --verify", "status OUT --verify", false},
		{"report --html", "report OUT --html " + folder + "/report.html", false},
		{"report --json", "report OUT --json", false},
		{"prune", "prune OUT --before 2026-06-22", true},
	} {
		values, _ := inEach(all, func(p place) cost {
			if command.fresh {
				p.emptied(b)
			}
			if command.name == "prune" {
				p.clickmill(b, runCommand)
			}
			return p.clickmill(b, command.args)
		})
		row(append([]any{command.name}, values...)...)
	}
}
