package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/clickmill/clickmill/internal/store"
)

var realStores = Stores(store.Options{})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// logLine returns a combined log line, with its newline.
func logLine(path string) string {
	return `192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET ` + path + ` HTTP/1.1" 200 5120 "-" "Firefox/128.0"` + "\n"
}

// numberedLog returns a log of the paths /0, /1 and so on, and those paths.
func numberedLog(lines int) (log string, paths []string) {
	var text strings.Builder
	for i := range lines {
		paths = append(paths, fmt.Sprint("/", i))
		text.WriteString(logLine(paths[i]))
	}
	return text.String(), paths
}

// save writes a file in a new folder, and returns it as it would be listed.
func save(t testing.TB, name, data string) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(data), 0o666))
	files, _, err := (&Selection{Inputs: []string{path}}).List(t.Context(), realStores)
	must(t, err)
	return files[0]
}

func newTestReader() *Reader { return NewReader(realStores, &Options{}, 8<<20) }

// The outcomes of lines that do not parse. That of any other is its request.
const (
	rejected = "rejected"
	skipped  = "skipped"
)

func outcomeOf(line *Line) string {
	switch {
	case line.Record != nil:
		return string(line.Record.Request)
	case line.Reject != nil:
		return rejected
	default:
		return skipped
	}
}

func tryRead(t testing.TB, reader *Reader, split Split) (outcomes []string, reading Reading, err error) {
	reading, err = reader.Read(t.Context(), split, func(line *Line) error {
		outcomes = append(outcomes, outcomeOf(line))
		return nil
	})
	return outcomes, reading, err
}

func read(t testing.TB, reader *Reader, split Split) ([]string, Reading) {
	t.Helper()
	outcomes, reading, err := tryRead(t, reader, split)
	must(t, err)
	return outcomes, reading
}

// readData reads all of a file that holds data.
func readData(t testing.TB, data string) ([]string, Reading) {
	t.Helper()
	return read(t, newTestReader(), Split{File: save(t, "log", data)})
}

func expectUnreadable(t testing.TB, err error, reason string) {
	t.Helper()
	if !errors.As(err, new(*Unreadable)) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want an unreadable file and the reason %q", err, reason)
	}
}

func compressWith[W io.WriteCloser](newWriter func(io.Writer) W, data string) string {
	var out bytes.Buffer
	writer := newWriter(&out)
	_, _ = io.WriteString(writer, data)
	_ = writer.Close()
	return out.String()
}

func gzipped(data string) string { return compressWith(gzip.NewWriter, data) }
func lz4ed(data string) string   { return compressWith(lz4.NewWriter, data) }
func zstded(data string) string  { return string(zstd.EncodeTo(nil, []byte(data))) }

// fixture returns a file of testdata, which real programs have made.
func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(data)
}
