package coordinator_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/worker"
)

// ballastSize is added to the live heap, which is otherwise so small that the collector takes a quarter of the tests' time.
const ballastSize = 64 << 20

// Property tests are seeded. To explore: go test ./coordinator -rapid.seed 0 -rapid.checks 5000
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "25")
	// On a disk, thousands of runs would mostly wait for fsync.
	_, err := os.Stat("/dev/shm")
	if err == nil && os.Getenv("TMPDIR") == "" {
		_ = os.Setenv("TMPDIR", "/dev/shm")
	}
	ballast := make([]byte, ballastSize)
	code := m.Run()
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatal(...any)
	Cleanup(func())
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t failer) string {
	dir, err := os.MkdirTemp("", "clickmill-test-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func write(t failer, dir, name string, text []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	must(t, os.WriteFile(filepath.Join(dir, name), text, 0o666))
}

func gzipped(text []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(text)
	_ = w.Close()
	return packed.Bytes()
}

// environment opens real stores, and passes each through the wrappers.
func environment(wrappers ...func(store.Store) store.Store) coordinator.Environment {
	open := source.Stores(storetest.Options)
	return coordinator.Environment{
		Resources: worker.Resources{Workers: 2, Memory: worker.MinMemory}, Log: hclog.NewNullLogger(),
		Open: func(ctx context.Context, location string) (store.Store, error) {
			s, err := open(ctx, location)
			for _, wrap := range wrappers {
				if err == nil {
					s = wrap(s)
				}
			}
			return s, err
		},
	}
}

func options(logs, warehouse string) coordinator.RunOptions {
	o := coordinator.RunOptions{Output: warehouse, MaxRejected: 1}
	o.Inputs, o.Settings, o.Lock.Wait = []string{logs}, settings.Default(), time.Minute
	return o
}

func run(t failer, env coordinator.Environment, o coordinator.RunOptions) *coordinator.Summary {
	t.Helper()
	summary, err := coordinator.Run(context.Background(), env, o)
	must(t, err)
	return summary
}

func tablesOf(t testing.TB, warehouse string) tabletest.Tables {
	t.Helper()
	return tabletest.Read(t, storetest.Open(t, warehouse))
}

// backfillOf returns the tables that one run makes of the logs.
func backfillOf(t *testing.T, logs string) tabletest.Tables {
	return backfillWith(t, logs, options("", ""))
}

func backfillWith(t *testing.T, logs string, o coordinator.RunOptions) tabletest.Tables {
	o.Inputs = []string{logs}
	o.Output = tempDir(t)
	run(t, environment(), o)
	return tablesOf(t, o.Output)
}

func statusOf(t *testing.T, warehouse string, verify bool) *coordinator.Status {
	t.Helper()
	status, err := coordinator.ReadStatus(t.Context(), environment(), warehouse, verify)
	must(t, err)
	return status
}
