//go:build integration && unix

package integration

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

const plain = `192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 5120 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"` + "\n"

// within256MiB runs clickmill with the least --memory, and returns its stdout.
func within256MiB(t *testing.T, args ...string) string {
	t.Helper()
	peak := filepath.Join(t.TempDir(), "peak")
	// A child's own figure would begin at this process's size.
	timed := exec.Command(rig.Debian(t, "time", "time"), append([]string{"-f", "%M", "-o", peak, rig.Clickmill(t)}, append(args, "--memory", "256MiB")...)...)
	stdout := output(t, timed)
	text, err := os.ReadFile(peak)
	must(t, err)
	if kibibytes := decode[int](t, string(text)); kibibytes > 256<<10 {
		t.Errorf("%s took %d MiB", args[0], kibibytes>>10)
	}
	return stdout
}

func member(text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.Bytes()
}

func TestHugeLinesStayWithinMemory(t *testing.T) {
	const mebibyte = 1 << 20
	for name, c := range map[string]struct {
		start, filling, end []byte
		mebibytes           int
		want                string
	}{
		"a line of 1 GiB":        {[]byte(plain), bytes.Repeat([]byte("x"), mebibyte), []byte("\n" + plain), 1 << 10, `"lines_rejected": 1,`},
		"an open quote of 1 GiB": {member("uid,time,url\n1,2024-03-05 10:00,/\n1,\""), member(strings.Repeat("x", mebibyte)), member("\n2,2024-03-05 10:00,/\n"), 1 << 10, `"lines_rejected": 1,`},
		"10 GiB of NULs in gzip": {member(plain), member(strings.Repeat("\x00", mebibyte)), member(plain), 10 << 10, `"lines_rejected": 0,`},
	} {
		t.Run(name, func(t *testing.T) {
			log, err := os.Create(filepath.Join(t.TempDir(), "log"))
			must(t, err)
			defer log.Close()
			add := func(text []byte) { _, err := log.Write(text); must(t, err) }
			add(c.start)
			for range c.mebibytes {
				add(c.filling)
			}
			add(c.end)
			if summary := within256MiB(t, runArgs(log.Name(), t.TempDir(), "--json")...); !strings.Contains(summary, c.want) || !strings.Contains(summary, `"lines_parsed": 2,`) {
				t.Error(summary)
			}
		})
	}
}

func TestSkewStaysWithinMemory(t *testing.T) {
	logs := rig.Genlog(t, t.TempDir(), "-lines 2000000 -days 1 -hot 0.7 -pages 3000000")
	warehouse := t.TempDir()
	summary := within256MiB(t, runArgs(logs, warehouse, "--format", "parquet", "--workers", "16", "--json")...)
	// So many lines are cut into several files.
	files, err := filepath.Glob(warehouse + "/ods_weblog_origin/*/*.parquet")
	must(t, err)
	missing := decode[struct {
		Lines int64 `json:"lines_parsed"`
	}](t, summary).Lines
	for _, path := range files {
		data, err := os.ReadFile(path)
		must(t, err)
		file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
		must(t, err)
		missing -= file.NumRows()
	}
	if missing != 0 || len(files) < 2 {
		t.Errorf("%d lines are missing from %d files", missing, len(files))
	}
	within256MiB(t, "report", warehouse, "--html", warehouse+"/report.html", "--min-users", "1", "--goal", "/")

	bucket := startMinIO(t).Bucket(t)
	storetest.Upload(t, logs, bucket+"/logs")
	within256MiB(t, runArgs(bucket+"/logs", bucket+"/clicks", "--compression", "gzip")...)
}
