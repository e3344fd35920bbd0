//go:build integration && linux

package bench

import (
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
)

const smallLines = 10_000

// tableLines is the large input of the table of commands.
var tableLines = largeLines / 10 * 3

// inputs are genlog's flags for each kind of input, and clickmill's to read it.
var inputs = []struct{ name, genlog, flags string }{
	{"combined", "", ""},
	{"combined, gzip", "-gzip", ""},
	{"ALB", "-format alb", ""},
	{"custom format, cookie as uid", "-format custom", "--uid=cookie:sid " +
		"--log-format=$time_iso8601|$remote_addr|$cookie_sid|$status|$body_bytes_sent|$request|$request_time|$http_referer|$http_user_agent"},
	{"CSV events", "-format csv", ""},
	{"JSON events", "-format json", ""},
	{"app logs", "-format app", ""},
}

// A place is logs, and a warehouse on the same store.
type place struct{ logs, out string }

var placeNames = []any{"Small, folder", "Large, folder", "Small, MinIO", "Large, MinIO", "Large: CPU on MinIO ÷ in a folder"}

// places makes a small and a large input, in a folder and on a new MinIO.
func places(b *testing.B, flags string) []place {
	bucket, folder := startMinIO(b).Bucket(b), scratch(b)
	small, large := genlog(b, smallLines, flags), genlog(b, tableLines, flags)
	storetest.Upload(b, small, bucket+"/small")
	storetest.Upload(b, large, bucket+"/large")
	return []place{
		{small, folder + "/small"}, {large, folder + "/large"}, {bucket + "/small", bucket + "/small-out"}, {bucket + "/large", bucket + "/large-out"},
	}
}

const run = "run --input LOGS --output OUT "

func (p place) clickmill(b *testing.B, args string) cost {
	return clickmill(b, strings.Fields(strings.NewReplacer("LOGS", p.logs, "OUT", p.out).Replace(args))...)
}

func (p place) emptied(b *testing.B) place {
	s := storetest.Open(b, p.out)
	must(b, s.Delete(b.Context(), storetest.Keys(b, s, "")...))
	return p
}

// inEach returns a cell for each of placeNames, and the cost of the large input in a folder.
func inEach(places []place, do func(place) cost) (cells []any, large cost) {
	var contenders []func() cost
	for _, p := range places {
		contenders = append(contenders, func() cost { return do(p) })
	}
	c := turnAbout(contenders...)
	return []any{c[0].wall, c[1].wall, c[2].wall, c[3].wall, times(c[3].cpu, c[1].cpu)}, c[1]
}

func BenchmarkInputs(b *testing.B) {
	heading(slices.Concat([]any{"Input"}, placeNames, []any{"Lines a second", "Bytes a second, unpacked", "Peak memory"})...)
	var size int64
	for _, input := range inputs {
		b.Run("", func(b *testing.B) {
			all := places(b, input.genlog)
			if input.genlog != "-gzip" { // which follows the same lines unpacked
				size = sizeOf(b, all[1].logs)
			}
			cells, c := inEach(all, func(p place) cost { return p.emptied(b).clickmill(b, run+input.flags) })
			row(slices.Concat([]any{input.name}, cells, []any{perSecond(tableLines, c), perSecond(size, c), bytesText(c.memory)})...)
		})
	}
}

func BenchmarkCommands(b *testing.B) {
	all, folder := places(b, ""), scratch(b)
	heading(append([]any{"Command"}, placeNames...)...)
	for _, command := range []struct {
		name, args string
		fresh      bool
	}{
		{"run: text, gzip", run + "--compression gzip", true},
		{"run: Parquet, snappy", run + "--format parquet", true},
		{"run: Parquet, zstd", run + "--format parquet --compression zstd", true},
		{"run: text", run, true},
		{"run: nothing new", run, false},
		{"run --dry-run", run + "--dry-run", false},
		{"run --rebuild", run + "--rebuild", false},
		{"preview", "preview LOGS", false},
		{"ddl", "ddl OUT", false},
		{"status", "status OUT", false},
		{"status --verify", "status OUT --verify", false},
		{"report --html", "report OUT --html " + folder + "/report.html", false},
		{"report --json", "report OUT --json", false},
		{"prune", "prune OUT --before 2026-06-22", true},
	} {
		cells, _ := inEach(all, func(p place) cost {
			if command.fresh {
				p.emptied(b)
			}
			if command.name == "prune" {
				p.clickmill(b, run)
			}
			return p.clickmill(b, command.args)
		})
		row(append([]any{command.name}, cells...)...)
	}
}
