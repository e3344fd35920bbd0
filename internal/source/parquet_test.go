package source

import (
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func inParquet[T any](t testing.TB, rows ...T) string {
	var file strings.Builder
	must(t, parquet.Write(&file, rows))
	return file.String()
}

type pageViewRow struct {
	Time time.Time `parquet:"event_time"`
	User *string   `parquet:"user_id"`
	URL  string    `parquet:"url"`
}

var tenOClock = time.Date(2024, 3, 5, 10, 0, 0, 0, time.UTC)

func TestParquetIsReadLikeJSON(t *testing.T) {
	want, _ := recordsOf(t, `{"event_time":"2024-03-05T10:00:00Z","user_id":"u","url":"/a"}`+"\n"+`{"event_time":"2024-03-05T10:00:00Z","url":"/b"}`)
	file := inParquet(t, pageViewRow{tenOClock, new("u"), "/a"}, pageViewRow{tenOClock, nil, "/b"})
	for layers, data := range map[string]string{"Parquet": file, "gzip Parquet": gzipped(file)} {
		got, reading := recordsOf(t, data)
		expect(t, layers, got, want)
		expect(t, "layers", strings.Join(reading.Layers, " "), layers)
	}
}

func TestParquetOfWrappedLines(t *testing.T) {
	type shipped struct {
		Message string `parquet:"message"`
	}
	outcomes, _ := readData(t, inParquet(t, shipped{logLine("/a")}))
	expect(t, "lines", outcomes, []string{"/a"})
}
