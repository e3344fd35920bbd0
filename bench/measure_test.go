//go:build integration && linux

// Package bench times the real program, beside its peers. Each benchmark prints
// a Markdown table; see docs/performance.md. They read the environment:
//
//	BENCH_LINES        the size of a large input; 10000000
//	BENCH_ROUNDS       how often each command runs, turn about; 3. The median is shown.
//	BENCH_PEERS        the peers to time; clickhouse,duckdb,spark
//	BENCH_PEER_ROUNDS  how often a benchmark's first peer runs; BENCH_ROUNDS. The others run once.
//	BENCH_DIR          where logs and tables go; /dev/shm
package bench

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/rig"
)

var (
	largeLines = setting("BENCH_LINES", 10_000_000)
	rounds     = setting("BENCH_ROUNDS", 3)
	peerRounds = setting("BENCH_PEER_ROUNDS", rounds)
	engines    = strings.Split(cmp.Or(os.Getenv("BENCH_PEERS"), "clickhouse,duckdb,spark"), ",")

	tableFormats = []string{"text", "parquet"}
)

func setting(name string, otherwise int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, otherwise)
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// scratch returns a new folder, which is removed when the benchmark ends.
func scratch(b *testing.B) string { return folderIn(b, cmp.Or(os.Getenv("BENCH_DIR"), "/dev/shm")) }

// onDisk is scratch on the disk of the checkout.
func onDisk(b *testing.B) string { return folderIn(b, filepath.Dir(rig.Clickmill(b))) }

func folderIn(b *testing.B, parent string) string {
	dir, err := os.MkdirTemp(parent, "clickmill-bench-")
	must(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func genlog(b *testing.B, lines int, flags string) string {
	return rig.Genlog(b, scratch(b), fmt.Sprintf("-lines %d %s", lines, flags))
}

func sizeOf(b *testing.B, dir string) (size int64) {
	must(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		size += info.Size()
		return err
	}))
	return size
}

// A cost is what a command took.
type cost struct {
	wall, user, system time.Duration
	memory             int64 // the peak of its largest process
}

func (c cost) cpu() time.Duration { return c.user + c.system }

func measure(b *testing.B, cmd *exec.Cmd) cost {
	b.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	// Linux starts a child's peak memory at its parent's, so that is brought down first.
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	return cost{wall: time.Since(start), user: state.UserTime(), system: state.SystemTime(), memory: rig.PeakMemory(state)}
}

func clickmill(b *testing.B, args ...string) cost {
	b.Helper()
	return measure(b, exec.Command(rig.Clickmill(b), args...))
}

// load runs logs into an emptied folder.
func load(b *testing.B, logs, warehouse string, flags ...string) cost {
	b.Helper()
	must(b, os.RemoveAll(warehouse))
	return clickmill(b, append([]string{"run", "--input", logs, "--output", warehouse}, flags...)...)
}

// turnAbout runs the contenders in turn, and returns each one's median time and greatest memory.
func turnAbout(contenders ...func() cost) []cost {
	costs := make([][]cost, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			costs[i] = append(costs[i], contender())
		}
	}
	medians := make([]cost, len(costs))
	for i, runs := range costs {
		slices.SortFunc(runs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
		medians[i] = runs[(len(runs)-1)/2]
		for _, run := range runs {
			medians[i].memory = max(medians[i].memory, run.memory)
		}
	}
	return medians
}

// atMost returns a contender that runs only so often. In later rounds it repeats those costs in turn.
func atMost(maxRuns int, contender func() cost) func() cost {
	var costs []cost
	round := -1
	return func() cost {
		round++
		if round < maxRuns {
			costs = append(costs, contender())
		}
		return costs[round%maxRuns]
	}
}

// copyWarehouse replaces one folder by a copy of another. No file is changed in
// place, so links serve; copying gigabytes would slow the run that follows.
func copyWarehouse(b *testing.B, from, to string) {
	must(b, os.RemoveAll(to))
	measure(b, exec.Command("cp", "-al", from, to))
}

func heading(columns ...any) {
	fmt.Println()
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(values ...any) {
	for _, value := range values {
		if duration, isDuration := value.(time.Duration); isDuration {
			value = durationText(duration)
		}
		fmt.Printf("| %v ", value)
	}
	fmt.Println("|")
}

func durationText(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprint(d.Milliseconds(), " ms")
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func bytesText(n int64) string { return humanize.IBytes(uint64(n)) }

func times[N ~int64 | float64](a, b N) string { return fmt.Sprintf("%.2f×", float64(a)/float64(b)) }

func perSecond[N int | int64](n N, c cost) string {
	return fmt.Sprintf("%.2f M", float64(n)/c.wall.Seconds()/1e6)
}

// within fails a command that broke its --memory. Unlike time, that is a promise.
func within(b *testing.B, c cost, limit int64) cost {
	b.Helper()
	if c.memory > limit {
		b.Errorf("it took %s, over its limit of %s", bytesText(c.memory), bytesText(limit))
	}
	return c
}
