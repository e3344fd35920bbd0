package iceberg_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/tabletest"
)

func TestMain(m *testing.M) {
	if _, err := os.Stat("/dev/shm"); err == nil && os.Getenv("TMPDIR") == "" { // hundreds of commits would mostly wait for fsync
		_ = os.Setenv("TMPDIR", "/dev/shm")
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const march5 model.Day = 19787

// A pages is a publisher of one table, with a clock that the test sets.
type pages struct {
	iceberg.Publisher
	t          *testing.T
	definition *iceberg.Definition
	now        time.Time
}

func newPages(t *testing.T) *pages {
	dir := t.TempDir()
	p := &pages{t: t, now: march5.Time(), definition: &iceberg.Definition{
		Schema: &table.Schema{Name: "pages", Columns: []table.Column{{ID: 1, Name: "page"}}},
		Files:  map[model.Day][]publish.File{},
	}}
	p.Publisher = iceberg.Publisher{
		Store: storetest.Open(t, dir), CheckLease: func(context.Context) error { return nil }, Location: "file://" + dir, WarehouseID: "test",
		Tables: map[string]*iceberg.Definition{"pages": p.definition}, KeepSnapshots: 24 * time.Hour, Now: func() time.Time { return p.now },
	}
	return p
}

// stage gives a day one new file with one row.
func (p *pages) stage(day model.Day, page string) publish.Change {
	partition := publish.Partition{Table: "pages", Day: day}
	var data bytes.Buffer
	rows := table.NewWriter(table.Format{Name: "iceberg", Compression: "snappy"}, 2<<20, table.Output{Schema: p.definition.Schema, To: &data, Day: day})
	rows.Write([]table.Value{{Text: []byte(page)}})
	_, err := rows.Close()
	must(p.t, err)
	w, err := p.Store.Stage(p.t.Context(), fmt.Sprintf("%spart-%d-a.parquet", partition.IcebergPrefix(), p.Generation))
	must(p.t, err)
	_, err = w.Write(data.Bytes())
	must(p.t, err)
	staged, err := w.Finish()
	must(p.t, err)
	p.definition.Files[day] = []publish.File{{Staged: staged, Rows: 1, Bytes: int64(data.Len())}}
	return publish.Change{Partition: partition, Files: p.definition.Files[day]}
}

func (p *pages) publish(changes ...publish.Change) (lost []publish.Partition) {
	p.Generation++
	lost, err := p.Publish(p.t.Context(), changes)
	must(p.t, err)
	return lost
}

func (p *pages) run(day model.Day, page string) {
	p.publish(p.stage(day, page))
	must(p.t, p.Tidy(p.t.Context()))
}

func (p *pages) table() *tabletest.IcebergTable { return tabletest.OpenIceberg(p.t, p.Store, "pages") }

// check fails unless the table has these rows, and just the files that its metadata names.
func (p *pages) check(want ...string) {
	p.t.Helper()
	current := p.table()
	if got := current.Rows(current.Current); !slices.Equal(got, want) {
		p.t.Errorf("got the rows %q, want %q", got, want)
	}
	if got := slices.Sorted(slices.Values(storetest.Keys(p.t, p.Store, "pages/"))); !slices.Equal(got, current.Keys()) {
		p.t.Errorf("it has the files %v, and names %v", got, current.Keys())
	}
}

func (p *pages) bytesUnder(prefix string) (size int64) {
	must(p.t, p.Store.List(p.t.Context(), prefix, func(o store.Object) error {
		size += o.Size
		return nil
	}))
	return size
}

func TestASnapshotStaysUntilItHasBeenReplacedForLongEnough(t *testing.T) {
	p := newPages(t)
	p.run(march5, "/old")
	first := p.table().Current
	p.now = p.now.Add(100 * time.Hour)
	p.run(march5, "/new")

	p.now = p.now.Add(p.KeepSnapshots - time.Second)
	must(t, p.Tidy(t.Context()))
	p.check("20240305|/new")
	if got := p.table().Rows(first); !slices.Equal(got, []string{"20240305|/old"}) {
		t.Errorf("the first snapshot has %q", got)
	}

	p.now = p.now.Add(time.Second)
	must(t, p.Tidy(t.Context()))
	p.check("20240305|/new")
	if files := storetest.Keys(t, p.Store, "pages/data/"); len(files) != 1 {
		t.Errorf("it still has %v", files)
	}
}

var hourlyRuns = flag.Int("hourly.runs", 100, "how many runs to make in the test of the metadata's size")

func TestHourlyRunsLeaveMetadataOfBoundedSize(t *testing.T) {
	p := newPages(t)
	var afterTwoDays int64
	var want []string
	for hour := range *hourlyRuns {
		p.now = p.now.Add(time.Hour)
		day := march5 + model.Day(hour/24)
		p.run(day, fmt.Sprint("/", hour))
		want = append(want[:hour/24], fmt.Sprint(day, "|/", hour))
		if hour == 50 {
			afterTwoDays = p.bytesUnder("pages/metadata/")
		}
	}
	p.check(want...)
	size := p.bytesUnder("pages/metadata/")
	t.Logf("the metadata has %d bytes after two days, and %d after %d runs", afterTwoDays, size, *hourlyRuns)
	if snapshots := len(p.table().Snapshots); snapshots != 25 || size > afterTwoDays*11/10 {
		t.Errorf("it has grown, and has %d snapshots", snapshots)
	}
}

func TestAClockThatGoesBackExpiresNothingEarly(t *testing.T) {
	p := newPages(t)
	p.run(march5, "/a")
	p.now = p.now.Add(-48 * time.Hour)
	p.run(march5, "/b")
	p.now = p.now.Add(49 * time.Hour)
	p.run(march5, "/c")
	p.check("20240305|/c")
	if got := len(p.table().Snapshots); got != 3 {
		t.Errorf("it has %d snapshots", got)
	}
}

func TestALostFileKeepsTheWholeTableAsItWas(t *testing.T) {
	p := newPages(t)
	p.KeepSnapshots = 0
	p.publish(p.stage(march5, "/a"), p.stage(march5+1, "/a"))
	changes := []publish.Change{p.stage(march5, "/b"), p.stage(march5+1, "/b")}
	must(t, p.Store.Discard(t.Context(), changes[1].Files[0].Staged))
	if lost := p.publish(changes...); len(lost) != 2 {
		t.Errorf("it lost %v", lost)
	}
	p.definition.Lost = map[model.Day]bool{march5: true, march5 + 1: true}
	must(t, p.Tidy(t.Context()))
	p.check("20240305|/a", "20240306|/a")

	delete(p.definition.Lost, march5)
	p.run(march5, "/c")
	p.check("20240305|/c", "20240306|/a")
}

func TestAnErasureLeavesNoBoundOfADeletedFile(t *testing.T) {
	p := newPages(t)
	p.run(march5, "/secret")
	p.Erasures++
	p.run(march5, "/public")
	p.check("20240305|/public")
	if got := p.table().Bounds(); !slices.Contains(got, "/public") || slices.Contains(got, "/secret") {
		t.Errorf("the manifests have the bounds %q", got)
	}
}

// A failingCatalog remembers the last version that it took.
type failingCatalog struct {
	err      error
	location string
}

func (c *failingCatalog) Follow(_ context.Context, t *iceberg.Table) error {
	if c.location != "" && !t.Wrote(c.location) {
		return errors.New("it points elsewhere")
	}
	if c.err == nil {
		c.location = t.MetadataLocation
	}
	return c.err
}

func (c *failingCatalog) Drop(context.Context, *iceberg.Table) error { return c.err }

func TestNoFileIsDeletedWhileTheCatalogIsBehind(t *testing.T) {
	p := newPages(t)
	catalog := &failingCatalog{}
	p.Catalog = catalog
	p.KeepSnapshots = 0
	p.run(march5, "/a")
	inCatalog := p.table()

	catalog.err = errors.New("it can't be reached")
	p.publish(p.stage(march5, "/b"))
	for _, p.definition.Dropped = range []bool{true, false} {
		if err := p.Tidy(t.Context()); !errors.Is(err, catalog.err) {
			t.Errorf("got %v", err)
		}
		if got := inCatalog.Rows(inCatalog.Current); !slices.Equal(got, []string{"20240305|/a"}) {
			t.Errorf("the catalog's version has %q", got)
		}
	}

	catalog.err = nil
	must(t, p.Tidy(t.Context()))
	p.check("20240305|/b")
	if want := p.Location + "/pages/metadata/v2.metadata.json"; catalog.location != want {
		t.Errorf("the catalog has %s, want %s", catalog.location, want)
	}
}

func TestARunThatStalledDeletesNothingOfALaterOne(t *testing.T) {
	p := newPages(t)
	p.KeepSnapshots = 0
	p.run(march5, "/a")
	p.publish(p.stage(march5, "/b"))
	stalled := p.Publisher
	stalled.Catalog = meanwhile(func() {
		p.run(march5, "/c")
		p.publish(p.stage(march5+1, "/d"))
	})
	must(t, stalled.Tidy(t.Context()))
	must(t, p.Tidy(t.Context()))
	p.check("20240305|/c", "20240306|/d")
}

// meanwhile is a catalog that lets other runs happen just before files are deleted.
type meanwhile func()

func (m meanwhile) Follow(context.Context, *iceberg.Table) error {
	m()
	return nil
}

func (meanwhile) Drop(context.Context, *iceberg.Table) error { return nil }
