package coordinator_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/catalog/catalogtest"
	"github.com/clickmill/clickmill/internal/catalog/glue"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// A catalogedLake is a lake whose one table is in a mock of Glue.
type catalogedLake struct {
	*lake
	glue *catalogtest.Glue
	env  coordinator.Environment
}

const catalogedTable = "ods_weblog_detail"

func newCatalogedLake(t *testing.T, format string) *catalogedLake {
	l := &catalogedLake{lake: newLake(t), glue: catalogtest.StartGlue(t), env: environment()}
	l.env.OpenCatalog = func(ctx context.Context, target catalog.Target) (catalog.Catalog, error) {
		metastore, err := glue.New(ctx, target, l.env.Store)
		return catalog.InMetastore(metastore, target), err
	}
	l.Settings.Format = format
	l.Settings.Tables = []string{catalogedTable}
	l.Catalog = coordinator.CatalogOptions{URL: new("glue://"), Database: new("Web")}
	l.add("/a", "01/Mar/2024:10:00:00")
	l.mustRun()
	l.Catalog = coordinator.CatalogOptions{} // the warehouse remembers it
	return l
}

func (l *catalogedLake) run() error {
	_, err := coordinator.Run(l.t.Context(), l.env, l.RunOptions)
	return err
}

func (l *catalogedLake) record() *catalogtest.Table { return l.glue.Tables[catalogedTable] }

// pointer returns the local path of the metadata file that the catalog names.
func (l *catalogedLake) pointer() string {
	return strings.TrimPrefix(l.record().Parameters["metadata_location"], "file://")
}

func (l *catalogedLake) mustRun() {
	l.t.Helper()
	must(l.t, l.run())
	l.checkCatalog()
}

// checkCatalog compares the catalog with the warehouse's folders.
func (l *catalogedLake) checkCatalog() {
	l.t.Helper()
	folder := filepath.Join(l.Output, catalogedTable)
	var days []string
	partitions, _ := filepath.Glob(folder + "/datestr=*/_SUCCESS")
	for _, path := range partitions {
		days = append(days, strings.TrimPrefix(filepath.Base(filepath.Dir(path)), "datestr="))
	}
	pointer := ""
	if hint, err := os.ReadFile(folder + "/metadata/version-hint.text"); err == nil {
		pointer = folder + "/metadata/v" + string(hint) + ".metadata.json"
	}
	if len(l.glue.Tables) != 1 || !slices.Equal(l.record().Days(), days) || l.pointer() != pointer {
		l.t.Fatalf("of %d tables, got the days %v and the pointer %q, want %v and %q", len(l.glue.Tables), l.record().Days(), l.pointer(), days, pointer)
	}
}

func TestTheCatalogFollowsRunPruneAndForget(t *testing.T) {
	for _, format := range []string{"text", "iceberg"} {
		l := newCatalogedLake(t, format)
		l.add("/b", "05/Mar/2024:10:00:00")
		l.add("/c", "09/Mar/2024:10:00:00")
		l.mustRun()

		l.glue.Calls = nil
		l.mustRun()
		if len(l.glue.Calls) > 2 {
			t.Errorf("an idle run called %v", l.glue.Calls)
		}
		_, err := coordinator.Prune(t.Context(), l.env, l.Output, model.DayOf(time.Date(2024, 3, 2, 0, 0, 0, 0, time.UTC).Unix()), l.Lock)
		must(t, err)
		l.checkCatalog()
		_, err = coordinator.ForgetFiles(t.Context(), l.env, l.Output, []string{filepath.Join(l.Inputs[0], "3.log")}, l.Lock)
		must(t, err)
		l.checkCatalog()

		l.Catalog.Location = new("s3a://mirror/clicks/")
		must(t, l.run())
		if got := l.record().StorageDescriptor.Location; got != "s3a://mirror/clicks/"+catalogedTable {
			t.Errorf("with a new --location, the table is at %s", got)
		}
		l.Catalog = coordinator.CatalogOptions{URL: new("")}
		l.glue.Calls = nil
		must(t, l.run())
		if len(l.glue.Calls) > 0 {
			t.Errorf("a forgotten catalog got the calls %v", l.glue.Calls)
		}
	}
}

func TestACopyOfAWarehouseLeavesTheOriginalsCatalogAlone(t *testing.T) {
	for _, format := range []string{"text", "iceberg"} {
		for _, location := range []string{"", "s3a://mirror/clicks"} {
			l := newCatalogedLake(t, format)
			l.Catalog.Location = &location
			must(t, l.run())
			original := l.Output
			l.Output = tempDir(t)
			storetest.Upload(t, original, l.Output)
			l.add("/b", "05/Mar/2024:10:00:00")
			l.glue.Calls = nil

			l.Catalog = coordinator.CatalogOptions{}
			_, pruneErr := coordinator.Prune(t.Context(), l.env, l.Output, model.DayOf(march5.Unix()), l.Lock)
			_, forgetErr := coordinator.ForgetFiles(t.Context(), l.env, l.Output, []string{"1.log"}, l.Lock)
			refusals := []error{pruneErr, forgetErr, l.run()}
			if location != "" { // as the original's config file would give them
				l.Catalog = coordinator.CatalogOptions{URL: new("glue://"), Database: new("web"), Location: &location}
				refusals = append(refusals, l.run())
			}
			for i, err := range refusals {
				if !model.IsRefusal(err) || !strings.Contains(err.Error(), "copy of the warehouse at "+original) {
					t.Errorf("%s at %q, command %d: got %v", format, location, i, err)
				}
			}

			l.Catalog = coordinator.CatalogOptions{URL: new(""), Location: new("")}
			must(t, l.run())
			l.Catalog = coordinator.CatalogOptions{}
			must(t, l.run())
			if len(l.glue.Calls) > 0 || l.faults() != "" {
				t.Errorf("%s at %q: the copy called %v, and has the faults %q", format, location, l.glue.Calls, l.faults())
			}
		}
	}
}

func TestACatalogThatFailsAtAnyCall(t *testing.T) {
	for _, formats := range [][2]string{{"text", "text"}, {"iceberg", "iceberg"}, {"text", "iceberg"}, {"iceberg", "text"}} {
		var want tabletest.Tables
		// The first round has no failure.
		for call, calls := 0, 0; call <= calls; call++ {
			l := newCatalogedLake(t, formats[0])
			l.KeepSnapshots = new(time.Duration)
			l.Settings.Format = formats[1]
			l.Rebuild = formats[0] != formats[1]
			l.add("/b", "05/Mar/2024:10:00:00")
			l.glue.Calls = nil
			if call == 0 {
				l.mustRun()
				want = tablesOf(t, l.Output)
				calls = len(l.glue.Calls)
				continue
			}
			l.glue.Intercept = func(_ string, do func() string) string {
				if len(l.glue.Calls) >= call {
					return "AccessDeniedException"
				}
				return do()
			}
			if err := l.run(); !errors.Is(err, coordinator.ErrCatalogBehind) || model.IsRefusal(err) {
				t.Fatalf("%v, failing at the last of %v: %v", formats, l.glue.Calls, err)
			}
			if l.record() != nil && l.pointer() != "" {
				_, err := os.Stat(l.pointer()) // the catalog's readers still need that version
				must(t, err)
			}
			if diff := tabletest.Diff(want, tablesOf(t, l.Output)); diff != "" && !l.Rebuild {
				t.Errorf("%v: the tables are not published: %s", formats, diff)
			}
			l.glue.Intercept = nil
			l.Rebuild = false
			l.mustRun()
			tabletest.CheckDone(t, l.store, want)
		}
	}
}

func TestACommitThroughTheCatalogIsNeverDiscarded(t *testing.T) {
	l := newCatalogedLake(t, "iceberg")
	l.KeepSnapshots = new(time.Duration)
	base := l.pointer()
	theirs := "file://" + filepath.Dir(base) + "/00002-theirs.metadata.json"
	l.glue.Intercept = func(action string, do func() string) string {
		if action == "UpdateTable" { // just after clickmill has read the table
			l.record().Parameters["metadata_location"] = theirs
			l.record().VersionID = "theirs"
		}
		return do()
	}
	l.add("/b", "05/Mar/2024:10:00:00")
	if err := l.run(); !errors.Is(err, coordinator.ErrCatalogBehind) {
		t.Errorf("losing the race gave %v", err)
	}
	l.glue.Intercept = nil
	for _, format := range []string{"iceberg", "text"} {
		l.Settings.Format = format
		l.Rebuild = true
		if err := l.run(); !model.IsRefusal(err) || !strings.Contains(err.Error(), theirs) {
			t.Errorf("%s: got %v", format, err)
		}
		if _, err := os.Stat(base); err != nil || l.record().Parameters["metadata_location"] != theirs {
			t.Errorf("%s: the catalog points to %s, and of the files that their commit rests on: %v", format, l.pointer(), err)
		}
	}
}

func TestARunThatHasLostItsLeaseDoesNotMoveThePointer(t *testing.T) {
	l := newCatalogedLake(t, "iceberg")
	before := l.pointer()
	open := l.env.OpenCatalog
	l.env.OpenCatalog = func(ctx context.Context, target catalog.Target) (catalog.Catalog, error) {
		must(t, target.CheckLease(ctx))
		target.CheckLease = func(context.Context) error { return warehouse.ErrLost }
		return open(ctx, target)
	}
	l.add("/b", "05/Mar/2024:10:00:00")
	if err := l.run(); !errors.Is(err, warehouse.ErrLost) || l.pointer() != before {
		t.Errorf("got %v, and the pointer %s", err, l.pointer())
	}
}

func TestWrongCatalogFlagsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	for says, flags := range map[string]coordinator.CatalogOptions{
		"needs --database":  {URL: new("glue://")},
		"only Iceberg":      {URL: new("http://127.0.0.1:1"), Database: new("web")},
		"with its port":     {URL: new("thrift://metastore"), Database: new("web")},
		"that Hive accepts": {URL: new("glue://"), Database: new("a/b")},
		"is not a URL":      {Location: new("/data/clicks")},
	} {
		o := options(tempDir(t), filepath.Join(tempDir(t), "warehouse"))
		o.Catalog = flags
		_, err := coordinator.Run(t.Context(), environment(), o)
		if _, missing := os.Stat(o.Output); !model.IsRefusal(err) || !strings.Contains(err.Error(), says) || missing == nil {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}
