package coordinator_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/internal/warehouse"
)

func TestAnIdleRunReadsNoLogAndWritesNoTable(t *testing.T) {
	r := newSecondRun(t)
	run(t, environment(), options(r.logs, r.warehouse))
	var recorder storetest.Recorder
	s := run(t, environment(recorder.Wrap), options(r.logs, r.warehouse))
	for _, op := range recorder.Ops("", "") {
		if op.Name == "Read" || strings.Contains(op.Key, "datestr=") {
			t.Errorf("it did %v", op)
		}
	}
	if s.FilesUnchanged != 1 || s.FilesRead != 0 || len(s.Days) != 0 {
		t.Errorf("the summary is %+v", s)
	}
}

func TestOnlyTheDaysThatCanChangeArePublished(t *testing.T) {
	logs, output := tempDir(t), tempDir(t)
	for day := range 6 {
		write(t, logs, fmt.Sprint(day), []byte(logLine("/a", march5.AddDate(0, 0, day).Add(-time.Minute).Format(logTime))))
	}
	run(t, environment(), options(logs, output))
	for name, want := range map[string]string{"06/Mar/2024:12:00:00": "[20240306]", "08/Mar/2024:00:10:00": "[20240307 20240308]"} {
		write(t, logs, strings.ReplaceAll(name, "/", ""), []byte(logLine("/late", name)))
		if got := fmt.Sprint(run(t, environment(), options(logs, output)).Days); got != want {
			t.Errorf("a line at %s published %s, want %s", name, got, want)
		}
	}
}

func TestHourlyRunsDoNotPileUpSegments(t *testing.T) {
	logs, output := tempDir(t), tempDir(t)
	for hour := range 24 {
		write(t, logs, fmt.Sprint(hour), []byte(logLine("/a", march5.Add(time.Duration(hour)*time.Hour).Format(logTime))))
		run(t, environment(), options(logs, output))
	}
	if segments := storetest.Keys(t, storetest.Open(t, output), "_clickmill/shards/"); len(segments) > 9 {
		t.Errorf("the day has %d segments", len(segments))
	}
	if daily := tablesOf(t, output)["dw_traffic_daily"]; !slices.Equal(daily, []string{"20240305|24|1|24|24|0"}) {
		t.Errorf("got %q", daily)
	}
}

func TestAMonitorThatNeverPausesIsCutEachDay(t *testing.T) {
	logs, daily, once := tempDir(t), tempDir(t), tempDir(t)
	for day := range 3 {
		var text string
		for minute := 0; minute < 24*60; minute += 20 {
			text += logLine("/health", march5.AddDate(0, 0, day).Add(time.Duration(minute)*time.Minute).Format(logTime))
		}
		write(t, logs, fmt.Sprint(day), []byte(text))
		run(t, environment(), options(logs, daily))
	}
	run(t, environment(), options(logs, once))
	want := tablesOf(t, once)
	if views, visits := len(want["ods_click_pageviews"]), len(want["ods_click_stream_visit"]); views != 216 || visits != 3 {
		t.Errorf("%d page views in %d visits, want 216 in 3", views, visits)
	}
	tabletest.CheckDone(t, storetest.Open(t, daily), want)
}

func TestOneSecondOfOneVisitorMayExceedMemory(t *testing.T) {
	var text strings.Builder
	for i := range 6000 {
		text.WriteString(logLine(fmt.Sprint("/", i*7919%2000), "05/Mar/2024:10:00:00"))
	}
	logs, roomy, tight, env := tempDir(t), tempDir(t), tempDir(t), environment()
	write(t, logs, "access.log", []byte(text.String()))
	run(t, env, options(logs, roomy))
	env.Resources.Memory = 1 << 20
	run(t, env, options(logs, tight))
	want := tablesOf(t, roomy)
	if views := len(want["ods_click_pageviews"]); views != 2000 {
		t.Errorf("%d page views, want 2000", views)
	}
	tabletest.CheckDone(t, storetest.Open(t, tight), want)
}

func TestManyOneLineObjectsMakeOneFileAPartition(t *testing.T) {
	fake := storetest.FakeS3(t)
	bucket := fake.Bucket(t)
	logs := storetest.Open(t, bucket+"/logs")
	for i := range 1001 { // one more than a page of a listing
		must(t, store.Put(t.Context(), logs, fmt.Sprint(i), []byte(logLine(fmt.Sprint("/", i), "05/Mar/2024:10:00:00"))))
	}
	readsOne := func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/logs/500")
	}
	proxy := storetest.NewProxy(t, fake.URL, storetest.Script(readsOne, storetest.Throttle))
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	run(t, environment(), options(bucket+"/logs", bucket+"/clicks"))
	if rows := len(tablesOf(t, bucket+"/clicks")["ods_weblog_origin"]); rows != 1001 || proxy.Count(storetest.Throttle) != 1 {
		t.Errorf("%d rows after %d answers of 503", rows, proxy.Count(storetest.Throttle))
	}
	if keys := storetest.Keys(t, storetest.Open(t, bucket+"/clicks"), "ods_weblog_origin/"); len(keys) != 2 {
		t.Errorf("want a file and _SUCCESS, got %q", keys)
	}
}

func TestASecondRunWaitsAndThenGivesUp(t *testing.T) {
	r := newSecondRun(t)
	for _, location := range []string{tempDir(t), storetest.FakeS3(t).Bucket(t)} {
		s, o := r.copyTo(t, location), options(r.logs, location)
		var once sync.Once
		run(t, environment(around(func(op storetest.Op, do func() error) error {
			if op.Name == "Stage" {
				once.Do(func() {
					second := o
					second.Lock.Wait = 50 * time.Millisecond
					if _, err := coordinator.Run(t.Context(), environment(), second); !errors.Is(err, warehouse.ErrHeld) {
						t.Errorf("the second run on %s: %v", location, err)
					}
				})
			}
			return do()
		})), o)
		tabletest.CheckDone(t, s, r.after)
	}
}

// A run stalls at some operation, loses its lease to one that has more logs, and goes on.
func TestAStalledRunCannotHarmItsSuccessor(t *testing.T) {
	r, fake, more := newSecondRun(t), storetest.FakeS3(t), tempDir(t)
	write(t, more, "late.log", []byte(logLine("/late", "05/Mar/2024:23:52:00")))
	backfill := options(r.logs, tempDir(t))
	backfill.Inputs = append(backfill.Inputs, more)
	run(t, environment(), backfill)
	want := tablesOf(t, backfill.Output)

	for _, at := range []struct{ name, key string }{
		{"Create", "_clickmill/shards/"}, {"Stage", "dw_page/"}, {"Create", "_clickmill/manifest/"},
		{"Delete", "dw_page/datestr=20240305/_SUCCESS"}, {"Publish", "dw_page/"}, {"Create", "dw_page/"}, {"Delete", "_clickmill/"},
	} {
		o := options(r.logs, fake.Bucket(t))
		o.Lock.Lease = 300 * time.Millisecond
		s, successor, stalled := r.copyTo(t, o.Output), o, false
		successor.Inputs = backfill.Inputs
		var turn sync.Mutex
		_, err := coordinator.Run(t.Context(), environment(around(func(op storetest.Op, do func() error) error {
			turn.Lock()
			defer turn.Unlock()
			if op.Name == at.name && strings.HasPrefix(op.Key, at.key) && !stalled {
				stalled = true
				if _, err := coordinator.Run(t.Context(), environment(), successor); err != nil {
					t.Error(err)
				}
			}
			return do()
		})), o)
		if !stalled || err != nil && !errors.Is(err, warehouse.ErrLost) {
			t.Errorf("stalled at %v: %v, %v", at, stalled, err)
		}
		if diff := tabletest.Diff(want, tablesOf(t, o.Output)); diff != "" {
			t.Errorf("stalled at %v: %s", at, diff)
		}
		run(t, environment(), successor)
		tabletest.CheckDone(t, s, want)
	}
}
