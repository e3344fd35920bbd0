//go:build integration && linux

package bench

import (
	"os"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
)

const smallLines = 10_000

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

func BenchmarkInputs(b *testing.B) {
	lines, out := largeLines/10*3, scratch(b)
	heading("Input", "Small", "Large", "Lines a second", "Bytes a second, unpacked", "Peak memory")
	var size int64
	for _, input := range inputs {
		small, large, flags := genlog(b, smallLines, input.genlog), genlog(b, lines, input.genlog), strings.Fields(input.flags)
		if input.genlog != "-gzip" { // which follows the same lines unpacked
			size = sizeOf(b, large)
		}
		c := turnAbout(func() cost { return load(b, small, out, flags...) }, func() cost { return load(b, large, out, flags...) })
		row(input.name, c[0].wall, c[1].wall, perSecond(lines, c[1]), perSecond(size, c[1]), bytesText(c[1].memory))
		must(b, os.RemoveAll(large))
	}
}

func BenchmarkCommands(b *testing.B) {
	bucket, folder := startMinIO(b).Bucket(b), scratch(b)
	small, large := genlog(b, smallLines, ""), genlog(b, largeLines/10*3, "")
	storetest.Upload(b, small, bucket+"/small")
	storetest.Upload(b, large, bucket+"/large")
	places := []struct{ logs, out string }{
		{small, folder + "/small"}, {large, folder + "/large"}, {bucket + "/small", bucket + "/small-out"}, {bucket + "/large", bucket + "/large-out"},
	}
	const run = "run --input LOGS --output OUT"
	heading("Command", "Small, folder", "Large, folder", "Small, MinIO", "Large, MinIO", "Large: CPU on MinIO ÷ in a folder")
	for _, command := range []struct {
		name, args string
		fresh      bool
	}{
		{"run: text, gzip", run + " --compression gzip", true},
		{"run: Parquet, snappy", run + " --format parquet", true},
		{"run: Parquet, zstd", run + " --format parquet --compression zstd", true},
		{"run: text", run, true},
		{"run: nothing new", run, false},
		{"run --dry-run", run + " --dry-run", false},
		{"run --rebuild", run + " --rebuild", false},
		{"preview", "preview LOGS", false},
		{"ddl", "ddl OUT", false},
		{"status", "status OUT", false},
		{"status --verify", "status OUT --verify", false},
		{"report --html", "report OUT --html " + folder + "/report.html", false},
		{"report --json", "report OUT --json", false},
		{"prune", "prune OUT --before 2026-06-22", true},
	} {
		var contenders []func() cost
		for _, place := range places {
			fill := strings.NewReplacer("LOGS", place.logs, "OUT", place.out).Replace
			contenders = append(contenders, func() cost {
				if s := storetest.Open(b, place.out); command.fresh {
					must(b, s.Delete(b.Context(), storetest.Keys(b, s, "")...))
				}
				if command.name == "prune" {
					clickmill(b, strings.Fields(fill(run))...)
				}
				return clickmill(b, strings.Fields(fill(command.args))...)
			})
		}
		c := turnAbout(contenders...)
		row(command.name, c[0].wall, c[1].wall, c[2].wall, c[3].wall, times(c[3].cpu, c[1].cpu))
	}
}
