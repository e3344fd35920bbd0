//go:build integration && linux

package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// inputs are genlog's flags for each kind of input, and clickmill's to read it. The others are compared with the first.
var inputs = []struct{ name, genlog, flags string }{
	{"combined", "", ""},
	{"combined, gzip", "-gzip", ""},
	{"combined, wrapped by CRI", "-format cri", ""},
	{"ALB", "-format alb", ""},
	{"Cloudflare", "-format cloudflare", ""},
	{"custom format, cookie as uid", "-format custom", "--uid=cookie:sid " +
		"--log-format=$time_iso8601|$remote_addr|$cookie_sid|$status|$body_bytes_sent|$request|$request_time|$http_referer|$http_user_agent"},
	{"CSV events", "-format csv", ""},
	{"JSON events", "-format json", ""},
	{"Snowplow", "-format snowplow", ""},
	{"Segment, with logins", "-format segment", ""},
	{"Parquet events", "-format parquet", ""},
	{"app logs", "-format app", ""},
}

// BenchmarkInputs runs on each kind of input, small and large, in a folder and on MinIO.
func BenchmarkInputs(b *testing.B) {
	heading(slices.Concat([]any{"Input"}, placeColumns,
		[]any{"Lines a second", "÷ combined", "Stored bytes a second", "÷ combined", "Peak memory"})...)
	var combined cost
	var combinedSize int64
	for i, input := range inputs {
		b.Run("", func(b *testing.B) {
			all := newPlaces(b, input.genlog)
			size := sizeOf(b, all[largeInFolder].logs)
			values, c := inEach(all, func(p place) cost { return p.emptied(b).clickmill(b, runCommand+input.flags) })
			if i == 0 {
				combined, combinedSize = c, size
			}
			speed := combined.wall.Seconds() / c.wall.Seconds()
			row(slices.Concat([]any{input.name}, values, []any{
				perSecond(commandLines, c), times(speed, 1), perSecond(size, c), times(speed*float64(size), float64(combinedSize)), bytesText(c.memory),
			})...)
		})
	}
}

// BenchmarkOneGzipFile shows how many cores a file that can't be split keeps busy.
func BenchmarkOneGzipFile(b *testing.B) {
	days, err := filepath.Glob(genlog(b, largeLines, "-gzip -servers 1") + "/*")
	must(b, err)
	joined, err := os.Create(scratch(b) + "/access.log.gz")
	must(b, err)
	for _, name := range days {
		day, err := os.Open(name)
		must(b, err)
		_, err = io.Copy(joined, day)
		must(b, err)
		must(b, day.Close())
	}
	must(b, joined.Close())
	out := scratch(b)
	heading("Format", "Time", "CPU time", "CPU time ÷ time")
	for _, format := range tableFormats {
		c := turnAbout(func() cost { return load(b, joined.Name(), out, "--format", format) })[0]
		row(format, c.wall, c.cpu(), times(c.cpu(), c.wall))
	}
}

// BenchmarkPageRules runs with 500 page rules, of which only the last matches any page.
func BenchmarkPageRules(b *testing.B) {
	logs, out := genlog(b, commandLines, ""), scratch(b)
	var rules []string
	for i := range 499 {
		rules = append(rules, fmt.Sprintf(`--page-rule=^/section%d/\d+\.html$=>/section%[1]d/N`, i))
	}
	rules = append(rules, `--page-rule=^/help/\d+\.html$=>/help/N`)
	c := turnAbout(func() cost { return load(b, logs, out) }, func() cost { return load(b, logs, out, rules...) })
	heading("No page rules", "500", "500 ÷ none")
	row(c[0].wall, c[1].wall, times(c[1].wall, c[0].wall))
}
