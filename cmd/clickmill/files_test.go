//go:build linux

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestClosedLogsMakeAClosedWarehouse(t *testing.T) {
	log := filepath.Join(t.TempDir(), "access.log")
	must(t, os.WriteFile(log, []byte(plain), 0o640))
	warehouse := filepath.Join(t.TempDir(), "clicks")
	if code := execute(t.Context(), []string{"run", "--input", log, "--output", warehouse}, io.Discard, io.Discard); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	info, err := os.Stat(warehouse)
	must(t, err)
	if info.Mode().Perm()&0o007 != 0 {
		t.Errorf("the warehouse has mode %v", info.Mode())
	}
}

func TestReportThatCannotBeWritten(t *testing.T) {
	warehouse := t.TempDir()
	execute(t.Context(), []string{"run", "--input", saved(t, plain), "--output", warehouse}, io.Discard, io.Discard)
	for path, want := range map[string]int{"/dev/full": exitFailed, warehouse + "/missing/report.html": exitRefused, warehouse: exitRefused} {
		var stderr strings.Builder
		code := execute(t.Context(), []string{"report", warehouse, "--html", path}, io.Discard, &stderr)
		if code != want || !strings.Contains(stderr.String(), path) {
			t.Errorf("--html %s: exit code %d, want %d: %s", path, code, want, &stderr)
		}
	}
}
