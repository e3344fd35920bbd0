package rig

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// RealLogs returns the path of some real logs. They are other people's files,
// which the repository can't hold, so without their folder the test is skipped.
func RealLogs(t testing.TB, name string) string {
	t.Helper()
	folder := cmp.Or(os.Getenv("CLICKMILL_TEST_DATA"), filepath.Join(Root(t), "..", "shared", "data"))
	if !exists(folder) {
		t.Skipf("there are no real logs in %s", folder)
	}
	return filepath.Join(folder, name)
}
