//go:build integration && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/worker"
)

// A phaseClock is a coordinator.Progress that adds up this process's CPU time by phase.
type phaseClock struct {
	phase string
	since time.Duration
	spent map[string]time.Duration
}

func (c *phaseClock) Done(int) {}

func (c *phaseClock) Phase(name string, _ int) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
	now := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	if c.phase != "" {
		c.spent[c.phase] += now - c.since
	}
	c.phase = name
	c.since = now
}

// BenchmarkOverlapSearch measures what looking for overlaps adds to a run that has none.
func BenchmarkOverlapSearch(b *testing.B) {
	env := coordinator.Environment{Open: source.Stores(storetest.Options), Resources: worker.Resources{Workers: 2, Memory: 1 << 30}, Log: hclog.NewNullLogger()}
	heading("Logs", "CPU time of the rest", "Of the search", "Added")
	for _, logs := range []struct {
		name, flags string
		exclude     []string
	}{
		{name: "combined, 2 servers", flags: "-servers 2"},
		{name: "combined, 100 servers", flags: "-servers 100"},
		{name: "JSON events, 2 servers", flags: "-servers 2 -format json"},
		{name: "combined, 2 servers, with --exclude-request", flags: "-servers 2", exclude: []string{"^/cart"}},
	} {
		o := coordinator.RunOptions{MaxRejected: 0.1}
		o.Inputs = []string{genlog(b, largeLines/10, logs.flags)}
		o.Settings = settings.Default()
		o.Settings.ExcludeRequest = logs.exclude
		o.Output = scratch(b)
		clock := &phaseClock{spent: map[string]time.Duration{}}
		o.Progress = clock
		clock.Phase("list", 0)
		summary, err := coordinator.Run(b.Context(), env, o)
		must(b, err)
		clock.Phase("", 0)
		if len(summary.Overlaps) > 0 {
			b.Fatalf("the logs overlap: %v", summary.Overlaps)
		}
		search := clock.spent["overlap"]
		rest := -search
		for _, spent := range clock.spent {
			rest += spent
		}
		row(logs.name, rest, search, fmt.Sprintf("%.1f%%", 100*search.Seconds()/rest.Seconds()))
		must(b, os.RemoveAll(o.Output))
	}
}

// numberedLines returns the lines first to first+n of a log with four lines a second.
func numberedLines(first, n int, agent string) string {
	var text strings.Builder
	for i := first; i < first+n; i++ {
		at := time.Date(2026, 6, 20, 0, 0, i/4, 0, time.UTC).Format("02/Jan/2006:15:04:05 -0700")
		fmt.Fprintf(&text, "10.1.%d.%d - - [%s] \"GET /p/%d HTTP/1.1\" 200 %d \"-\" %q\n", i%199, i%7, at, i%1000, 5000+i, agent)
	}
	return text.String()
}

// BenchmarkManyFiles loads a number of files and then as many again, and does the same with ten times as many.
func BenchmarkManyFiles(b *testing.B) {
	const few, many = 400, 4000
	const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	const allowancePerFile = 2 << 10
	checks := numberedLines(0, 60, "ELB-HealthChecker/2.0")
	views := numberedLines(0, 60, browser)
	header := "user_id,time,url," + strings.Repeat("x", 6000) + "\n"
	heading("Files", fmt.Sprint("CPU time, 2 × ", few), fmt.Sprint("2 × ", many), "Growth", "Peak memory")
	for _, shape := range []struct {
		name string
		text func(i int) string
	}{
		{"with nothing in common", func(i int) string { return numberedLines(60*i, 60, browser) }},
		{"that begin with the same 60 health checks", func(i int) string { return checks + numberedLines(60+i, 1+i%3, browser+fmt.Sprint(i%3)) }},
		{"with one CSV header of 6 KB", func(i int) string { return fmt.Sprintf("%s%d,2026-06-20 10:00:00,/a,\n", header, i) }},
		{"that each overlap the next five", func(i int) string { return numberedLines(10*i, 60, browser) }},
		{"that all share 60 page views", func(i int) string { return numberedLines(60+i, 1, browser) + views }},
	} {
		loadTwice := func(files int) func() cost {
			batches := []string{scratch(b), scratch(b)}
			for i := range 2 * files {
				must(b, os.WriteFile(filepath.Join(batches[i/files], fmt.Sprint(i)), []byte(shape.text(i)), 0o666))
			}
			out := scratch(b)
			return func() cost {
				first := load(b, batches[0], out, "--memory", "256MiB")
				second := clickmill(b, "run", "--input", batches[1], "--output", out, "--memory", "256MiB")
				both := cost{wall: first.wall + second.wall, user: first.user + second.user, system: first.system + second.system}
				both.memory = max(first.memory, second.memory)
				return within(b, both, worker.MinMemory+2*many*allowancePerFile)
			}
		}
		c := turnAbout(loadTwice(few), loadTwice(many))
		row(shape.name, c[0].cpu(), c[1].cpu(), times(c[1].cpu(), c[0].cpu()), bytesText(c[1].memory))
	}
}
