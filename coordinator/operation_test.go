package coordinator_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

func TestOneStrayLineDoesNotCompleteADay(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		later    []time.Duration // since the day's start
		complete bool
	}{
		"one line on the next day":            {[]time.Duration{day + 5*time.Hour}, false},
		"one line years later":                {[]time.Duration{700 * day}, false},
		"one line long after those that came": {[]time.Duration{day + time.Minute, day + 23*time.Hour, day + 2*time.Minute}, false},
		"two lines just within the gap":       {[]time.Duration{day + 30*time.Minute, day + 30*time.Minute}, false},
		"two lines past the gap":              {[]time.Duration{day + 31*time.Minute, day + time.Minute, day + 32*time.Minute}, true},
		"two lines on different days":         {[]time.Duration{day + time.Hour, 3 * day}, true},
	} {
		logs, output := tempDir(t), tempDir(t)
		lines := pageAt("/a", march5) + pageAt("/b", march5.Add(10*time.Minute))
		for _, later := range c.later {
			lines += pageAt("/c", march5.Add(later))
		}
		write(t, logs, "access.log", []byte(lines))
		run(t, environment(), options(logs, output))
		if got := statusOf(t, output, false).Days[0].Complete; got != c.complete {
			t.Errorf("with %s, complete is %v", name, got)
		}
	}
}

// countRows lists and reads a partition of text as an engine would.
func countRows(folder string) (rows int, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "part-") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return 0, err
		}
		rows += bytes.Count(data, []byte("\n"))
	}
	return rows, nil
}

func TestAReaderOfAFolderGetsWholePartitionsThroughFiftyRebuilds(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows can't exchange two folders")
	}
	logs, output := tempDir(t), tempDir(t)
	write(t, logs, "access.log", []byte(pageAt("/a", march5)+pageAt("/b", march5.Add(time.Minute))))
	o := options(logs, output)
	run(t, environment(), o)
	folders, err := filepath.Glob(output + "/*/datestr=*")
	must(t, err)
	want := map[string]int{}
	for _, folder := range folders {
		want[folder], err = countRows(folder)
		must(t, err)
	}

	var done atomic.Bool
	var reader sync.WaitGroup
	wholeReads := 0
	reader.Go(func() {
		for !done.Load() {
			for _, folder := range folders {
				rows, err := countRows(folder)
				switch {
				case errors.Is(err, fs.ErrNotExist):
				case err != nil || rows != want[folder]:
					t.Errorf("%s had %d rows, not %d: %v", folder, rows, want[folder], err)
					return
				default:
					wholeReads++
				}
			}
		}
	})
	o.Rebuild = true
	for range 50 {
		if _, err := coordinator.Run(t.Context(), environment(), o); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	reader.Wait()
	if wholeReads < 50 {
		t.Errorf("the reader got only %d partitions", wholeReads)
	}
}

// fullUntilDeleted is a disk that takes no write until a key with the prefix has been deleted.
func fullUntilDeleted(prefix string) func(store.Store) store.Store {
	var hasRoom atomic.Bool
	return around(func(op storetest.Op, do func() error) error {
		switch op.Name {
		case "Create", "Stage", "Swap":
			if !hasRoom.Load() {
				return fmt.Errorf("the disk %w", store.ErrFull)
			}
		case "Delete", "UpdateFolder":
			if strings.HasPrefix(op.Key, prefix) {
				hasRoom.Store(true)
			}
		}
		return do()
	})
}

func TestPruneWorksOnAFullDisk(t *testing.T) {
	logs, loaded := tempDir(t), tempDir(t)
	var lines string
	for day := range 5 {
		lines += pageAt("/a", march5.AddDate(0, 0, day))
	}
	write(t, logs, "access.log", []byte(lines))
	o := options(logs, loaded)
	run(t, environment(), o)
	prune := func(wrappers ...func(store.Store) store.Store) (store.Store, error) {
		output := tempDir(t)
		storetest.Upload(t, loaded, output)
		days, err := coordinator.Prune(t.Context(), environment(wrappers...), output, dayOf(march5)+4, o.Lock)
		if err == nil && len(days) != 4 {
			t.Errorf("it says that it deleted %v", days)
		}
		return storetest.Open(t, output), err
	}
	withRoom, err := prune()
	must(t, err)
	for _, freedBy := range []string{"ods_weblog_detail/", "_clickmill/shards/"} {
		s, err := prune(fullUntilDeleted(freedBy))
		must(t, err)
		tabletest.CheckDone(t, s, tabletest.Read(t, withRoom))
		if faults := statusOf(t, s.URL(""), true).Faults; len(faults) > 0 {
			t.Errorf("with room only after %s: %q", freedBy, faults)
		}
	}
	if _, err := prune(fullUntilDeleted("nothing")); !errors.Is(err, store.ErrFull) {
		t.Errorf("on a disk that stays full, got %v", err)
	}
}

func TestLinesScatteredOverManyDaysMakeAboutOneSegmentADay(t *testing.T) {
	const files, days = 8, 200
	logs := tempDir(t)
	for file := range files {
		var lines strings.Builder
		for day := range days {
			// Each file meets the days in another order.
			at := march5.AddDate(0, 0, -(day+file*days/files)%days).Add(time.Duration(file) * time.Hour)
			lines.WriteString(pageAt(fmt.Sprint("/", file), at))
		}
		write(t, logs, fmt.Sprint(file, ".log"), []byte(lines.String()))
	}
	o := options(logs, tempDir(t))
	o.SplitSize = 32 << 10 // a task for each file
	o.Settings.Tables = []string{"ods_weblog_origin"}
	run(t, environment(), o)

	const freeDays = 32 // for which each task writes segments of its own
	segments := storetest.Keys(t, storetest.Open(t, o.Output), "_clickmill/shards/")
	if len(segments) > days+files*freeDays {
		t.Errorf("%d tasks wrote %d segments for %d days", files, len(segments), days)
	}
	status := statusOf(t, o.Output, true)
	if len(status.Days) != days || len(status.Faults) > 0 {
		t.Fatalf("there are %d days, and the faults %q", len(status.Days), status.Faults)
	}
	for _, day := range status.Days {
		if rows := day.Rows["ods_weblog_origin"]; rows != files {
			t.Errorf("%s has %d lines, want %d", day.Day, rows, files)
		}
	}
}
