//go:build integration && linux

package bench

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/worker"
)

// largeFiles write one file of a given number of lines. At the default size, each is far larger than the least memory.
var largeFiles = []struct {
	name, ending string
	divisor      int   // of BENCH_LINES
	extraMemory  int64 // for each line: the coordinator needs it for each file
	write        func(b *testing.B, path string, lines int)
}{
	{"zip", ".zip", 2, 0, writeZip},
	{"array", ".json", 2, 0, writeJSONArray},
	{"parquet", ".parquet", 2, 0, writeParquet},
	{"members", ".tar.gz", 100, 2 << 10, writeTarOfLines},
}

// BenchmarkLargeFiles reads a zip that expands to 10 GiB, a JSON array of 5 GiB on one line,
// Parquet with one row group, and a tar.gz of 100,000 members, and a tenth of each.
func BenchmarkLargeFiles(b *testing.B) {
	heading("With --memory 256MiB", "Lines", "Stored size", "Time", "CPU time", "CPU time ÷ that of a tenth", "Peak memory")
	for _, file := range largeFiles {
		b.Run(file.name, func(b *testing.B) {
			lines := largeLines / file.divisor
			var costs []cost
			var size int64
			for _, count := range []int{lines / 10, lines} {
				dir := onDisk(b)
				path := dir + "/log" + file.ending
				file.write(b, path, count)
				size = sizeOf(b, dir)
				c := load(b, path, dir+"/out", "--memory", "256MiB", "--tables", "dw_traffic_daily", "--format", "parquet")
				costs = append(costs, within(b, c, worker.MinMemory+int64(count)*file.extraMemory))
				expectPageViews(b, dir+"/out", count)
				must(b, os.RemoveAll(dir))
			}
			tenth, whole := costs[0], costs[1]
			row(file.name, lines, bytesText(size), whole.wall, whole.cpu(), times(whole.cpu(), tenth.cpu()), bytesText(whole.memory))
		})
	}
}

func expectPageViews(b *testing.B, warehouse string, want int) {
	if got := queryDuckDB(b, fmt.Sprintf("SELECT sum(pv) FROM '%s/dw_traffic_daily/*/*.parquet'", warehouse)); got != fmt.Sprint(want) {
		b.Errorf("%s page views, want %d", got, want)
	}
}

func writeFile(b *testing.B, path string, write func(io.Writer)) {
	file, err := os.Create(path)
	must(b, err)
	buffer := bufio.NewWriterSize(file, 1<<20)
	write(buffer)
	must(b, buffer.Flush())
	must(b, file.Close())
}

// timeOfLine gives a day 100,000 lines. A tenth of a file then has days of the
// same size, and the sort does not spill for one and stay in memory for the other.
func timeOfLine(i int) time.Time {
	return time.Date(2026, 6, 20, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * (24 * time.Hour / 1e5))
}

func pageViewLine(i int, referer string) string {
	return fmt.Sprintf(`198.51.%d.%d - - [%s] "GET /item/%d HTTP/1.1" 200 5120 "%s" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`+"\n",
		byte(i>>8), byte(i), timeOfLine(i).Format("02/Jan/2006:15:04:05 -0700"), i%1000, referer)
}

// writeZip writes lines of a little over 2 KiB.
func writeZip(b *testing.B, path string, lines int) {
	referer := "https://example.org/" + strings.Repeat("long/", 400)
	writeFile(b, path, func(w io.Writer) {
		archive := zip.NewWriter(w)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
		member, err := archive.Create("access.log")
		for i := 0; i < lines && err == nil; i++ {
			_, err = io.WriteString(member, pageViewLine(i, referer))
		}
		must(b, err)
		must(b, archive.Close())
	})
}

// writeJSONArray writes events of a little over 1 KiB.
func writeJSONArray(b *testing.B, path string, lines int) {
	note := strings.Repeat("long ", 200)
	writeFile(b, path, func(w io.Writer) { // w keeps its first error for Flush
		separator := "["
		for i := range lines {
			fmt.Fprintf(w, `%s{"ts":%d,"user_id":"u%d","event":"page_view","url":"/item/%d","note":"%s"}`, separator, timeOfLine(i).Unix(), i%65536, i%1000, note)
			separator = ","
		}
		fmt.Fprint(w, "]")
	})
}

// writeParquet has DuckDB write one row group, whose pages are then up to 100 MB.
func writeParquet(b *testing.B, path string, lines int) {
	queryDuckDB(b, fmt.Sprintf(`COPY (SELECT TIMESTAMP '2026-06-20' + to_microseconds(i * 864000) AS event_time, md5((i %% 200000)::VARCHAR) AS user_id,
		'/item/' || i %% 1000 || '?ref=' || md5(i::VARCHAR) AS url, 'https://example.org/' || sha256(i::VARCHAR) AS referrer
		FROM range(%d) t(i)) TO '%s' (FORMAT parquet, ROW_GROUP_SIZE %[1]d)`, lines, path))
}

// writeTarOfLines writes a member for each line.
func writeTarOfLines(b *testing.B, path string, lines int) {
	writeFile(b, path, func(w io.Writer) {
		compressed := gzip.NewWriter(w)
		archive := tar.NewWriter(compressed)
		for i := range lines {
			line := pageViewLine(i, "-")
			must(b, archive.WriteHeader(&tar.Header{Name: fmt.Sprintf("logs/%d.log", i), Size: int64(len(line))}))
			_, err := io.WriteString(archive, line)
			must(b, err)
		}
		must(b, archive.Close())
		must(b, compressed.Close())
	})
}

func queryDuckDB(b *testing.B, sql string) string {
	rows, err := exec.Command(rig.DuckDB(b), "-noheader", "-list", "-separator", ", ", "-c", sql).Output()
	must(b, err)
	return strings.TrimSpace(string(rows))
}
