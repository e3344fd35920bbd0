package coordinator_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

func TestAnyOneDamagedStateFileIsFoundAndMended(t *testing.T) {
	r := newSecondRun(t)
	const event = `{"time":"2024-03-05T10:0%d:00Z","event":"page_view","url":"/a","anonymous_id":"d1","user_id":%s}` + "\n"
	write(t, r.logs, "logins.jsonl", fmt.Appendf(nil, event+event, 1, "null", 2, `"jo"`)) // for the state of stitching
	run(t, environment(), options(r.logs, r.warehouse))
	want := tablesOf(t, r.warehouse)

	random := rand.New(rand.NewPCG(1, 1))
	for _, key := range storetest.Keys(t, storetest.Open(t, r.warehouse), "_clickmill/") {
		data, err := os.ReadFile(r.warehouse + "/" + key)
		must(t, err)
		flipped := slices.Clone(data)
		flipped[len(data)/4+random.IntN(len(data)/2)] ^= 0x55
		for damage, damaged := range map[string][]byte{"deleted": nil, "cut short": data[:len(data)/2], "changed": flipped} {
			o := options(r.logs, tempDir(t))
			s := r.copyTo(t, o.Output)
			write(t, o.Output, key, damaged)
			if damaged == nil {
				must(t, os.Remove(s.URL(key)))
			}
			status, err := coordinator.ReadStatus(t.Context(), environment(), o.Output, true)
			found := fmt.Sprint(err)
			if err == nil {
				found = fmt.Sprint(status.Faults)
			}
			if !strings.Contains(found, key) {
				t.Errorf("verifying found %s", found)
			}

			o.Rebuild = true
			summary, err := coordinator.Run(t.Context(), environment(), o)
			if err != nil {
				t.Fatalf("with %s %s: %v", key, damage, err)
			}
			tabletest.CheckDone(t, s, want)
			if faults := statusOf(t, o.Output, true).Faults; t.Failed() || len(faults)+len(summary.DamagedDays) > 0 {
				t.Fatalf("with %s %s, the rebuild left %q and %v", key, damage, faults, summary.DamagedDays)
			}
		}
	}
}

// A damagedWarehouse has lost the segment of March 5. Its logs have late lines for that day and the next, and news for March 9.
type damagedWarehouse struct {
	coordinator.RunOptions
	logs, segment string
	backup        []byte
	before        tabletest.Tables
}

func newDamagedWarehouse(t *testing.T, march5Ends time.Duration) *damagedWarehouse {
	d := &damagedWarehouse{logs: tempDir(t)}
	d.RunOptions = options(d.logs, tempDir(t))
	march6 := march5.AddDate(0, 0, 1)
	write(t, d.logs, "5.log", []byte(pageAt("/a", march5.Add(march5Ends))))
	write(t, d.logs, "6.log", []byte(pageAt("/b", march6.Add(time.Minute))))
	run(t, environment(), d.RunOptions)
	d.before = tablesOf(t, d.Output)

	s := storetest.Open(t, d.Output)
	d.segment = storetest.Keys(t, s, "_clickmill/shards/20240305/")[0]
	var err error
	d.backup, _, err = s.Load(t.Context(), d.segment)
	must(t, err)
	must(t, s.Delete(t.Context(), d.segment))
	march9 := march5.AddDate(0, 0, 4)
	late := pageAt("/c", march5.Add(time.Hour)) + pageAt("/d", march6.Add(time.Hour)) + pageAt("/e", march9) + pageAt("/f", march9)
	write(t, d.logs, "late.log", []byte(late))
	return d
}

// wantHeld runs, and checks that just the given days are reported and left as they were.
func (d *damagedWarehouse) wantHeld(t *testing.T, want tabletest.Tables, held ...string) {
	t.Helper()
	summary := run(t, environment(), d.RunOptions)
	for _, damaged := range [][]coordinator.DamagedDay{summary.DamagedDays, statusOf(t, d.Output, false).DamagedDays} {
		var days []string
		for _, day := range damaged {
			days = append(days, day.Day.String())
		}
		if !slices.Equal(days, held) {
			t.Fatalf("it reports %v, want %v", damaged, held)
		}
	}
	isHeld := func(row string) bool { return slices.Contains(held, row[:len("20240305")]) }
	got := tablesOf(t, d.Output)
	for _, table := range []string{"ods_weblog_detail", "ods_click_pageviews", "dw_page"} {
		old := slices.DeleteFunc(slices.Clone(d.before[table]), func(row string) bool { return !isHeld(row) })
		rows := append(old, slices.DeleteFunc(slices.Clone(want[table]), isHeld)...)
		slices.Sort(rows)
		if diff := tabletest.Diff(tabletest.Tables{table: rows}, tabletest.Tables{table: got[table]}); diff != "" {
			t.Error(diff)
		}
	}
	if len(held) == 0 {
		tabletest.CheckDone(t, storetest.Open(t, d.Output), want)
	}
}

func TestADamagedDayIsLeftAsPublishedWhileOthersGoOn(t *testing.T) {
	d := newDamagedWarehouse(t, 10*time.Hour)
	want := backfillOf(t, d.logs)
	d.wantHeld(t, want, "20240305")
	d.wantHeld(t, want, "20240305")
	if status := statusOf(t, d.Output, false); status.Days[0].Complete || !status.Days[1].Complete {
		t.Errorf("the days are %+v", status.Days)
	}

	d.Rebuild = true
	d.Inputs = nil
	d.wantHeld(t, want, "20240305")
	withOtherSettings := d.RunOptions
	withOtherSettings.Settings.VisitGap = time.Hour
	_, err := coordinator.Run(t.Context(), environment(), withOtherSettings)
	if !model.IsRefusal(err) || !strings.Contains(err.Error(), "5.log") {
		t.Errorf("changing a setting without the logs gives %v", err)
	}

	d.Inputs = []string{d.logs}
	d.wantHeld(t, want)
}

func TestADayThatNeedsDamagedLinesWaitsForThem(t *testing.T) {
	d := newDamagedWarehouse(t, 24*time.Hour-time.Minute)
	want := backfillOf(t, d.logs)
	d.wantHeld(t, want, "20240305", "20240306")
	write(t, d.Output, d.segment, d.backup)
	d.wantHeld(t, want)
}

func TestARepairFindsRenamedAndCompressedLogs(t *testing.T) {
	d := newDamagedWarehouse(t, 10*time.Hour)
	text, err := os.ReadFile(d.logs + "/5.log")
	must(t, err)
	must(t, os.Remove(d.logs+"/5.log"))
	write(t, d.logs, "5.log.1.gz", gzipped(text))
	want := backfillOf(t, d.logs)
	d.wantHeld(t, want, "20240305")
	d.Rebuild = true
	d.wantHeld(t, want)
}

func TestVerifyingDuringARunFindsNoFault(t *testing.T) {
	r := newSecondRun(t)
	var once sync.Once
	env := environment(around(func(op storetest.Op, do func() error) error {
		if op.Name == "Stat" && strings.HasPrefix(op.Key, "_clickmill/shards/") {
			once.Do(func() {
				rebuild := options(r.logs, r.warehouse)
				rebuild.Rebuild = true
				if _, err := coordinator.Run(t.Context(), environment(), rebuild); err != nil {
					t.Error(err)
				}
			})
		}
		return do()
	}))
	status, err := coordinator.ReadStatus(t.Context(), env, r.warehouse, true)
	must(t, err)
	if len(status.Faults) > 0 || len(status.Days) != 2 {
		t.Errorf("it found %q in %d days", status.Faults, len(status.Days))
	}
}

func TestOverlappingLogsStillCountOnceAfterARepair(t *testing.T) {
	logs, loaded := tempDir(t), tempDir(t)
	minutes := func(from, to time.Duration) (lines []byte) {
		for minute := from; minute < to; minute += time.Minute {
			lines = append(lines, pageAt("/a", march5.Add(minute))...)
		}
		return lines
	}
	write(t, logs, "first.log", minutes(0, time.Hour))
	write(t, logs, "second.log", minutes(30*time.Minute, 90*time.Minute))
	run(t, environment(), options(logs, loaded))
	write(t, logs, "third.log", minutes(80*time.Minute, 2*time.Hour))
	want := backfillOf(t, logs)
	if rows := len(want["ods_weblog_detail"]); rows != 120 {
		t.Fatalf("the backfill has %d lines", rows)
	}
	for _, key := range storetest.Keys(t, storetest.Open(t, loaded), "_clickmill/shards/") {
		for _, fromBackup := range []bool{false, true} {
			o := options(logs, tempDir(t))
			storetest.Upload(t, loaded, o.Output)
			s := storetest.Open(t, o.Output)
			backup, _, err := s.Load(t.Context(), key)
			must(t, err)
			must(t, s.Delete(t.Context(), key))
			run(t, environment(), o)
			if fromBackup {
				write(t, o.Output, key, backup)
			}
			o.Rebuild = !fromBackup
			run(t, environment(), o)
			if diff := tabletest.Diff(want, tablesOf(t, o.Output)); diff != "" {
				t.Errorf("with %s mended (from a backup: %v): %s", key, fromBackup, diff)
			}
		}
	}
}
