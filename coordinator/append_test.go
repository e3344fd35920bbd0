package coordinator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

const detailOfMarch5 = "ods_weblog_detail/datestr=20240305/part-"

// hourly is a warehouse that is given a log for each hour.
type hourly struct {
	t    *testing.T
	logs string
	coordinator.RunOptions
}

func newHourly(t *testing.T) *hourly {
	logs := tempDir(t)
	return &hourly{t: t, logs: logs, RunOptions: options(logs, tempDir(t))}
}

// load writes the log of an hour, counted from the start of March 5, and runs.
// It returns the files of that day's ods_weblog_detail.
func (h *hourly) load(hour int, page string) []string {
	h.t.Helper()
	var lines string
	for _, minutes := range []time.Duration{5 * time.Minute, 25 * time.Minute, 50 * time.Minute} {
		lines += pageAt(page, march5.Add(time.Duration(hour)*time.Hour+minutes))
	}
	write(h.t, h.logs, fmt.Sprint("hour-", hour, ".log"), []byte(lines))
	run(h.t, environment(), h.RunOptions)
	return storetest.Keys(h.t, storetest.Open(h.t, h.Output), detailOfMarch5)
}

func (h *hourly) checkEqualsBackfill() {
	h.t.Helper()
	tabletest.CheckDone(h.t, storetest.Open(h.t, h.Output), backfillOf(h.t, h.logs))
}

func TestHourlyRunsAppendUntilTheDayIsCompleteAndThenMerge(t *testing.T) {
	h := newHourly(t)
	var earlier []string
	for hour := 13; hour <= 24; hour++ { // enough for the day's segments to be compacted on the way
		files := h.load(hour, "/a")
		kept := slices.DeleteFunc(slices.Clone(files), func(key string) bool { return !slices.Contains(earlier, key) })
		// Hour 24 is of the next day, and has only one line past the visit gap.
		if want := min(hour, 23) - 12; len(files) != want || len(kept) != len(earlier) {
			t.Fatalf("after hour %d there are %q, want %d files, among them %q", hour, files, want, earlier)
		}
		earlier = files
	}
	h.checkEqualsBackfill()

	if files := h.load(25, "/a"); len(files) != 1 || !statusOf(t, h.Output, false).Days[0].Complete {
		t.Errorf("the complete day has the files %q", files)
	}
	h.checkEqualsBackfill()
	if files := h.load(3, "/late"); len(files) != 1 {
		t.Errorf("after late lines, the complete day has the files %q", files)
	}
	h.checkEqualsBackfill()
}

func TestARunThatTakesLinesOutWritesTheDayAgain(t *testing.T) {
	h := newHourly(t)
	h.ChangedFiles = reconcile.ReplaceChanged
	h.load(1, "/a")
	h.load(2, "/wrong")
	if files := h.load(2, "/corrected"); len(files) != 1 {
		t.Errorf("the day has the files %q", files)
	}
	h.checkEqualsBackfill()
}
