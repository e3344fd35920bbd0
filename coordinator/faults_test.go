package coordinator_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// A secondRun is a warehouse, and logs with news for it: a line is appended to its day,
// a visit goes on past midnight, and a line is rejected.
type secondRun struct {
	logs, warehouse string
	tables          []string // --tables, if not the default
	isIceberg       bool
	before, after   tabletest.Tables
}

func (r *secondRun) options(output string) coordinator.RunOptions {
	o := options(r.logs, output)
	if r.tables != nil {
		o.Settings.Tables = r.tables
	}
	if r.isIceberg {
		o.Settings.Format, o.Settings.Compression = "iceberg", "snappy"
		o.KeepSnapshots = new(time.Duration(0)) // so that the run deletes files too
	}
	return o
}

func newSecondRun(t *testing.T, tables ...string) *secondRun {
	r := &secondRun{warehouse: tempDir(t), tables: tables}
	r.prepare(t)
	return r
}

// newIcebergSecondRun also returns a function that empties the one place for its copies. Its metadata names that place.
func newIcebergSecondRun(t *testing.T, place string, tables ...string) (_ *secondRun, emptyPlace func() string) {
	r := &secondRun{warehouse: place, tables: tables, isIceberg: true}
	r.prepare(t)
	r.warehouse = tempDir(t)
	s := storetest.Open(t, place)
	for _, key := range storetest.Keys(t, s, "") {
		data, _, err := s.Load(t.Context(), key)
		must(t, err)
		write(t, r.warehouse, key, data)
	}
	return r, func() string {
		must(t, s.Delete(t.Context(), storetest.Keys(t, s, "")...))
		return place
	}
}

func (r *secondRun) prepare(t *testing.T) {
	r.logs = tempDir(t)
	first := logLine("/a", "05/Mar/2024:23:50:00") + logLine("/b", "05/Mar/2024:23:55:00")
	write(t, r.logs, "access.log", []byte(first))
	run(t, environment(), r.options(r.warehouse))
	r.before = tablesOf(t, r.warehouse)

	write(t, r.logs, "access.log", []byte(first+"junk\n"+logLine("/a", "05/Mar/2024:23:58:00")+logLine("/c", "06/Mar/2024:00:05:00")))
	r.after = backfillWith(t, r.logs, r.options(""))
}

// copyTo copies the warehouse whole, which must go on working.
func (r *secondRun) copyTo(t *testing.T, location string) store.Store {
	storetest.Upload(t, r.warehouse, location)
	return storetest.Open(t, location)
}

// failEach fails every step'th operation of the second run in turn, and then runs again.
func failEach(t *testing.T, r *secondRun, step int, location func() string) {
	for n, reached := 1, true; reached && !t.Failed(); n++ {
		for kind, faults := range map[string]*storetest.Faults{
			"a passing error":   {TakesEffect: n%2 == 1},
			"a kill":            {TakesEffect: n%2 == 0, Kill: true},
			"a permanent error": {TakesEffect: n%3 == 0, Permanent: true},
		} {
			faults.N = n * step
			o := r.options(location())
			o.Lock.Lease = 300 * time.Millisecond
			o.Shards = 2
			s := r.copyTo(t, o.Output)
			_, err := coordinator.Run(t.Context(), environment(faults.Wrap), o)
			var op storetest.Op
			op, reached = faults.Failed()
			if !reached {
				must(t, err)
			}
			tabletest.CheckBetween(t, s, r.before, r.after)
			if faults.Permanent && err != nil { // the next scheduled run meets the same fault
				_, _ = coordinator.Run(t.Context(), environment(faults.Wrap), o)
				tabletest.CheckBetween(t, s, r.before, r.after)
			}
			run(t, environment(), o)
			tabletest.CheckDone(t, s, r.after)
			if t.Failed() {
				t.Fatalf("after %s at operation %d, %v (takes effect: %v): %v", kind, faults.N, op, faults.TakesEffect, err)
			}
		}
		if !reached && n*step < 100 {
			t.Fatalf("the run had only %d operations", n*step)
		}
	}
}

// The time of the test grows with the square of the number of tables, so by default it has one of each kind.
var faultTables = flag.String("faults.tables", "ods_weblog_detail,ods_click_stream_visit,dw_page,dim_user", "the tables of the run whose operations fail")

var s3Step = flag.Int("s3.step", 13, "fail every so many operations on S3, where each kill waits for the lease")

var icebergStep = flag.Int("iceberg.step", 43, "fail every so many operations of an Iceberg run, which has more of them")

func TestFailingAnyOperationLosesNothing(t *testing.T) {
	tables := strings.Split(*faultTables, ",")
	t.Run("folder", func(t *testing.T) { failEach(t, newSecondRun(t, tables...), 1, func() string { return tempDir(t) }) })
	t.Run("S3", func(t *testing.T) {
		fake := storetest.FakeS3(t)
		failEach(t, newSecondRun(t, tables...), *s3Step, func() string { return fake.Bucket(t) + "/clicks" })
	})
	t.Run("Iceberg in a folder", func(t *testing.T) {
		r, location := newIcebergSecondRun(t, tempDir(t), tables...)
		failEach(t, r, *icebergStep, location)
	})
	t.Run("Iceberg on S3", func(t *testing.T) {
		r, location := newIcebergSecondRun(t, storetest.FakeS3(t).Bucket(t)+"/clicks", tables...)
		failEach(t, r, *icebergStep*3+1, location)
	})
}

func TestAFileInThePlaceOfAPartitionCostsNoPublishedRow(t *testing.T) {
	logs, warehouse := tempDir(t), tempDir(t)
	days := func(page, clock string, last int) []byte {
		var lines string
		for day := 1; day <= last; day++ {
			lines += logLine(page, fmt.Sprintf("%02d/Mar/2024:%s", day, clock))
		}
		return []byte(lines)
	}
	write(t, logs, "first.log", days("/a", "10:00:00", 9))
	run(t, environment(), options(logs, warehouse))
	before := tablesOf(t, warehouse)

	write(t, logs, "late.log", days("/b", "15:00:00", 10))
	after := backfillOf(t, logs)

	const obstacle = "dw_page/datestr=20240310"
	write(t, warehouse, obstacle, []byte("in the way"))
	for range 2 {
		_, err := coordinator.Run(t.Context(), environment(), options(logs, warehouse))
		if !model.IsRefusal(err) || !strings.Contains(err.Error(), obstacle) {
			t.Fatalf("got %v", err)
		}
		tabletest.CheckBetween(t, storetest.Open(t, warehouse), before, after)
		now := tablesOf(t, warehouse)
		for table, rows := range before {
			if len(now[table]) < len(rows) {
				t.Errorf("%s fell from %d rows to %d", table, len(rows), len(now[table]))
			}
		}
	}
	must(t, os.Remove(warehouse+"/"+obstacle))
	run(t, environment(), options(logs, warehouse))
	tabletest.CheckDone(t, storetest.Open(t, warehouse), after)
}

// failAt returns a wrapper of stores that fails the operations of a name on keys with a prefix.
func failAt(name, prefix string, err error) func(store.Store) store.Store {
	return around(func(op storetest.Op, do func() error) error {
		if op.Name == name && strings.HasPrefix(op.Key, prefix) {
			return err
		}
		return do()
	})
}

func TestOldFilesStayWhenTheStagedOnesAreGone(t *testing.T) {
	r := newSecondRun(t)
	for _, location := range []string{tempDir(t), storetest.FakeS3(t).Bucket(t)} {
		s := r.copyTo(t, location)
		loseStaged := func(inner store.Store) store.Store { return losingStaged{inner} }
		if _, err := coordinator.Run(t.Context(), environment(loseStaged), options(r.logs, location)); err == nil {
			t.Fatal("the run published files that were gone")
		}
		if diff := tabletest.Diff(r.before, tablesOf(t, location)); diff != "" {
			t.Error(diff)
		}
		run(t, environment(), options(r.logs, location))
		tabletest.CheckDone(t, s, r.after)
	}
}

// losingStaged loses every staged file between the commit and the publishing.
type losingStaged struct{ store.Store }

func (l losingStaged) CheckStaged(ctx context.Context, staged store.Staged) error {
	if err := l.Discard(ctx, staged); err != nil {
		return err
	}
	return l.Store.CheckStaged(ctx, staged)
}

func TestARefusedCommitThatGotThroughIsNotSweptAway(t *testing.T) {
	r := newSecondRun(t)
	var savedParts, refused atomic.Bool
	_, err := coordinator.Run(t.Context(), environment(around(func(op storetest.Op, do func() error) error {
		if op.Name == "Create" && strings.HasPrefix(op.Key, "_clickmill/manifest/") {
			savedParts.Store(true)
		}
		if op.Name == "Swap" && savedParts.Load() && !refused.Swap(true) {
			must(t, do())
			return model.Refusef("the answer was a refusal")
		}
		return do()
	})), options(r.logs, r.warehouse))
	if !model.IsRefusal(err) {
		t.Fatalf("got %v", err)
	}
	run(t, environment(), options(r.logs, r.warehouse))
	tabletest.CheckDone(t, storetest.Open(t, r.warehouse), r.after)
}

func TestReadersNeverSeeADoubledRow(t *testing.T) {
	r := newSecondRun(t)
	for _, location := range []string{tempDir(t), storetest.FakeS3(t).Bucket(t)} {
		s := r.copyTo(t, location)
		watch := &storetest.Faults{After: func(op storetest.Op) {
			if strings.Contains(op.Key, "/datestr=") {
				tabletest.CheckBetween(t, s, r.before, r.after)
			}
		}}
		run(t, environment(watch.Wrap), options(r.logs, location))
		tabletest.CheckDone(t, s, r.after)
	}
}

// around returns a wrapper of stores.
func around(intercept storetest.Interceptor) func(store.Store) store.Store {
	return func(s store.Store) store.Store { return storetest.Intercept(s, intercept) }
}

func TestARunResumesFinishedTasks(t *testing.T) {
	r := newSecondRun(t)
	o := options(r.logs, r.warehouse)
	_, err := coordinator.Run(t.Context(), environment(failAt("Create", "_clickmill/manifest/", storetest.ErrInjected)), o)
	if err == nil {
		t.Fatal("the commit did not fail")
	}
	if !statusOf(t, o.Output, false).Unfinished {
		t.Error("status shows no unfinished run")
	}
	var recorder storetest.Recorder
	run(t, environment(recorder.Wrap), o)
	if redone := append(recorder.Ops("Stage", ""), recorder.Ops("Create", "_clickmill/shards/")...); len(redone) > 0 {
		t.Errorf("it did again: %v", redone)
	}
	tabletest.CheckDone(t, storetest.Open(t, o.Output), r.after)
}

func TestExpiredUploadsAreRedone(t *testing.T) {
	r, location := newSecondRun(t), storetest.FakeS3(t).Bucket(t)
	s, expired := r.copyTo(t, location), false
	run(t, environment(func(inner store.Store) store.Store {
		return expiring{inner, &expired}
	}), options(r.logs, location))
	tabletest.CheckDone(t, s, r.after)
	if !expired {
		t.Error("no upload expired")
	}
}

// expiring loses the first upload of the visits just before it is published.
type expiring struct {
	store.Store
	expired *bool
}

func (e expiring) Publish(ctx context.Context, staged store.Staged) error {
	if strings.HasPrefix(staged.Key, "ods_click_stream_visit/datestr=20240305") && !*e.expired {
		*e.expired = true
		if err := e.Discard(ctx, staged); err != nil {
			return err
		}
	}
	return e.Store.Publish(ctx, staged)
}

func TestALogThatIsRotatedWhileItIsReadIsListedAgain(t *testing.T) {
	logs, warehouse := tempDir(t), tempDir(t)
	write(t, logs, "access.log", []byte(logLine("/a", "05/Mar/2024:10:00:00")))
	var rotate sync.Once
	run(t, environment(around(func(op storetest.Op, do func() error) error {
		if op.Name == "Read" && strings.HasSuffix(op.Key, "access.log") {
			rotate.Do(func() {
				must(t, os.Rename(logs+"/access.log", logs+"/access.log.1"))
				write(t, logs, "access.log", []byte(logLine("/b", "05/Mar/2024:10:05:00")))
			})
		}
		return do()
	})), options(logs, warehouse))
	if visits := tablesOf(t, warehouse)["dws_user_duration"]; !slices.Equal(visits, []string{"20240305|192.0.2.1|1|2|300"}) {
		t.Errorf("got %q", visits)
	}
}

func TestAFullDiskLeavesTheWarehouseAsItWas(t *testing.T) {
	r := newSecondRun(t)
	_, err := coordinator.Run(t.Context(), environment(failAt("Write", "ods_weblog_detail/", syscall.ENOSPC)), options(r.logs, r.warehouse))
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	if diff := tabletest.Diff(r.before, tablesOf(t, r.warehouse)); diff != "" {
		t.Error(diff)
	}
}

func TestAnyDamagedByteOfTheStateIsReportedOrHarmless(t *testing.T) {
	r := newSecondRun(t)
	random := rand.New(rand.NewPCG(1, 1))
	for _, key := range storetest.Keys(t, storetest.Open(t, r.warehouse), "_clickmill/") {
		data, err := os.ReadFile(r.warehouse + "/" + key)
		must(t, err)
		if len(data) == 0 {
			continue
		}
		damages := [][]byte{nil, data[:len(data)/2]}
		for range 8 {
			flipped := slices.Clone(data)
			flipped[random.IntN(len(data))] ^= 1 << random.IntN(8)
			damages = append(damages, flipped)
		}
		for _, damaged := range damages {
			o := options(r.logs, tempDir(t))
			r.copyTo(t, o.Output)
			write(t, o.Output, key, damaged)
			if damaged == nil {
				must(t, os.Remove(o.Output+"/"+key))
			}
			want := r.after
			summary, err := coordinator.Run(t.Context(), environment(), o)
			if err != nil || len(summary.DamagedDays) > 0 {
				want = r.before // the one visit reaches into both days
				if !strings.Contains(fmt.Sprint(err, summary), key) || err != nil && !model.IsRefusal(err) {
					t.Errorf("with %s damaged: %v", key, err)
				}
			}
			if diff := tabletest.Diff(want, tablesOf(t, o.Output)); diff != "" {
				t.Errorf("with %s damaged: %s", key, diff)
			}
		}
	}
}
