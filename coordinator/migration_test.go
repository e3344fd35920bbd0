package coordinator_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// A format1 is a warehouse that release 0.1 wrote. Every release must open them all.
type format1 struct {
	name, logs   string
	settings     func(*settings.Settings)
	prunedBefore model.Day
	// lacksFields is set where the logs have fields that 0.1 did not store.
	lacksFields bool
}

var format1s = []format1{
	{name: "text", logs: "access"},
	{name: "killed", logs: "access"},
	{name: "events", logs: "events", lacksFields: true},
	{
		name: "pruned", logs: "access", prunedBefore: model.DayOf(march5.Unix()) + 2,
		settings: func(s *settings.Settings) { s.Compression = "gzip" },
	},
	{name: "parquet", logs: "access", settings: func(s *settings.Settings) {
		s.Format, s.Compression = "parquet", "zstd"
		s.Timezone = "Asia/Tokyo"
		s.VisitGap = 10 * time.Minute
		s.LastPageStay = new(time.Minute)
		s.UID = []string{"addr+agent"}
		s.ExcludeRequest = []string{"^/admin"}
		s.PageRules = []string{"^/[ab]$=>/letter"}
	}},
}

// unpack returns a new folder with the files of an archive in testdata.
func unpack(t *testing.T, name string) string {
	file, err := os.Open("testdata/format1-archives/" + name + ".tar.gz")
	must(t, err)
	defer file.Close()
	stream, err := gzip.NewReader(file)
	must(t, err)
	dir, archive := tempDir(t), tar.NewReader(stream)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		if member.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(archive)
			must(t, err)
			write(t, dir, member.Name, data)
		}
	}
}

// backfill returns the folder of the warehouse's logs, and the tables that this release makes of them.
func (f format1) backfill(t *testing.T) (logs string, tables tabletest.Tables) {
	logs = unpack(t, "logs") + "/" + f.logs
	o := options(logs, tempDir(t))
	if f.settings != nil {
		f.settings(&o.Settings)
	}
	if f.prunedBefore != 0 {
		// Release 0.1 kept no first days of the days that it pruned, and neither do its tables alone.
		classic := o
		classic.Settings.Tables = []string{"classic"}
		run(t, environment(), classic)
		_, err := coordinator.Prune(t.Context(), environment(), o.Output, f.prunedBefore, o.Lock)
		must(t, err)
		o.Rebuild = true
	}
	run(t, environment(), o)
	return logs, tablesOf(t, o.Output)
}

// bareRun is a run that is given nothing but its warehouse.
func bareRun(location string) coordinator.RunOptions {
	o := options("", location)
	o.Inputs = nil
	for _, setting := range o.Settings.Flags() {
		o.Inherited = append(o.Inherited, setting.Name)
	}
	return o
}

func formatOf(t *testing.T, location string) int {
	return statusOf(t, location, false).Format
}

// checkReadable runs the commands that must work before a migration.
func checkReadable(t *testing.T, location string) {
	status := statusOf(t, location, true)
	if !status.Unfinished && len(status.Faults) > 0 {
		t.Errorf("status finds faults: %q", status.Faults)
	}
	var ddl strings.Builder
	must(t, coordinator.WriteDDL(t.Context(), environment(), location, coordinator.DDLOptions{}, &ddl))
	if !strings.Contains(ddl.String(), "`ods_click_pageviews` ADD IF NOT EXISTS") {
		t.Errorf("ddl adds no partition:\n%s", &ddl)
	}
	figures, err := reportOf(environment(), location, query())
	must(t, err)
	if want := status.Rows["ods_click_pageviews"]; figures.Traffic.PV != want {
		t.Errorf("the report has %d page views, and the tables %d", figures.Traffic.PV, want)
	}
}

func TestAWarehouseOfFormat1MigratesWithoutItsLogs(t *testing.T) {
	for _, old := range format1s {
		t.Run(old.name, func(t *testing.T) {
			logs, want := old.backfill(t)
			o := bareRun(unpack(t, old.name))
			checkReadable(t, o.Output)

			summary := run(t, environment(), o)
			if summary.MigratedFrom != 1 || formatOf(t, o.Output) != warehouse.Format {
				t.Fatalf("it was not migrated: %+v", summary)
			}
			if events := summary.Settings["pageview-event"]; events != nil {
				t.Errorf("it kept the old default: %q", events)
			}
			o.Inputs = []string{logs}
			o.Rebuild = old.lacksFields
			summary = run(t, environment(), o)
			if !old.lacksFields && (summary.LinesRead > 0 || len(summary.Days) > 0) {
				t.Errorf("it no longer knows its logs: %+v", summary)
			}
			tabletest.CheckDone(t, storetest.Open(t, o.Output), want)
			checkReadable(t, o.Output)
		})
	}
}

func TestARunThatIsRefusedLeavesTheFormatAsItWas(t *testing.T) {
	o := bareRun(unpack(t, "text"))
	write(t, o.Output, "dw_page/datestr=20240305/another-tools-file", []byte("row\n"))
	_, err := coordinator.Run(t.Context(), environment(), o)
	if !model.IsRefusal(err) || formatOf(t, o.Output) != 1 {
		t.Errorf("got %v, and format %d", err, formatOf(t, o.Output))
	}
}

var migrationStep = flag.Int("migration.step", 3, "kill the migration at every so many operations")

func TestAMigrationSurvivesAKill(t *testing.T) {
	t.Parallel()
	old := format1s[slices.IndexFunc(format1s, func(f format1) bool { return f.name == "pruned" })]
	_, want := old.backfill(t)
	before := tablesOf(t, unpack(t, old.name))
	for n := 1; !t.Failed(); n += *migrationStep {
		o := bareRun(unpack(t, old.name))
		s := storetest.Open(t, o.Output)
		kill := &storetest.Faults{N: n, Kill: true, TakesEffect: n%2 == 0}
		_, _ = coordinator.Run(t.Context(), environment(kill.Wrap), o)
		op, reached := kill.Failed()
		tabletest.CheckBetween(t, s, before, want)

		// A run with no logs is refused once there is nothing left to finish.
		if _, err := coordinator.Run(t.Context(), environment(), o); err != nil && !strings.Contains(err.Error(), "nothing to read") {
			t.Error(err)
		}
		tabletest.CheckDone(t, s, want)
		if t.Failed() {
			t.Logf("after a kill at operation %d, %v", n, op)
		}
		if !reached && n < 100 {
			t.Errorf("the migration had only %d operations", n)
		}
		if !reached {
			return
		}
	}
}

// testdata/format1 has every table of the first release, from four formats of log.
func TestEveryKindOfLogMigrates(t *testing.T) {
	const logs = "testdata/format1/logs"
	backfill := options(logs, tempDir(t))
	o := options(logs, tempDir(t))
	storetest.Upload(t, "testdata/format1/warehouse", o.Output)
	checkReadable(t, o.Output)
	if summary := run(t, environment(), o); summary.LinesRead > 0 {
		t.Errorf("it no longer knows its logs: %+v", summary)
	}

	late := tempDir(t)
	write(t, late, "late.log", []byte(logLine("/late", "20/Jun/2026:23:59:00")))
	o.Inputs = append(o.Inputs, late)
	o.Rebuild = true
	run(t, environment(), o)
	backfill.Inputs = o.Inputs
	run(t, environment(), backfill)
	tabletest.CheckDone(t, storetest.Open(t, o.Output), tablesOf(t, backfill.Output))
}
