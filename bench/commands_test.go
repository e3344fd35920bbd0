//go:build integration && linux

package bench

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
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

// A command is one row of the table of commands.
type command struct {
	name, args string
	// prepare is run before each round, and not timed. Without it the warehouse is that of the command before.
	prepare func(*testing.B, place)
}

func emptied(b *testing.B, p place) { p.emptied(b) }

func loaded(b *testing.B, p place) { p.emptied(b).clickmill(b, runCommand) }

// BenchmarkCommands runs each command on a small and a large input, in a folder and on MinIO.
func BenchmarkCommands(b *testing.B) {
	all := newPlaces(b, "")
	firstRelease := buildFirstRelease(b)
	loadedByFirstRelease := func(b *testing.B, p place) {
		measure(b, exec.Command(firstRelease, "run", "--input", p.logs, "--output", p.emptied(b).out))
	}
	heading(append([]any{"Command"}, placeColumns...)...)
	for _, c := range []command{
		{"run: text, gzip", runCommand + "--compression gzip", emptied},
		{"run: Parquet, snappy", runCommand + "--format parquet", emptied},
		{"run: Parquet, zstd", runCommand + "--format parquet --compression zstd", emptied},
		{"run: Iceberg", runCommand + "--format iceberg", emptied},
		{"run: Iceberg, nothing new", runCommand, nil},
		{"run: text, classic tables", runCommand + "--tables classic", emptied},
		{"run: text", runCommand, emptied},
		{"run: nothing new", runCommand, nil},
		{"run --dry-run", runCommand + "--dry-run", nil},
		{"run --rebuild", runCommand + "--rebuild", nil},
		{"preview", "preview LOGS", nil},
		{"ddl", "ddl OUT", nil},
		{"status", "status OUT", nil},
		{"status --verify", "status OUT --verify", nil},
		{"report --html", "report OUT --html " + scratch(b) + "/report.html", nil},
		{"report --json", "report OUT --json", nil},
		{"prune", "prune OUT --before 2026-06-22", loaded},
		{"forget --file", "forget OUT --file web01-access-20260621.log", loaded},
		{"forget --list, 1,000 people", "forget OUT --list " + addressList(b, all[largeInFolder].logs, 1000), loaded},
		{"run: migrating a 0.1 warehouse", runCommand, loadedByFirstRelease},
	} {
		values, _ := inEach(all, func(p place) cost {
			if c.prepare != nil {
				c.prepare(b, p)
			}
			return p.clickmill(b, c.args)
		})
		row(append([]any{c.name}, values...)...)
	}
}

// buildFirstRelease builds release 0.1 from the repository's history, and returns the program's path.
func buildFirstRelease(b *testing.B) string {
	const commit = "b1e5272"
	dir := b.TempDir()
	measure(b, exec.Command("git", "-C", rig.Root(b), "archive", "--output", dir+"/source.tar", commit))
	measure(b, exec.Command("tar", "-C", dir, "-xf", dir+"/source.tar"))
	measure(b, exec.Command("go", "-C", dir, "build", "-o", "clickmill", "./cmd/clickmill"))
	return dir + "/clickmill"
}
