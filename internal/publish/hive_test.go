package publish_test

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

var (
	daily = publish.Partition{Table: "pages", Day: 19787} // 2024-03-05
	whole = publish.Partition{Table: "dim_page", Day: publish.NoDay}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hive(s store.Store) publish.Hive {
	return publish.Hive{Store: s, CheckLease: func(context.Context) error { return nil }}
}

// eachStore runs a test in a folder and on S3.
func eachStore(t *testing.T, test func(*testing.T, func() store.Store)) {
	t.Run("folder", func(t *testing.T) {
		test(t, func() store.Store { return storetest.Open(t, t.TempDir()) })
	})
	t.Run("S3", func(t *testing.T) {
		fake := storetest.FakeS3(t)
		test(t, func() store.Store { return storetest.Open(t, fake.Bucket(t)) })
	})
}

// replace stages files of the given names, and returns the change that puts them in place of old.
func replace(t *testing.T, s store.Store, old publish.Change, names ...string) publish.Change {
	t.Helper()
	change := publish.Change{Partition: old.Partition}
	for _, file := range old.Files {
		change.Retired = append(change.Retired, file.Key)
	}
	for _, name := range names {
		w, err := s.Stage(t.Context(), old.Prefix()+name)
		must(t, err)
		_, err = w.Write([]byte("row\n"))
		must(t, err)
		staged, err := w.Finish()
		must(t, err)
		change.Files = append(change.Files, publish.File{Staged: staged})
	}
	return change
}

func apply(t *testing.T, s store.Store, change publish.Change) publish.Change {
	t.Helper()
	lost, err := hive(s).Publish(t.Context(), []publish.Change{change})
	if err != nil || len(lost) > 0 {
		t.Fatalf("lost %v, error %v", lost, err)
	}
	return change
}

// names returns the names of the objects in a partition, separated by spaces.
func names(t *testing.T, s store.Store, partition publish.Partition) string {
	t.Helper()
	return strings.ReplaceAll(strings.Join(storetest.Keys(t, s, partition.Prefix()), " "), partition.Prefix(), "")
}

func wantNames(t *testing.T, s store.Store, partition publish.Partition, want string) {
	t.Helper()
	if got := names(t, s, partition); got != want {
		t.Errorf("%s holds %q, want %q", partition.Prefix(), got, want)
	}
}

func TestAPartitionIsCreatedReplacedAppendedToAndDropped(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() store.Store) {
		for _, partition := range []publish.Partition{daily, whole} {
			s := open()
			first := apply(t, s, replace(t, s, publish.Change{Partition: partition}, "a", "b"))
			wantNames(t, s, partition, "_SUCCESS a b")

			second := apply(t, s, replace(t, s, first, "c"))
			apply(t, s, second)
			wantNames(t, s, partition, "_SUCCESS c")

			appended := replace(t, s, publish.Change{Partition: partition}, "d")
			appended.Files = append(appended.Files, second.Files...)
			apply(t, s, appended)
			wantNames(t, s, partition, "_SUCCESS c d")

			empty := apply(t, s, replace(t, s, appended))
			wantNames(t, s, partition, "_SUCCESS")

			empty.Drop = true
			apply(t, s, empty)
			apply(t, s, empty)
			if keys := storetest.Keys(t, s, ""); len(keys) > 0 {
				t.Errorf("%q stayed", keys)
			}
		}
	})
}

func TestOtherToolsFilesStay(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() store.Store) {
		for _, other := range []string{".a.crc", "_temporary/x"} {
			s := open()
			first := apply(t, s, replace(t, s, publish.Change{Partition: daily}, "a"))
			must(t, store.Put(t.Context(), s, daily.Prefix()+other, nil))
			apply(t, s, replace(t, s, first, "b"))
			want := []string{other, "_SUCCESS", "b"}
			slices.Sort(want)
			wantNames(t, s, daily, strings.Join(want, " "))
		}
	})
}

func TestOldFilesStayIfANewOneIsGone(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() store.Store) {
		s := open()
		first := apply(t, s, replace(t, s, publish.Change{Partition: daily}, "a"))
		second := replace(t, s, first, "b", "c")
		must(t, s.Discard(t.Context(), second.Files[1].Staged))
		other := replace(t, s, publish.Change{Partition: whole}, "d")

		lost, err := hive(s).Publish(t.Context(), []publish.Change{second, other})
		if err != nil || !slices.Equal(lost, []publish.Partition{daily}) {
			t.Errorf("lost %v, error %v", lost, err)
		}
		wantNames(t, s, daily, "_SUCCESS a")
		wantNames(t, s, whole, "_SUCCESS d")
		if err := s.CheckStaged(t.Context(), second.Files[0].Staged); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the other staged file was not freed: %v", err)
		}
	})
}

func TestNothingChangesWithoutTheLease(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	first := apply(t, s, replace(t, s, publish.Change{Partition: daily}, "a"))
	lapsed := errors.New("lapsed")
	publisher := publish.Hive{Store: s, CheckLease: func(context.Context) error { return lapsed }}
	if _, err := publisher.Publish(t.Context(), []publish.Change{replace(t, s, first, "b")}); !errors.Is(err, lapsed) {
		t.Errorf("got %v", err)
	}
	wantNames(t, s, daily, "_SUCCESS a")
}

func TestAKillAtAnyStepDoublesNoRowAndIsRepaired(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() store.Store) {
		for n, killed := 1, true; killed; n++ {
			s := open()
			first := apply(t, s, replace(t, s, publish.Change{Partition: daily}, "a", "b"))
			second := replace(t, s, first, "c", "d")
			faults := &storetest.Faults{N: n, Kill: true, TakesEffect: true}
			_, err := hive(faults.Wrap(s)).Publish(t.Context(), []publish.Change{second})
			killed = err != nil

			allowed := []string{"_SUCCESS a b", "_SUCCESS c d"}
			if !store.IsFolder(s) || runtime.GOOS == "windows" {
				allowed = append(allowed, "a b", "b", "", "c", "c d")
			}
			if got := names(t, s, daily); !slices.Contains(allowed, got) {
				t.Errorf("a kill at operation %d left %q", n, got)
			}
			apply(t, s, second)
			wantNames(t, s, daily, "_SUCCESS c d")
		}
	})
}

// A reader may open a partition's folder just before it is replaced, and list it just after.
func TestAReaderOfAReplacedFolderGetsAnErrorRatherThanNoRows(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows can't exchange two folders")
	}
	s := storetest.Open(t, t.TempDir())
	first := apply(t, s, replace(t, s, publish.Change{Partition: daily}, "part-1.txt"))
	folder, err := os.Open(s.URL(daily.Prefix()))
	must(t, err)
	defer folder.Close()
	apply(t, s, replace(t, s, first, "part-2.txt"))
	must(t, s.DiscardAll(t.Context()))

	listed, err := folder.Readdirnames(0)
	must(t, err)
	if len(listed) != 1 {
		t.Fatalf("the old folder lists %q", listed)
	}
	if matches, _ := path.Match("part-*.txt", listed[0]); !matches {
		t.Errorf("a reader would pass over %q", listed[0])
	}
	if _, err := os.ReadFile(filepath.Join(folder.Name(), listed[0])); err == nil {
		t.Errorf("%s can be read", listed[0])
	}
}

func TestInspectSeesWhatEnginesRead(t *testing.T) {
	eachStore(t, func(t *testing.T, open func() store.Store) {
		s := open()
		next := publish.Partition{Table: daily.Table, Day: daily.Day + 2}
		for _, key := range []string{
			daily.Prefix() + "_SUCCESS", daily.Prefix() + "a", daily.Prefix() + ".a.crc", daily.Prefix() + "sub/b",
			"pages/datestr=20240306/not-asked-for", next.Prefix() + "c", whole.Prefix() + "d", "dim_page_2/e",
		} {
			must(t, store.Put(t.Context(), s, key, []byte("12")))
		}
		got, err := hive(s).Inspect(t.Context(), []publish.Partition{daily, next, whole})
		must(t, err)
		want := map[publish.Partition]publish.Contents{
			daily: {Sizes: map[string]int64{daily.Prefix() + "a": 2, daily.Prefix() + "sub/b": 2}},
			next:  {Fault: s.URL(next.Prefix()+"_SUCCESS") + " is missing", Sizes: map[string]int64{next.Prefix() + "c": 2}},
			whole: {Fault: s.URL("dim_page/_SUCCESS") + " is missing", Sizes: map[string]int64{"dim_page/d": 2}},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
