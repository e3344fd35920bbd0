//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, Write(dir+"/old", []byte("old")))

	// A limit on the size of files makes a write fail partway, as a full disk does.
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	oldErr := Write(dir+"/old", make([]byte, 2<<20))
	newErr := Write(dir+"/new", make([]byte, 2<<20))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	if oldErr == nil || newErr == nil || !strings.Contains(newErr.Error(), dir+"/new") {
		t.Fatalf("got %v and %v", oldErr, newErr)
	}
	entries, err := os.ReadDir(dir)
	must(t, err)
	content, err := os.ReadFile(dir + "/old")
	if len(entries) != 1 || string(content) != "old" {
		t.Errorf("the folder holds %v, and the old file %d bytes (%v)", entries, len(content), err)
	}
}

func TestLinkAndPermissionsStay(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(file, nil, 0o600))
	must(t, os.Symlink(file, link))
	must(t, Write(link, []byte("new")))
	info, err := os.Stat(file)
	must(t, err)
	if info.Size() != 3 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has %d bytes and mode %v", info.Size(), info.Mode())
	}
}
