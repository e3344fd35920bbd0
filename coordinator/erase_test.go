package coordinator_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/erasure"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// The person to forget has this id, this address, and a device that nobody else uses.
const theirID, theirAddr, theirDevice = "Jx7qPw2Zk9Vb", "203.0.113.187", "Dq4mYt8Rc5Hn"

func forgetting(t failer, location string, texts ...string) coordinator.ForgetOptions {
	o := coordinator.ForgetOptions{Warehouse: location, Lock: warehouse.LockOptions{Wait: time.Minute}}
	for _, text := range texts {
		person, err := erasure.ByIDOrAddr(text)
		must(t, err)
		o.People = append(o.People, person)
	}
	return o
}

func forget(t *testing.T, location string, texts ...string) *coordinator.ErasureReceipt {
	t.Helper()
	receipt, err := coordinator.ForgetPeople(t.Context(), environment(), forgetting(t, location, texts...))
	must(t, err)
	return receipt
}

// traces returns the files of a warehouse that hold any of some texts. It also decodes all stored lines, even those that no longer count.
func traces(t *testing.T, location string, texts ...string) []string {
	t.Helper()
	found := rig.FilesWith(t, location, texts...)
	s := storetest.Open(t, location)
	must(t, warehouse.Read(t.Context(), s, func(v warehouse.Snapshot) error {
		for _, in := range segment.Inputs(v.StateSegments()) {
			in.ChunkIDs = slices.Repeat([]int64{1}, len(in.ChunkIDs))
			var all []byte
			must(t, segment.NewReader(s, 1<<20).Scan(t.Context(), []segment.Input{in}, segment.Everything, func(e *segment.Entry) {
				all = append(all, slices.Concat(e.Key, e.Subkey, e.Body, e.Shared, e.Payload)...)
			}))
			if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(all, []byte(text)) }) {
				found = append(found, in.Key)
			}
		}
		return nil
	}))
	return found
}

func addrLine(addr, page, at string) string {
	return strings.Replace(logLine(page, at), "192.0.2.1", addr, 1)
}

// theirLogs are files by name. The lines that forgetting erases begin with "-".
var theirLogs = map[string][]string{
	"access.log": {
		"-" + addrLine(theirAddr, "/first", "05/Mar/2024:09:00:00"),
		logLine("/a", "05/Mar/2024:10:00:00"),
		"-" + addrLine(theirAddr, "/b", "no time"),
		addrLine(theirAddr[:len(theirAddr)-1], "/b", "no time"),
		"-" + addrLine(theirAddr, "/only-theirs", "07/Mar/2024:10:00:00"),
		logLine("/a", "09/Mar/2024:10:00:00"),
	},
	"events.log": {
		deviceLine("shared", "", time.Hour), // a visit of its own
		"-" + deviceLine("shared", "", 10*time.Hour),
		"-" + deviceLine("shared", theirID, 10*time.Hour+time.Minute),
		deviceLine("shared", "", 10*time.Hour+2*time.Minute),
		deviceLine("shared", "bob", 10*time.Hour+3*time.Minute),
		"-" + deviceLine("shared", "", 10*time.Hour+4*time.Minute),
		"-" + deviceLine("shared", theirID, 10*time.Hour+5*time.Minute),
		"-" + deviceLine(theirDevice, "", 24*time.Hour-time.Minute),
		"-" + deviceLine(theirDevice, theirID, 24*time.Hour+time.Minute),
		"-" + deviceLine(theirDevice, "", 24*time.Hour+2*time.Minute),
		deviceLine("shared", "bob", 30*time.Hour),
		"-" + `{"user_id":"` + theirID + "\n",
	},
}

// writeTheirLogs returns two folders: one with the whole logs, and one with the logs as if the person had never come.
func writeTheirLogs(t *testing.T) (whole, without string) {
	whole, without = tempDir(t), tempDir(t)
	for name, lines := range theirLogs {
		var all, others []byte
		for _, marked := range lines {
			line, isTheirs := strings.CutPrefix(marked, "-")
			all = append(all, line...)
			if !isTheirs {
				others = append(others, line...)
			}
		}
		write(t, whole, name, all)
		write(t, without, name, others)
	}
	return whole, without
}

func checkErased(t *testing.T, location string, want tabletest.Tables) {
	t.Helper()
	tabletest.CheckDone(t, storetest.Open(t, location), want)
	if found := traces(t, location, theirID, theirAddr, theirDevice); len(found) > 0 {
		t.Errorf("the person is still in %q", found)
	}
}

func TestForgettingLeavesTheWarehouseOfTheOthers(t *testing.T) {
	t.Setenv(settings.SecretVariable, "a key for this test")
	whole, without := writeTheirLogs(t)
	for _, name := range []string{"text", "parquet", "iceberg", "anonymized"} {
		t.Run(name, func(t *testing.T) {
			o := options(whole, tempDir(t))
			o.Settings.Anonymize = name == "anonymized"
			if name == "parquet" || name == "iceberg" {
				o.Settings.Format, o.Settings.Compression = name, "snappy"
			}
			run(t, environment(), o)
			if found := traces(t, o.Output, theirID, theirAddr); len(found) < 10 && !o.Settings.Anonymize {
				t.Fatalf("the search finds the person only in %q", found)
			}
			want := backfillWith(t, without, o)

			receipt := forget(t, o.Output, theirAddr, "nobody", theirID)
			if got := fmt.Sprint(receipt.Lines, receipt.Devices, len(receipt.Days), receipt.NotFound); got != "9 2 3 [2]" {
				t.Errorf("the receipt is %+v", receipt)
			}
			if name == "text" {
				checkOnlyCountsChanged(t, o.Output, "datestr=20240309")
			}
			checkErased(t, o.Output, want)

			o.Reading.Fields = map[string]string{"session": "absent"} // other flags have a rebuild read the logs again
			o.Rebuild = true
			if summary := run(t, environment(), o); summary.FilesRead != 2 || summary.LinesParsed != 6 {
				t.Errorf("the rebuild has read %d files, and parsed %d lines", summary.FilesRead, summary.LinesParsed)
			}
			checkErased(t, o.Output, want)
		})
	}
}

// checkOnlyCountsChanged makes sure that the first run has written the files of a day that had no line of theirs.
func checkOnlyCountsChanged(t *testing.T, location, partition string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(location, "*", partition, "part-*"))
	must(t, err)
	if len(files) == 0 {
		t.Fatalf("%s has no file", partition)
	}
	for _, file := range files {
		countsEarlierDays := strings.Contains(file, "dw_active_users") || strings.Contains(file, "dw_retention")
		if !strings.HasPrefix(filepath.Base(file), "part-0-") && !countsEarlierDays {
			t.Errorf("%s has been written again", file)
		}
	}
}

func TestADryRunCountsAndWritesNothing(t *testing.T) {
	whole, _ := writeTheirLogs(t)
	location := tempDir(t)
	run(t, environment(), options(whole, location))
	before := storetest.List(t, storetest.Open(t, location), "")
	o := forgetting(t, location, theirAddr, theirID)
	o.DryRun = true
	counted, err := coordinator.ForgetPeople(t.Context(), environment(), o)
	must(t, err)
	if after := storetest.List(t, storetest.Open(t, location), ""); !slices.Equal(before, after) {
		t.Error("it has changed the warehouse")
	}
	if got := fmt.Sprint(counted.Lines, counted.RejectedLines, counted.Devices, len(counted.Days)); got != "9 2 2 3" {
		t.Errorf("it has counted %+v", counted)
	}
}

func TestForgottenPeopleStayAwayUnderOtherSettings(t *testing.T) {
	t.Setenv(settings.SecretVariable, "a key for this test")
	whole, without := writeTheirLogs(t)
	o := options(whole, tempDir(t))
	run(t, environment(), o)
	forget(t, o.Output, theirAddr, theirID)

	o.Settings.UID = []string{"device", "addr+agent"}
	o.Settings.Timezone = "Asia/Tokyo"
	o.Settings.Anonymize = true
	o.Reading.Fields = map[string]string{"session": "absent"}
	o.Rebuild = true
	run(t, environment(), o)
	checkErased(t, o.Output, backfillWith(t, without, o))
}

func TestOnlyLinesDatedAfterTheRequestCount(t *testing.T) {
	now := time.Since(march5)
	logs, location := tempDir(t), tempDir(t)
	write(t, logs, "first", []byte(deviceLine("d", "bob", now-time.Hour)+deviceLine("d", theirID, now+time.Hour))) // its clock is ahead
	run(t, environment(), options(logs, location))
	if receipt := forget(t, location, theirID); receipt.Lines != 1 {
		t.Errorf("the receipt is %+v", receipt)
	}
	write(t, logs, "second", []byte(deviceLine("d", theirID, now-2*time.Hour)+deviceLine("d", theirID, now+time.Hour)+deviceLine("d", theirID, now+2*time.Hour)))
	if summary := run(t, environment(), options(logs, location)); summary.LinesParsed != 1 || summary.LinesSkipped != 2 {
		t.Errorf("%d lines are parsed, and %d skipped", summary.LinesParsed, summary.LinesSkipped)
	}
}

func TestForgettingReachesWithdrawnRepeatedAndPrunedLines(t *testing.T) {
	logs, location := tempDir(t), tempDir(t)
	shared := logLine("/a", "12/Mar/2024:10:00:00") + addrLine(theirAddr, "/users/"+theirID, "12/Mar/2024:10:01:00") + logLine("/c", "12/Mar/2024:10:02:00")
	write(t, logs, "pruned", []byte(addrLine(theirAddr, "/users/"+theirID, "05/Mar/2024:10:00:00")))
	write(t, logs, "withdrawn", []byte(addrLine(theirAddr, "/a", "10/Mar/2024:10:00:00")))
	write(t, logs, "beside it", []byte(logLine("/a", "10/Mar/2024:11:00:00")))
	write(t, logs, "original", []byte(logLine("/", "12/Mar/2024:09:00:00")+shared))
	write(t, logs, "overlapping", []byte(shared+logLine("/", "12/Mar/2024:11:00:00")))
	o := options(logs, location)
	run(t, environment(), o)
	_, err := coordinator.ForgetFiles(t.Context(), environment(), location, []string{"withdrawn"}, o.Lock)
	must(t, err)
	_, err = coordinator.Prune(t.Context(), environment(), location, model.DayOf(march5.Unix())+4, o.Lock)
	must(t, err)
	for _, place := range []string{"sightings/", "shards/20240310/", "shards/20240312/"} {
		if found := traces(t, location, theirAddr); !strings.Contains(fmt.Sprint(found), place) {
			t.Fatalf("the address is not in %s, only in %q", place, found)
		}
	}
	forget(t, location, theirAddr)

	others := tempDir(t)
	write(t, others, "log", []byte(logLine("/a", "10/Mar/2024:11:00:00")+logLine("/", "12/Mar/2024:09:00:00")+
		logLine("/a", "12/Mar/2024:10:00:00")+logLine("/c", "12/Mar/2024:10:02:00")+logLine("/", "12/Mar/2024:11:00:00")))
	want := backfillWith(t, others, o)
	want["dim_agent"] = tablesOf(t, location)["dim_agent"] // it keeps its first day, which names nobody
	checkErased(t, location, want)
}

func TestForgettingMigratesFirst(t *testing.T) {
	location := unpack(t, "secrets")
	const addr = "192.0.2.1"
	if receipt := forget(t, location, addr); receipt.Lines == 0 {
		t.Errorf("the receipt is %+v", receipt)
	}
	if found := traces(t, location, addr); len(found) > 0 {
		t.Errorf("the address is still in %q", found)
	}
}

func TestForgettingRefusesDamagedLines(t *testing.T) {
	whole, _ := writeTheirLogs(t)
	location := tempDir(t)
	run(t, environment(), options(whole, location))
	must(t, os.RemoveAll(filepath.Join(location, "_clickmill/shards/20240307")))
	_, err := coordinator.ForgetPeople(t.Context(), environment(), forgetting(t, location, theirAddr))
	if !model.IsRefusal(err) || !strings.Contains(err.Error(), "access.log") {
		t.Errorf("got %v", err)
	}
}

var forgetStep = flag.Int("forget.step", 7, "kill forget at every so many operations")

func TestForgettingSurvivesAKillAtAnyOperation(t *testing.T) {
	whole, without := writeTheirLogs(t)
	loaded := options(whole, tempDir(t))
	loaded.Settings.Tables = []string{"ods_weblog_origin", "dim_user"}
	run(t, environment(), loaded)
	before, after := tablesOf(t, loaded.Output), backfillWith(t, without, loaded)
	for n, reached := 1, true; reached; n += *forgetStep {
		o := forgetting(t, tempDir(t), theirAddr, theirID)
		storetest.Upload(t, loaded.Output, o.Warehouse)
		faults := &storetest.Faults{N: n, TakesEffect: n%2 == 0, Kill: true}
		_, killed := coordinator.ForgetPeople(t.Context(), environment(faults.Wrap), o)
		tabletest.CheckBetween(t, storetest.Open(t, o.Warehouse), before, after)
		_, err := coordinator.ForgetPeople(t.Context(), environment(), o)
		must(t, err)
		checkErased(t, o.Warehouse, after)
		var op storetest.Op
		op, reached = faults.Failed()
		if t.Failed() || !reached && n < 100 {
			t.Fatalf("after a kill at operation %d, %v: %v", n, op, killed)
		}
		must(t, os.RemoveAll(o.Warehouse))
	}
}
