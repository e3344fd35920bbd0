//go:build integration && linux

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var visitorsEpoch = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// writeVisitors writes the log of one day, in which each visitor of some half-open ranges views a page.
func writeVisitors(b *testing.B, dir string, day int, ranges ...[2]int) {
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("day%03d.log", day)))
	must(b, err)
	out := bufio.NewWriter(file)
	date := visitorsEpoch.AddDate(0, 0, day).Format("02/Jan/2006")
	for _, visitors := range ranges {
		for v := visitors[0]; v < visitors[1]; v++ {
			fmt.Fprintf(out, `%d.%d.%d.%d - - [%s:%02d:%02d:00 +0000] "GET /item/%d HTTP/1.1" 200 5120 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`+"\n",
				11+v>>24, v>>16&255, v>>8&255, v&255, date, 1+v%22, v%60, v%1000)
		}
	}
	must(b, out.Flush())
	must(b, file.Close())
}

// BenchmarkAddingADayToManyVisitors adds the same day to warehouses with as many visitors, over 40 days and over 400.
// Each of their days has its share of new visitors, and one in 200 of all visitors coming back.
func BenchmarkAddingADayToManyVisitors(b *testing.B) {
	const lastDay = 400
	visitors := largeLines / 2
	regulars := [2]int{0, visitors / 200}
	addTo := func(days int) func() cost {
		logs, held, out := scratch(b), scratch(b), scratch(b)
		for i := range days {
			writeVisitors(b, logs, lastDay-days+i, [2]int{visitors * i / days, visitors * (i + 1) / days}, regulars)
		}
		load(b, logs, held, "--format", "parquet")
		writeVisitors(b, logs, lastDay, [2]int{visitors, visitors + visitors/100}, regulars)
		return func() cost {
			must(b, os.RemoveAll(out))
			measure(b, exec.Command("cp", "-al", held, out))
			return clickmill(b, "run", "--input", logs, "--output", out)
		}
	}
	c := turnAbout(addTo(40), addTo(lastDay))
	heading(fmt.Sprintf("A day added to %d visitors", visitors), "Over 40 days", "Over 400 days", "400 ÷ 40")
	row("time", c[0].wall, c[1].wall, times(c[1].wall, c[0].wall))
	row("CPU time", c[0].cpu(), c[1].cpu(), times(c[1].cpu(), c[0].cpu()))
}

// BenchmarkManyVisitorsInLittleMemory loads twice as many visitors as a large input has lines, and then adds a day.
func BenchmarkManyVisitorsInLittleMemory(b *testing.B) {
	const days, limit = 20, 256 << 20
	visitors := 2 * largeLines
	logs, out := scratch(b), scratch(b)
	for day := range days {
		writeVisitors(b, logs, day, [2]int{visitors * day / days, visitors * (day + 1) / days})
	}
	loading := within(b, load(b, logs, out, "--format", "parquet", "--memory", "256MiB"), limit)
	writeVisitors(b, logs, days, [2]int{0, visitors / 100})
	adding := within(b, clickmill(b, "run", "--input", logs, "--output", out, "--memory", "256MiB"), limit)
	pruning := within(b, clickmill(b, "prune", out, "--before", visitorsEpoch.AddDate(0, 0, 1).Format(time.DateOnly), "--memory", "256MiB"), limit)
	heading(fmt.Sprintf("%d visitors in 256 MiB", visitors), "Time", "CPU time", "Peak memory")
	row("the first load", loading.wall, loading.cpu(), bytesText(loading.memory))
	row("adding a day", adding.wall, adding.cpu(), bytesText(adding.memory))
	row("pruning a day", pruning.wall, pruning.cpu(), bytesText(pruning.memory))
}
