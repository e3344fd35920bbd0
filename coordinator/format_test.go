package coordinator_test

import (
	"slices"
	"testing"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// testdata/format1 is a warehouse as the first release wrote it, with its logs. Every release must open it.
func TestAWarehouseOfFormat1(t *testing.T) {
	const logs = "testdata/format1/logs"
	o, late := options(logs, tempDir(t)), tempDir(t)
	storetest.Upload(t, "testdata/format1/warehouse", o.Output)
	s, published := storetest.Open(t, o.Output), tablesOf(t, o.Output)

	status, err := coordinator.ReadStatus(t.Context(), environment(), o.Output, true)
	if must(t, err); len(status.Faults) > 0 || status.LinesRejected != 1 || len(published) != 17 {
		t.Fatalf("%d tables, and %+v", len(published), status)
	}
	f, err := reportOf(environment(), o.Output, query())
	if must(t, err); int(f.Traffic.PV) != len(published["ods_click_pageviews"]) {
		t.Errorf("the report has %d page views", f.Traffic.PV)
	}
	if summary := run(t, environment(), o); summary.LinesRead > 0 {
		t.Errorf("it no longer knows its logs: %+v", summary)
	}

	o.Rebuild = true // every line that it holds is read
	run(t, environment(), o)
	tabletest.CheckDone(t, s, published)

	write(t, late, "late.log", []byte(logLine("/late", "20/Jun/2026:23:59:00")))
	o.Inputs, o.Rebuild = []string{late}, false
	run(t, environment(), o)
	if visits := tablesOf(t, o.Output)["dws_user_duration"]; !slices.Contains(visits, "20260620|192.0.2.1|1|3|600") {
		t.Errorf("a late line did not join its visit: %q", visits)
	}
}
