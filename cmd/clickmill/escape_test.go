package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestNoCommandPrintsForeignTextRaw(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its file names can't hold control characters")
	}
	const (
		forged = "x\nPublished 99 days\t\u009b\u202e.log"
		page   = "/a\u009b\u202e\u2028\u007fz"
	)
	logs := t.TempDir()
	warehouse := filepath.Join(t.TempDir(), forged)
	must(t, os.WriteFile(filepath.Join(logs, forged), []byte(at(page+"@10:00", "/b@10:01")+"broken\u009b\r\u202e line\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(logs, forged+".gz"), []byte(gzipped(plain)[:20]), 0o600))

	run := []string{"run", "--input", logs, "--output", warehouse}
	for _, args := range [][]string{
		append(run, "--dry-run"), append(run, "--dry-run", "--json"),
		run, append(run, "--json", "--log-json"),
		{"preview", logs}, {"preview", logs, "--json"},
		{"status", warehouse}, {"status", warehouse, "--json"},
		{"report", warehouse, "--json"}, {"report", warehouse, "--html", filepath.Join(t.TempDir(), forged)},
		{"status", warehouse + "-missing"},
		{"run", "--input", logs, "--input", filepath.Join(logs, forged+"*.none"), "--output", warehouse}, // logs a warning
	} {
		var stdout, stderr bytes.Buffer
		execute(t.Context(), args, &stdout, &stderr)
		output := stdout.String() + stderr.String()
		if strings.ContainsAny(output, "\t\r\u009b\u202e\u2028\u007f") || strings.Contains(output, "\nPublished 99") || !strings.Contains(output, `\u202E`) {
			t.Errorf("%q prints:\n%q", args, output)
		}
		if strings.HasPrefix(stdout.String(), "{") && !json.Valid(stdout.Bytes()) {
			t.Errorf("%q prints invalid JSON:\n%s", args, &stdout)
		}
	}
}

func FuzzEscapedJSONMeansTheSame(f *testing.F) {
	f.Add("a\u009b\u202e\n\\é😀", uint8(1))
	f.Fuzz(func(t *testing.T, text string, writeSize uint8) {
		encoded, err := json.Marshal(text)
		must(t, err)
		var want, got string
		must(t, json.Unmarshal(encoded, &want))
		var output bytes.Buffer
		w := &escapingWriter{to: &output}
		for rest := bytes.NewBuffer(encoded); rest.Len() > 0; {
			_, err := w.Write(rest.Next(max(1, int(writeSize))))
			must(t, err)
		}
		must(t, json.Unmarshal(output.Bytes(), &got))
		if got != want || bytes.ContainsAny(output.Bytes(), "\u009b\u202e") {
			t.Errorf("%q became %s", text, &output)
		}
	})
}
