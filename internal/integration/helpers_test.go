//go:build integration

// Package integration tests the real program with real components, which the
// tests install and start themselves. See docs/testing.md.
package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command that must succeed, and returns its stdout.
func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func clickmill(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, exec.Command(rig.Clickmill(t), args...))
}

func start(t testing.TB, args ...string) *rig.Process {
	t.Helper()
	return rig.Start(t, exec.Command(rig.Clickmill(t), args...))
}

func runArgs(logs, warehouse string, flags ...string) []string {
	return append([]string{"run", "--input", logs, "--output", warehouse}, flags...)
}

// load runs logs into a new folder, and returns that.
func load(t testing.TB, logs string, flags ...string) (warehouse string) {
	t.Helper()
	warehouse = t.TempDir()
	clickmill(t, runArgs(logs, warehouse, flags...)...)
	return warehouse
}

func tablesOf(t testing.TB, warehouse string) tabletest.Tables {
	t.Helper()
	return tabletest.Read(t, storetest.Open(t, warehouse))
}

func checkDone(t testing.TB, warehouse string, want tabletest.Tables) {
	t.Helper()
	tabletest.CheckDone(t, storetest.Open(t, warehouse), want)
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func example(t testing.TB, name string) string { return filepath.Join(rig.Root(t), "examples", name) }

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func startMinIO(t testing.TB) *rig.MinIOServer {
	minio := rig.MinIO(t)
	minio.Setenv(t)
	return minio
}

// fails checks how a process ends.
func fails(t testing.TB, p *rig.Process, code int, says ...string) {
	t.Helper()
	if got := p.Wait(); got != code {
		t.Errorf("it exited with %d, not %d", got, code)
	}
	for _, text := range says {
		if !strings.Contains(p.Log(), text) {
			t.Errorf("it does not say %q", text)
		}
	}
}
