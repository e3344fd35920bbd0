//go:build unix

package coordinator_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/warehouse"
)

// dropRoot has the process act as nobody during a test, since root is denied nothing. The test must not be parallel.
func dropRoot(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		must(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
}

func TestWhatMayNotBeReadIsLeftOut(t *testing.T) {
	dropRoot(t)
	s := newSite(t)
	for i, name := range []string{"open.log", "closed.log", "private/a.log"} {
		s.put(name, traffic(name, time.Duration(i)*time.Hour, time.Second, 2))
	}
	setMode := func(mode os.FileMode) {
		must(t, os.Chmod(filepath.Join(s.logs, "closed.log"), mode))
		must(t, os.Chmod(filepath.Join(s.logs, "private"), mode))
	}
	wantLeftOut := func(files []warehouse.LeftOut, want ...string) {
		t.Helper()
		var got []string
		for _, file := range files {
			got = append(got, filepath.Base(file.URL))
		}
		if !slices.Equal(got, want) {
			t.Errorf("left out %v, want %q", files, want)
		}
	}
	setMode(0)
	t.Cleanup(func() { setMode(0o700) })

	narrow := s.RunOptions
	narrow.Exclude = []string{"private", "closed.*"}
	wantLeftOut(run(t, environment(), narrow).FilesLeftOut)
	narrow.Exclude = nil
	narrow.Inputs = []string{filepath.Join(s.logs, "*.log")}
	wantLeftOut(run(t, environment(), narrow).FilesLeftOut, "closed.log")

	wantLeftOut(run(t, environment(), s.RunOptions).FilesLeftOut, "closed.log", "private")
	wantLeftOut(statusOf(t, s.Output, false).FilesLeftOut, "closed.log", "private")
	s.wantLines(2)

	setMode(0o700)
	s.load()
	wantLeftOut(statusOf(t, s.Output, false).FilesLeftOut)
	s.wantLines(6)
}
