package warehouse_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/warehouse"
)

const day model.Day = 19787 // 2024-03-05

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withLease(t *testing.T, s store.Store, wait time.Duration, work warehouse.Work) error {
	options := warehouse.LockOptions{Wait: wait, Lease: 200 * time.Millisecond, Log: hclog.NewNullLogger()}
	return warehouse.WithLease(t.Context(), s, options, func([]byte) []store.Staged { return nil }, hive(s), work)
}

func hive(s store.Store) warehouse.Publishers {
	return func(_ *warehouse.Manifest, _ *settings.Settings, checkLease func(context.Context) error) (publish.Publisher, error) {
		return publish.Hive{Store: s, CheckLease: checkLease}, nil
	}
}

// commit changes the manifest and commits it.
func commit(t *testing.T, s store.Store, change func(*warehouse.Manifest)) error {
	return withLease(t, s, time.Minute, func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		m.Settings = new(settings.Default())
		change(m)
		return w.Commit(ctx, m)
	})
}

func doNothing(context.Context, *warehouse.Warehouse, *warehouse.Manifest) error { return nil }

func snapshot(t *testing.T, s store.Store) (v warehouse.Snapshot) {
	t.Helper()
	must(t, warehouse.Read(t.Context(), s, func(read warehouse.Snapshot) error {
		v = read
		return nil
	}))
	return v
}

// replace stages an empty file, puts it in place of a partition's, and returns its key.
func replace(t *testing.T, s store.Store, m *warehouse.Manifest, table string, day model.Day) string {
	t.Helper()
	w, err := s.Stage(t.Context(), m.Keys().File(table, day, ".txt"))
	must(t, err)
	staged, err := w.Finish()
	must(t, err)
	m.Day(day).Replace(table, "1", []warehouse.File{{Staged: staged}})
	return staged.Key
}

func wantKeys(t *testing.T, s store.Store, prefix string, want ...string) {
	t.Helper()
	if got := storetest.Keys(t, s, prefix); !slices.Equal(got, want) {
		t.Errorf("under %s are %q, want %q", prefix, got, want)
	}
}

func TestACommitPublishesPartitionsAndUnpartitionedTables(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	for range 2 {
		var daily, whole string
		must(t, commit(t, s, func(m *warehouse.Manifest) {
			daily = replace(t, s, m, "pages", day)
			whole = replace(t, s, m, "dim_page", publish.NoDay)
		}))
		wantKeys(t, s, "pages/", "pages/datestr=20240305/_SUCCESS", daily)
		wantKeys(t, s, "dim_page/", "dim_page/_SUCCESS", whole)
	}
	v := snapshot(t, s)
	if len(v.Days) != 1 || !v.Days[day].Published() || !v.Day(publish.NoDay).Published() {
		t.Errorf("the manifest has the days %v", v.Days)
	}
	must(t, commit(t, s, func(m *warehouse.Manifest) { m.Day(publish.NoDay).Drop("dim_page") }))
	wantKeys(t, s, "dim_page/")
}

func TestACommitWritesOnlyThePartsThatChanged(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	must(t, commit(t, s, func(m *warehouse.Manifest) {
		for i := range 20_000 {
			url := fmt.Sprint("logs/", i)
			m.Names[url] = warehouse.Name{URL: url}
		}
	}))
	var recorder storetest.Recorder
	must(t, commit(t, recorder.Wrap(s), func(m *warehouse.Manifest) { m.Names["logs/7"] = warehouse.Name{URL: "logs/7", Version: "2"} }))
	stored, written := storetest.Keys(t, s, "_clickmill/manifest/"), recorder.Ops("Create", "_clickmill/manifest/")
	if len(stored) < 10 || len(written) != 3 {
		t.Errorf("it wrote %v of %d objects, want one part, its copy and the root's", written, len(stored))
	}
	if names := snapshot(t, s).Names; len(names) != 20_000 || names["logs/7"].Version != "2" {
		t.Errorf("it has %d names, and %v", len(names), names["logs/7"])
	}
}

func TestASweepKeepsWhatIsNamedOrNewerOrNotOurs(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	var named, newer string
	must(t, commit(t, s, func(m *warehouse.Manifest) {
		named = m.Keys().Segment(day)
		newer = warehouse.Keys{Generation: 9}.Segment(day)
		for _, key := range []string{named, newer, m.Keys().Segment(day), m.Keys().Scratch(day), "_clickmill/shards/notes.txt"} {
			must(t, store.Put(t.Context(), s, key, nil))
		}
		m.Day(day).Segments = []model.Segment{{Key: named, Day: day}}
	}))
	wantKeys(t, s, "_clickmill/shards/", named, newer, "_clickmill/shards/notes.txt")
	wantKeys(t, s, warehouse.WorkPrefix)
}

func TestTheNextHolderFinishesARefusedPublishing(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	refusing := storetest.Intercept(s, func(op storetest.Op, do func() error) error {
		if op.Name == "UpdateFolder" {
			return model.Refusef("not today")
		}
		return do()
	})
	var key string
	if err := commit(t, refusing, func(m *warehouse.Manifest) { key = replace(t, s, m, "pages", day) }); !model.IsRefusal(err) {
		t.Fatalf("got %v", err)
	}
	if unfinished, err := snapshot(t, s).Unfinished(t.Context(), s); err != nil || !unfinished {
		t.Errorf("unfinished: %v, %v", unfinished, err)
	}
	must(t, withLease(t, s, 0, doNothing))
	wantKeys(t, s, "pages/", "pages/datestr=20240305/_SUCCESS", key)
}

func TestOneRunHoldsTheLeaseAtATime(t *testing.T) {
	for _, location := range []string{t.TempDir(), storetest.FakeS3(t).Bucket(t)} {
		s := storetest.Open(t, location)
		must(t, withLease(t, s, 0, func(context.Context, *warehouse.Warehouse, *warehouse.Manifest) error {
			err := withLease(t, s, 0, doNothing)
			if !errors.Is(err, warehouse.ErrHeld) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
				t.Errorf("%s: the second run got %v", location, err)
			}
			return nil
		}))
		must(t, withLease(t, s, 0, doNothing))
	}
}

func TestADeadRunsLeaseLapses(t *testing.T) {
	s := storetest.Open(t, storetest.FakeS3(t).Bucket(t))
	killed := &storetest.Faults{N: 3, Kill: true, TakesEffect: true} // a Load, a List, and the Swap that takes the lease
	if err := withLease(t, killed.Wrap(s), 0, doNothing); err == nil || snapshot(t, s).Lease == nil {
		t.Fatalf("the killed run left no lease: %v", err)
	}
	must(t, withLease(t, s, time.Minute, doNothing))
}

func TestTheManifestSurvivesTheLossOfAnyOneFile(t *testing.T) {
	original := t.TempDir()
	s := storetest.Open(t, original)
	must(t, commit(t, s, func(m *warehouse.Manifest) {
		m.Names["a"] = warehouse.Name{URL: "a"}
		replace(t, s, m, "pages", day)
	}))
	for _, key := range storetest.Keys(t, s, "_clickmill/manifest") {
		for name, damage := range map[string]func(string) error{
			"deleted": os.Remove,
			"cut":     func(path string) error { return os.Truncate(path, 40) },
		} {
			s := storetest.Open(t, t.TempDir())
			storetest.Upload(t, original, s.URL(""))
			must(t, damage(s.URL(key)))
			if found := manifestFaults(t, s); !strings.Contains(found, key) {
				t.Errorf("with %s %s, found %q", key, name, found)
			}
			_, err := warehouse.RestoreRoot(t.Context(), s)
			must(t, err)
			must(t, commit(t, s, (*warehouse.Manifest).RewriteParts))
			v := snapshot(t, s)
			if found := manifestFaults(t, s); found != "" || len(v.Names) != 1 || !v.Days[day].Published() {
				t.Errorf("with %s %s and mended, found %q in %+v", key, name, found, v.Manifest)
			}
		}
	}
}

func manifestFaults(t *testing.T, s store.Store) string {
	var faults []string
	err := warehouse.Read(t.Context(), s, func(v warehouse.Snapshot) (err error) {
		faults, err = v.VerifyManifest(t.Context(), s)
		return err
	})
	if model.IsDamage(err) {
		return err.Error()
	}
	must(t, err)
	return strings.Join(faults, "\n")
}

func TestVerifyTablesFindsEachKindOfFault(t *testing.T) {
	s := storetest.Open(t, t.TempDir())
	var missing, longer string
	must(t, commit(t, s, func(m *warehouse.Manifest) {
		missing = replace(t, s, m, "pages", day)
		longer = replace(t, s, m, "dim_page", publish.NoDay)
		replace(t, s, m, "intact", day)
	}))
	must(t, s.Delete(t.Context(), missing, "dim_page/_SUCCESS"))
	must(t, store.Put(t.Context(), s, longer, []byte("x")))
	must(t, store.Put(t.Context(), s, "dim_page/theirs", nil))
	faults, err := warehouse.VerifyTables(t.Context(), s, snapshot(t, s).Manifest, hive(s))
	must(t, err)
	slices.Sort(faults)
	want := []string{
		s.URL("dim_page/_SUCCESS") + " is missing", s.URL(longer) + " has 1 bytes, not 0",
		s.URL("dim_page/theirs") + " is not in the manifest", s.URL(missing) + " is missing",
	}
	if !slices.Equal(faults, want) {
		t.Errorf("got %q, want %q", faults, want)
	}
}
