package coordinator_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// tarGzOf and zipOf take a name and a content for each member.
func tarGzOf(members ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		_ = w.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1]))})
		_, _ = w.Write([]byte(member[1]))
	}
	_ = w.Close()
	return gzipped(out.Bytes())
}

func zipOf(members ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		file, _ := w.Create(member[0])
		_, _ = file.Write([]byte(member[1]))
	}
	_ = w.Close()
	return out.Bytes()
}

// minutesOfLog returns a line for each minute from first up to end, each after a prefix.
func minutesOfLog(first, end int, prefix string) string {
	var log strings.Builder
	for minute := first; minute < end; minute++ {
		log.WriteString(prefix + logLine(fmt.Sprint("/", minute), march5.Add(time.Duration(minute)*time.Minute).Format(logTime)))
	}
	return log.String()
}

func expectTablesOfLog(t *testing.T, warehouse, log string) {
	t.Helper()
	logs, fresh := tempDir(t), tempDir(t)
	write(t, logs, "plain.log", []byte(log))
	run(t, environment(), options(logs, fresh))
	if diff := tabletest.Diff(tablesOf(t, fresh), tablesOf(t, warehouse)); diff != "" {
		t.Error(diff)
	}
}

func TestGrowthRotationAndOverlapsThroughLayers(t *testing.T) {
	const cri = "2024-03-05T10:00:00.123Z stdout F "
	logs, out := tempDir(t), tempDir(t)
	expectParsed := func(step string, want int64) {
		t.Helper()
		if summary := run(t, environment(), options(logs, out)); summary.LinesParsed != want || len(summary.FilesLeftOut) > 0 {
			t.Fatalf("%s: %d lines parsed, want %d; left out: %v", step, summary.LinesParsed, want, summary.FilesLeftOut)
		}
	}
	write(t, logs, "0.log", []byte(minutesOfLog(0, 20, cri)))
	expectParsed("a container's log", 20)

	must(t, os.Remove(filepath.Join(logs, "0.log")))
	write(t, logs, "pod.tgz", tarGzOf("0.log", minutesOfLog(0, 30, cri)))
	expectParsed("grown, and packed", 10)

	write(t, logs, "pod.tgz", tarGzOf("0.log", minutesOfLog(40, 50, cri), "0.log.1.gz", string(gzipped([]byte(minutesOfLog(0, 40, cri))))))
	expectParsed("rotated in the archive", 20)

	write(t, logs, "no-ending", zipOf("inner.tgz", string(tarGzOf("syslog", minutesOfLog(20, 60, "Mar  5 10:00:00 web01 nginx: ")))))
	run(t, environment(), options(logs, out))
	expectTablesOfLog(t, out, minutesOfLog(0, 60, ""))

	var recorder storetest.Recorder
	summary := run(t, environment(recorder.Wrap), options(logs, out))
	if reads := recorder.Ops("Read", filepath.ToSlash(logs)[1:]); len(reads) > 0 || summary.FilesUnchanged != 3 {
		t.Errorf("an idle run found %d files unchanged, and read %v", summary.FilesUnchanged, reads)
	}
}

func TestACompressedTarIsReadAFixedNumberOfTimes(t *testing.T) {
	logs, out := tempDir(t), tempDir(t)
	var members []string
	for i := range 100 {
		members = append(members, fmt.Sprint(i*37%100, ".log"), minutesOfLog(i, i+1, ""))
	}
	o := options(logs, out)
	o.SplitSize = 100 // it would make a task of each member
	// The first version is listed and parsed. The second is also recognized.
	for _, version := range []struct{ members, reads int }{{50, 2}, {100, 3}} {
		write(t, logs, "logs.tar.gz", tarGzOf(members[:2*version.members]...))
		var recorder storetest.Recorder
		run(t, environment(recorder.Wrap), o)
		if reads := recorder.Ops("Read", filepath.ToSlash(logs)[1:]); len(reads) != version.reads {
			t.Errorf("%d members took %d reads, want %d", version.members, len(reads), version.reads)
		}
	}
	expectTablesOfLog(t, out, minutesOfLog(0, 100, ""))
}

func TestArchivesAndMembersThatAreLeftOut(t *testing.T) {
	logs, out := tempDir(t), tempDir(t)
	o := options(logs, out)
	expectLeftOut := func(want ...string) {
		t.Helper()
		run(t, environment(), o)
		status := statusOf(t, out, false)
		var got []string
		for _, file := range status.FilesLeftOut {
			got = append(got, filepath.ToSlash(file.URL[len(logs)+1:]))
		}
		if !slices.Equal(got, want) {
			t.Errorf("left out %q, want %q", got, want)
		}
	}
	whole := tarGzOf("b.log", minutesOfLog(10, 20, ""), "README", "These are the logs.\n")
	write(t, logs, "a.log", []byte(minutesOfLog(0, 10, "")))
	write(t, logs, "upload", whole[:len(whole)-10])
	expectLeftOut("upload")

	write(t, logs, "upload", whole)
	expectLeftOut("upload!/README")
	expectTablesOfLog(t, out, minutesOfLog(0, 20, ""))

	o.Exclude = []string{"README"}
	if summary := run(t, environment(), o); len(summary.FilesLeftOut) > 0 {
		t.Errorf("left out %v", summary.FilesLeftOut)
	}
}
