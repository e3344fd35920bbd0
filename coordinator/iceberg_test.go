package coordinator_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// A lake is an Iceberg warehouse, and a text one that is given the same runs.
type lake struct {
	coordinator.RunOptions
	t     *testing.T
	store store.Store
	text  coordinator.RunOptions
	files int
}

// newLake has one table of each kind, and one that stays empty.
func newLake(t *testing.T) *lake {
	logs := tempDir(t)
	l := &lake{t: t, RunOptions: options(logs, tempDir(t)), text: options(logs, tempDir(t))}
	l.store = storetest.Open(t, l.Output)
	l.Settings.Format, l.Settings.Compression = "iceberg", ""
	l.Settings.Tables = []string{"ods_weblog_detail", "ods_click_pageviews", "dim_page", "dw_error"}
	l.text.Settings.Tables = l.Settings.Tables
	return l
}

func (l *lake) add(page, at string) {
	l.files++
	write(l.t, l.Inputs[0], fmt.Sprint(l.files, ".log"), []byte(logLine(page, at)))
}

// load runs the logs, with one more line, into both warehouses and compares them.
func (l *lake) load(page, at string) {
	l.t.Helper()
	l.add(page, at)
	run(l.t, environment(), l.text)
	l.runAndCheck()
}

func (l *lake) runAndCheck() {
	l.t.Helper()
	run(l.t, environment(), l.RunOptions)
	l.check()
}

func (l *lake) check() {
	l.t.Helper()
	tabletest.CheckDone(l.t, l.store, tablesOf(l.t, l.text.Output))
	if faults := l.faults(); faults != "" {
		l.t.Error(faults)
	}
}

func (l *lake) faults() string {
	return strings.Join(statusOf(l.t, l.Output, true).Faults, "\n")
}

func (l *lake) table(name string) *tabletest.IcebergTable {
	return tabletest.OpenIceberg(l.t, l.store, name)
}

func (l *lake) operations(name string) (operations []string) {
	for _, snapshot := range l.table(name).Snapshots {
		operations = append(operations, snapshot.Summary["operation"])
	}
	return operations
}

func TestIcebergGetsOneSnapshotForEachRunThatChangesIt(t *testing.T) {
	l := newLake(t)
	l.load("/a", "29/Feb/2024:10:00:00")
	first := tablesOf(t, l.Output)["ods_weblog_detail"]
	l.load("/b", "29/Feb/2024:11:00:00") // an hour is appended
	l.load("/c", "02/Mar/2024:10:00:00")
	l.load("/d", "02/Mar/2024:11:00:00") // and now February's files are merged
	l.runAndCheck()
	for _, output := range []string{l.text.Output, l.Output} {
		_, err := coordinator.Prune(t.Context(), environment(), output, model.DayOf(time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC).Unix()), l.Lock)
		must(t, err)
	}
	l.check()
	l.load("/e", "02/Mar/2024:12:00:00")

	want := []string{"append", "append", "append", "overwrite", "delete", "append"}
	if got := l.operations("ods_weblog_detail"); !slices.Equal(got, want) {
		t.Errorf("got the snapshots %v, want %v", got, want)
	}
	if got := l.operations("dw_error"); len(got) != 1 {
		t.Errorf("a table that never changed has the snapshots %v", got)
	}
	detail := l.table("ods_weblog_detail")
	if got := detail.Rows(detail.Snapshots[0].ID); !slices.Equal(got, first) {
		t.Errorf("the first snapshot has %q, want %q", got, first)
	}

	l.KeepSnapshots = new(time.Duration(0))
	l.runAndCheck()
	l.KeepSnapshots = nil // it is remembered
	l.load("/f", "02/Mar/2024:13:00:00")
	if detail := l.table("ods_weblog_detail"); len(detail.Snapshots) != 1 || len(detail.MetadataLog) != 0 {
		t.Errorf("%d snapshots and %d old versions are left", len(detail.Snapshots), len(detail.MetadataLog))
	}
}

func TestARebuildGoesFromTextToIcebergAndBack(t *testing.T) {
	l := newLake(t)
	l.Settings.Format = "text"
	l.load("/a", "05/Mar/2024:10:00:00")
	for i, format := range []string{"iceberg", "text", "iceberg", "parquet"} {
		l.Settings.Format = format
		l.Rebuild = true
		l.runAndCheck()
		l.Rebuild = false
		l.load("/b", fmt.Sprintf("06/Mar/2024:1%d:00:00", i))
		for _, key := range storetest.Keys(t, l.store, "") {
			isIceberg := strings.Contains(key, "/data/") || strings.Contains(key, "/metadata/")
			if !strings.HasPrefix(key, "_") && isIceberg != (format == "iceberg") {
				t.Errorf("as %s it has %s", format, key)
			}
		}
	}
}

func TestARebuildDeletesAnIcebergTableThatItDrops(t *testing.T) {
	l := newLake(t)
	l.load("/a", "05/Mar/2024:10:00:00")
	for _, o := range []*coordinator.RunOptions{&l.text, &l.RunOptions} {
		o.Settings.Tables = []string{"dim_page"}
		o.Rebuild = true
	}
	l.load("/b", "05/Mar/2024:11:00:00")
	if left := slices.Concat(storetest.Keys(t, l.store, "ods_"), storetest.Keys(t, l.store, "dw_")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestHidingMoreExpiresEveryOldSnapshot(t *testing.T) {
	l := newLake(t)
	l.load("/a?pin=1234", "05/Mar/2024:10:00:00")
	l.load("/b", "05/Mar/2024:11:00:00")
	for _, o := range []*coordinator.RunOptions{&l.text, &l.RunOptions} {
		o.Settings.Redact = []string{"pin"}
		o.Rebuild = true
		run(t, environment(), *o)
		o.Rebuild = false
	}
	l.check()
	for _, name := range l.Settings.Tables {
		if table := l.table(name); len(table.Snapshots) != 1 || len(table.MetadataLog) != 0 {
			t.Errorf("%s has %d snapshots and %d old versions", name, len(table.Snapshots), len(table.MetadataLog))
		}
	}
	l.load("/c", "05/Mar/2024:12:00:00")
	if got := l.operations("ods_weblog_detail"); len(got) != 2 {
		t.Errorf("the next run left the snapshots %v", got)
	}
}

func TestAnotherWritersCommitIsNeverDiscarded(t *testing.T) {
	for _, name := range []string{"v2.metadata.json", "00002-4f0c.metadata.json"} { // as Spark writes it with no catalog, and as Trino does
		l := newLake(t)
		l.load("/a", "05/Mar/2024:10:00:00")
		folder := filepath.Join(l.Output, "dim_page", "metadata")
		ours, err := os.ReadFile(folder + "/v1.metadata.json")
		must(t, err)
		var metadata map[string]json.RawMessage
		must(t, json.Unmarshal(ours, &metadata))
		metadata["snapshots"] = json.RawMessage(`[{"snapshot-id": 7, "summary": {"operation": "append"}}]`)
		theirs, err := json.Marshal(metadata)
		must(t, err)
		write(t, folder, name, theirs)
		before := storetest.Keys(t, l.store, "dim_page/")

		l.add("/b", "05/Mar/2024:11:00:00")
		toText := l.text
		toText.Output, toText.Rebuild = l.Output, true
		for _, o := range []coordinator.RunOptions{l.RunOptions, toText} {
			_, err := coordinator.Run(t.Context(), environment(), o)
			if !model.IsRefusal(err) || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		}
		if after := storetest.Keys(t, l.store, "dim_page/"); !slices.Equal(before, after) {
			t.Errorf("the table went from %v to %v", before, after)
		}
		must(t, os.Remove(filepath.Join(folder, name)))
		l.load("/c", "05/Mar/2024:12:00:00")
	}
}

func TestANewWarehouseRefusesTheIcebergTablesOfAnother(t *testing.T) {
	l := newLake(t)
	l.load("/a", "05/Mar/2024:10:00:00")
	must(t, os.RemoveAll(filepath.Join(l.Output, "_clickmill")))
	_, err := coordinator.Run(t.Context(), environment(), l.RunOptions)
	if !model.IsRefusal(err) || !strings.Contains(err.Error(), "did not create") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedIcebergFilesAreReportedAndRepaired(t *testing.T) {
	for _, pattern := range []string{"metadata/v1.metadata.json", "metadata/version-hint.text", "metadata/snap-*", "metadata/m-*", "data/*/part-*"} {
		for damage, do := range map[string]func(path string) error{"deleted": os.Remove, "cut": func(path string) error { return os.Truncate(path, 0) }} {
			l := newLake(t)
			l.KeepSnapshots = new(time.Duration(0))
			l.load("/a", "05/Mar/2024:10:00:00")
			paths, err := filepath.Glob(filepath.Join(l.Output, "ods_weblog_detail", pattern))
			must(t, err)
			must(t, do(paths[0]))
			if faults := l.faults(); !strings.Contains(faults, "ods_weblog_detail/") {
				t.Errorf("with %s %s, the faults are %q", pattern, damage, faults)
			}
			l.Rebuild = strings.HasPrefix(pattern, "data/") // any run restores the metadata
			l.runAndCheck()
			if t.Failed() {
				t.Fatalf("with %s %s", pattern, damage)
			}
		}
	}
}

func TestAMovedIcebergWarehouseIsMendedByTheNextRun(t *testing.T) {
	l := newLake(t)
	l.load("/a", "05/Feb/2024:10:00:00")
	l.load("/b", "05/Mar/2024:10:00:00")
	moved := filepath.Join(tempDir(t), "moved")
	must(t, os.Rename(l.Output, moved))
	l.Output = moved
	l.store = storetest.Open(t, moved)
	if faults := l.faults(); !strings.Contains(faults, "names its files under") {
		t.Errorf("the faults are %q", faults)
	}
	l.runAndCheck()
	if got := l.table("ods_weblog_detail").Location; !strings.HasSuffix(got, "/moved/ods_weblog_detail") {
		t.Errorf("the table is at %s", got)
	}
}
