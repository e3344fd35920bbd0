package store_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if !model.IsRefusal(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want a refusal that says %q", err, words)
	}
}

func TestLocal(t *testing.T) {
	storetest.Suite(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "not", "yet") })
}

func TestOpen(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if got, want := storetest.Open(t, "a/b").URL("c"), filepath.Join(dir, "a", "b", "c"); got != want {
		t.Errorf("URL is %s, want %s", got, want)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("Open made %v", entries)
	}
	for location, words := range map[string]string{
		"":                     "empty",
		"s3a://bucket/x":       "write s3://",
		"s3:/bucket/x":         "write s3://",
		"file:///var/log":      "path by itself",
		"https://me:pw@host/x": "AWS_ENDPOINT_URL",
	} {
		_, err := store.Open(t.Context(), location, store.Options{})
		wantRefusal(t, err, words)
	}
}

func TestLocalListFollowsLinks(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	elsewhere := t.TempDir()
	must(t, store.Put(t.Context(), s, "dir/file", nil))
	must(t, os.WriteFile(filepath.Join(elsewhere, "far"), nil, 0o666))
	for link, target := range map[string]string{
		"alias": "dir/file", "away": elsewhere, "dir/up": "..", "dangling": "nothing", "self": "self", "device": os.DevNull,
	} {
		must(t, os.Symlink(target, s.URL(link)))
	}
	for prefix, want := range map[string][]string{"": {"alias", "away/far", "dir/file"}, "dir/": {"dir/file"}} {
		if got := storetest.Keys(t, s, prefix); !slices.Equal(got, want) {
			t.Errorf("prefix %q lists %q, want %q", prefix, got, want)
		}
	}
}

func TestLocalListPassesOverVanishedFiles(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	keys := []string{"a", "b", "c/d"}
	for _, key := range keys {
		must(t, store.Put(t.Context(), s, key, nil))
	}
	visited := 0
	must(t, s.List(t.Context(), "", func(store.Object) error {
		visited++
		return s.Delete(t.Context(), keys...)
	}))
	if visited != 1 {
		t.Errorf("visited %d objects, want 1", visited)
	}
}

func TestLocalReadNoticesChanges(t *testing.T) {
	write := func(flag int, text string) func(string) error {
		return func(path string) error {
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
			if err != nil {
				return err
			}
			_, err = f.WriteString(text)
			return errors.Join(err, f.Close())
		}
	}
	rotate := func(path string) error {
		return errors.Join(os.Rename(path, path+".1"), write(0, "0123456789")(path))
	}
	both := []int{0, 4}
	for name, c := range map[string]struct {
		change func(path string) error
		after  []int // bytes read before the change
		want   error
	}{
		"grown":     {write(os.O_APPEND, "more"), both, nil},
		"chmodded":  {func(path string) error { return os.Chmod(path, 0o600) }, both, nil},
		"cut":       {func(path string) error { return os.Truncate(path, 9) }, both, store.ErrChanged},
		"rewritten": {write(0, "abcdefghij"), both, store.ErrChanged},
		"refilled":  {write(os.O_TRUNC, "abcdefghijklm"), []int{4}, store.ErrChanged},
		"rotated":   {rotate, both, store.ErrChanged},
		"removed":   {os.Remove, both, store.ErrChanged},
	} {
		for _, after := range c.after {
			t.Run(fmt.Sprint(name, " after ", after), func(t *testing.T) {
				s := storetest.Open(t, t.TempDir())
				must(t, write(0, "0123456789")(s.URL("log")))
				must(t, os.Chtimes(s.URL("log"), time.Time{}, time.Unix(1e9, 0)))
				listed := storetest.List(t, s, "log")[0]
				if after == 0 {
					must(t, c.change(s.URL("log")))
				}
				got := make([]byte, listed.Size)
				r, err := s.Read(t.Context(), "log", listed.Version, 0, listed.Size)
				if err == nil {
					defer r.Close()
					if after > 0 {
						_, err = io.ReadFull(r, got[:after])
						must(t, errors.Join(err, c.change(s.URL("log"))))
					}
					_, err = io.ReadFull(r, got[after:])
				}
				if !errors.Is(err, c.want) || err == nil && string(got) != "0123456789" {
					t.Errorf("read %q, %v; want error %v", got, err, c.want)
				}
			})
		}
	}
}

func TestLocalDeleteRemovesEmptyFolders(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	var group errgroup.Group
	for writer := range 4 {
		group.Go(func() (err error) {
			key := fmt.Sprint("table/day/", writer)
			for i := 0; i < 30 && err == nil; i++ {
				err = errors.Join(store.Put(t.Context(), s, key, nil), s.Delete(t.Context(), key))
			}
			return err
		})
	}
	must(t, group.Wait())
	must(t, s.Delete(t.Context(), storetest.StagingPrefix+"none"))
	if entries, err := os.ReadDir(s.URL("")); err != nil || len(entries) > 0 {
		t.Errorf("the root holds %v, %v; want nothing", entries, err)
	}
}

func TestLocalDeleteKeepsLinkedFolders(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	must(t, os.Symlink(t.TempDir(), s.URL("table")))
	must(t, store.Put(t.Context(), s, "table/a", nil))
	must(t, s.Delete(t.Context(), "table/a"))
	_, err := os.Stat(s.URL("table"))
	must(t, err)
}

func TestLocalStagedSurvivesMove(t *testing.T) {
	dir := t.TempDir()
	before := storetest.Open(t, filepath.Join(dir, "a"))
	after := storetest.Open(t, filepath.Join(dir, "b"))
	w, err := before.Stage(t.Context(), "table/part")
	must(t, err)
	staged, err := w.Finish()
	must(t, err)
	must(t, os.Rename(before.URL(""), after.URL("")))
	must(t, after.Publish(t.Context(), staged))
	if got := storetest.Keys(t, after, ""); !slices.Equal(got, []string{"table/part"}) {
		t.Errorf("the store holds %q", got)
	}
}

func TestLocalLock(t *testing.T) {
	dir := t.TempDir()
	first := storetest.Open(t, dir).(store.Locker)
	second := storetest.Open(t, dir).(store.Locker)
	unlock, err := first.TryLock("run")
	must(t, err)
	if _, err := second.TryLock("run"); !errors.Is(err, store.ErrConflict) {
		t.Errorf("a held lock gives %v", err)
	}
	unlock()
	unlock, err = second.TryLock("run")
	must(t, err)
	unlock()
}

func TestLocalRefusesWrongPaths(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	wantRefusal(t, s.Delete(t.Context(), "../outside"), "not a name inside")
	must(t, store.Put(t.Context(), s, "file", nil))
	wantRefusal(t, store.Put(t.Context(), storetest.Open(t, s.URL("file")), "a", nil), "a file, not a folder")
}
