//go:build integration && linux

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// cutIntoHours cuts combined logs of one day into a file for each hour, and returns those in order.
func cutIntoHours(b *testing.B, logs string) (hours []string) {
	files, err := filepath.Glob(logs + "/*")
	must(b, err)
	var byHour [24][]byte
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(b, err)
		for line := range strings.Lines(string(text)) {
			_, clock, isOfTheDay := strings.Cut(line, "[20/Jun/2026:")
			if !isOfTheDay {
				continue
			}
			hour, err := strconv.Atoi(clock[:2])
			must(b, err)
			byHour[hour] = append(byHour[hour], line...)
		}
	}
	dir := scratch(b)
	for hour, text := range byHour {
		hours = append(hours, filepath.Join(dir, fmt.Sprint(hour, ".log")))
		must(b, os.WriteFile(hours[hour], text, 0o666))
	}
	return hours
}

// completingLog writes the two lines of the next day that make the first one complete.
func completingLog(b *testing.B) string {
	const line = `192.0.2.1 - - [21/Jun/2026:12:00:00 +0800] "GET /%d HTTP/1.1" 200 5120 "-" "-"` + "\n"
	name := filepath.Join(scratch(b), "next-day.log")
	must(b, os.WriteFile(name, fmt.Appendf(nil, line+line, 1, 2), 0o666))
	return name
}

// addTableFiles records the size of each table file that a warehouse now has.
func addTableFiles(b *testing.B, warehouse string, sizes map[string]int64) {
	must(b, filepath.WalkDir(warehouse, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), "part-") {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			sizes[path] = info.Size()
		}
		return err
	}))
}

func total(sizes map[string]int64) (sum int64) {
	for _, size := range sizes {
		sum += size
	}
	return sum
}

// BenchmarkHourly loads a day hour by hour, and then completes it, which merges its files.
func BenchmarkHourly(b *testing.B) {
	lines := largeLines / 5
	hours := cutIntoHours(b, genlog(b, lines, "-days 1 -servers 1"))
	heading("Format", fmt.Sprintf("A day of %d lines at once", lines), "Its 24th hour", "24th ÷ at once", "The same in CPU time",
		"Table bytes written ÷ kept", "Files of ods_weblog_detail")
	for _, format := range tableFormats {
		logs, out, held, spare := scratch(b), scratch(b), scratch(b), scratch(b)
		written := map[string]int64{}
		loadHours := func(files []string) {
			for _, file := range files {
				must(b, os.Link(file, filepath.Join(logs, filepath.Base(file))))
				clickmill(b, "run", "--input", logs, "--output", out, "--format", format)
				addTableFiles(b, out, written)
			}
		}
		loadHours(hours[:23])
		copyWarehouse(b, out, held)
		loadHours(hours[23:24])
		c := turnAbout(
			func() cost { return load(b, logs, spare, "--format", format) },
			func() cost {
				copyWarehouse(b, held, spare)
				return clickmill(b, "run", "--input", logs, "--output", spare)
			})
		loadHours([]string{completingLog(b)})

		kept := map[string]int64{}
		addTableFiles(b, out, kept)
		partitions, err := filepath.Glob(out + "/ods_weblog_detail/datestr=*")
		must(b, err)
		detail, err := filepath.Glob(partitions[0] + "/part-*")
		must(b, err)
		row(format, c[0].wall, c[1].wall, times(c[1].wall, c[0].wall), times(c[1].cpu(), c[0].cpu()), times(total(written), total(kept)), len(detail))
	}
}
