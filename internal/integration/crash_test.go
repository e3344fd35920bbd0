//go:build integration && unix

package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// A nightlyRun is a warehouse of one server's logs, to which the other's are added.
type nightlyRun struct {
	logs, held    string
	isIceberg     bool
	before, after tabletest.Tables
}

func newNightlyRun(t *testing.T, lines int, flags ...string) *nightlyRun {
	r := &nightlyRun{isIceberg: slices.Contains(flags, "iceberg"), logs: rig.Genlog(t, t.TempDir(), fmt.Sprint("-days 2 -lines ", lines))}
	r.held = load(t, filepath.Join(r.logs, "web01*"), flags...)
	r.before = tablesOf(t, r.held)
	r.after = tablesOf(t, load(t, r.logs, flags...))
	return r
}

// on copies the warehouse to a place, and returns the arguments of the run.
func (r *nightlyRun) on(t *testing.T, warehouse string) []string {
	storetest.Upload(t, r.held, warehouse)
	if r.isIceberg { // Iceberg's metadata names its place, and a run with nothing new corrects that
		clickmill(t, runArgs(filepath.Join(r.logs, "web01*"), warehouse)...)
	}
	return runArgs(r.logs, warehouse, "--lease", "600ms", "--shards", "2")
}

// pauseIn stops a run between the start of a phase and publishing. One that gets further is started afresh.
func (r *nightlyRun) pauseIn(t *testing.T, phase string, newWarehouse func() string, flags ...string) (p *rig.Process, warehouse string, args []string) {
	for range 5 {
		warehouse = newWarehouse()
		args = append(r.on(t, warehouse), flags...)
		p = start(t, args...)
		p.Await(func() bool { return strings.Contains(p.Log(), "phase="+phase) })
		p.Signal(syscall.SIGSTOP)
		if tabletest.Diff(r.before, tablesOf(t, warehouse)) == "" {
			return p, warehouse, args
		}
		p.Kill()
	}
	t.Fatalf("no run could be paused in %s", phase)
	return nil, "", nil
}

func TestFiftyKills(t *testing.T) { newNightlyRun(t, 6000).kill(t, 50) }

func TestKillsOfIcebergRuns(t *testing.T) {
	newNightlyRun(t, 600, "--format", "iceberg", "--keep-snapshots", "0s", "--tables", "ods_weblog_detail,dw_page,dim_user").kill(t, *icebergKills)
}

var icebergKills = flag.Int("iceberg.kills", 10, "how often to kill an Iceberg run on each store")

// kill kills the run at so many random moments, on each store.
func (r *nightlyRun) kill(t *testing.T, times int) {
	onEachStore(t, func(t *testing.T, newWarehouse func() string) {
		args := r.on(t, newWarehouse())
		began := time.Now()
		clickmill(t, args...)
		took := time.Since(began)
		random := rand.New(rand.NewPCG(1, 1))
		kills := 0
		whilePublishing := 0
		for kills < times && !t.Failed() {
			warehouse := newWarehouse()
			args := r.on(t, warehouse)
			for range 2 { // the second dies while it recovers
				p := start(t, args...)
				time.Sleep(time.Duration(random.Int64N(int64(took))))
				p.Kill()
				if p.Wait() == 0 {
					break
				}
				check := tabletest.CheckBetween
				if strings.HasPrefix(warehouse, "s3://") {
					check = tabletest.CheckRepairable
					time.Sleep(600 * time.Millisecond) // for the lease to lapse, and the server to finish its requests
				}
				kills++
				if tabletest.Diff(r.before, tablesOf(t, warehouse)) != "" {
					whilePublishing++
				}
				check(t, storetest.Open(t, warehouse), r.before, r.after)
			}
			clickmill(t, args...)
			checkDone(t, warehouse, r.after)
		}
		t.Logf("%d of %d kills came after publishing had begun", whilePublishing, kills)
	})
}

func TestTwoRunsAndSignals(t *testing.T) {
	r := newNightlyRun(t, 60000)
	onEachStore(t, func(t *testing.T, newWarehouse func() string) {
		t.Run("at once", func(t *testing.T) {
			warehouse := newWarehouse()
			args := r.on(t, warehouse)
			first := start(t, args...)
			second := start(t, args...)
			if first.Wait() != 0 || second.Wait() != 0 || strings.Count(first.Log()+second.Log(), "No table in") != 1 {
				t.Error("one should do the work, and the other find it done")
			}
			checkDone(t, warehouse, r.after)
		})
		for signal, phase := range map[syscall.Signal]string{syscall.SIGINT: "shard", syscall.SIGTERM: "sessionize"} {
			t.Run(signal.String(), func(t *testing.T) {
				p, warehouse, args := r.pauseIn(t, phase, newWarehouse, "--lease", "1m")
				p.Signal(signal)
				p.Signal(syscall.SIGCONT)
				fails(t, p, 128+int(signal), "stopped by a signal")
				clickmill(t, append(args, "--lock-wait", "0s")...) // the lease was given back
				checkDone(t, warehouse, r.after)
			})
		}
		for _, phase := range []string{"shard", "sessionize", "reduce"} {
			t.Run("paused in "+phase, func(t *testing.T) {
				paused, warehouse, args := r.pauseIn(t, phase, newWarehouse)
				second := start(t, append(args, "--lock-wait", "2s")...)
				first := 0
				if strings.HasPrefix(warehouse, "s3://") { // the lease lapses
					fails(t, second, 0)
					first = 1
				} else { // a lock lasts as long as its process
					fails(t, second, 3, "another run holds the warehouse")
				}
				paused.Signal(syscall.SIGCONT)
				fails(t, paused, first)
				if diff := tabletest.Diff(r.after, tablesOf(t, warehouse)); diff != "" {
					t.Error(diff)
				}
				clickmill(t, args...)
				checkDone(t, warehouse, r.after)
			})
		}
	})
}
