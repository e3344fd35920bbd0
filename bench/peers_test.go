//go:build integration && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// peerCommand returns the command of bench/reference with which a peer writes tables, and installs the peer.
func peerCommand(b *testing.B, name, logs, out, format string) *exec.Cmd {
	cmd := rig.Reference(b, name, logs+"/*", out, format)
	cmd.Dir = filepath.Dir(out) // DuckDB spills there
	switch engineOf(name) {
	case "clickhouse":
		cmd.Env = append(cmd.Env, "NODE_PATH="+rig.ClickHouseModules(b))
	case "spark":
		rig.Debian(b, "java", "default-jre-headless")
		cmd.Env = append(cmd.Env, "SPARK_HOME="+filepath.Join(rig.Conda(b, "pyspark"), "pyspark"))
	}
	return cmd
}

func engineOf(peer string) string {
	engine, _, _ := strings.Cut(peer, "-")
	return engine
}

// A race times clickmill and its peers on the same logs.
type race struct {
	logs, out string
	lines     int
	formats   []string
	tables    []string // each is a --tables that clickmill runs with
	peers     []string // the fastest first; the others run only once
	// result describes what a contender has written, under the heading resultName.
	resultName string
	result     func(b *testing.B, out string) any
}

func tablesSize(b *testing.B, out string) any {
	size := sizeOf(b, out)
	if _, err := os.Stat(out + "/_clickmill"); err == nil {
		size -= sizeOf(b, out+"/_clickmill")
	}
	return bytesText(size)
}

func (r race) run(b *testing.B) {
	peers := slices.DeleteFunc(slices.Clone(r.peers), func(name string) bool { return !slices.Contains(engines, engineOf(name)) })
	columns := []any{"Format", "Program", "Time", "User CPU", "System CPU", "Lines a second", "Peak memory", r.resultName}
	for _, tables := range r.tables {
		columns = append(columns, "Time ÷ "+tables)
	}
	heading(append(columns, "Memory ÷ "+r.tables[0])...)
	for _, format := range r.formats {
		var names []string
		var contenders []func() cost
		results := map[string]any{}
		enter := func(name string, maxRuns int, write func() cost) {
			names = append(names, name)
			contenders = append(contenders, atMost(maxRuns, func() cost {
				must(b, os.RemoveAll(r.out))
				c := write()
				results[name] = r.result(b, r.out)
				return c
			}))
		}
		for _, tables := range r.tables {
			enter("clickmill --tables "+tables, rounds, func() cost { return load(b, r.logs, r.out, "--format", format, "--tables", tables) })
		}
		maxRuns := peerRounds
		for _, name := range peers {
			enter(name, maxRuns, func() cost { return measure(b, peerCommand(b, name, r.logs, r.out, format)) })
			maxRuns = 1
		}
		costs := turnAbout(contenders...)
		for i, c := range costs {
			values := []any{format, names[i], c.wall, c.user, c.system, perSecond(r.lines, c), bytesText(c.memory), results[names[i]]}
			for _, own := range costs[:len(r.tables)] {
				values = append(values, times(c.wall, own.wall))
			}
			row(append(values, times(c.memory, costs[0].memory))...)
		}
	}
	must(b, os.RemoveAll(r.out))
}

// shapes are genlog's flags for the kinds of traffic that the peers are timed on.
var shapes = []struct{ name, flags string }{
	{"main", ""},
	{"month", "-seed 11 -days 30 -servers 6 -pages 2000 -hot 0"},
	{"skewed", "-seed 12 -days 2 -servers 1 -pages 1000000 -hot 0.3"},
	{"varied", "-seed 13 -varied"},
}

// BenchmarkPeers times the classic tables, which the peers make too, and all tables.
func BenchmarkPeers(b *testing.B) {
	inFolder := func(b *testing.B, newFolder func(*testing.B) string, peersOfMain ...string) {
		for _, shape := range shapes {
			b.Run(shape.name, func(b *testing.B) {
				dir := newFolder(b)
				r := race{
					logs: rig.Genlog(b, dir+"/logs", fmt.Sprint("-lines ", largeLines, " ", shape.flags)), out: dir + "/out", lines: largeLines,
					formats: tableFormats, tables: []string{"classic", "all"}, peers: []string{"clickhouse"},
					resultName: "Tables", result: tablesSize,
				}
				if shape.name == "main" {
					r.peers = append(r.peers, peersOfMain...)
				}
				r.run(b)
			})
		}
	}
	inFolder(b, scratch, "duckdb", "spark")
	b.Run("disk", func(b *testing.B) { inFolder(b, onDisk) })
}

// BenchmarkLogins times the visits of Segment's events, where logins have to be stitched.
func BenchmarkLogins(b *testing.B) {
	lines := largeLines / 2
	race{
		logs: genlog(b, lines, "-format segment"), out: scratch(b) + "/out", lines: lines, formats: []string{"parquet"},
		tables: []string{"ods_click_stream_visit", "all"}, peers: []string{"duckdb-segment", "clickhouse-segment"},
		resultName: "Visits, page views, seconds", result: sumUpVisits,
	}.run(b)
}

// sumUpVisits shows whether the contenders have made the same visits.
func sumUpVisits(b *testing.B, out string) any {
	return queryDuckDB(b, fmt.Sprintf("SELECT count(*), sum(pagevisits), sum(visit_seconds) FROM '%s/ods_click_stream_visit/*/*.parquet'", out))
}

// BenchmarkAppLogs times the five dwd_ tables, which DuckDB makes too, and all tables.
func BenchmarkAppLogs(b *testing.B) {
	lines := largeLines / 5
	race{
		logs: genlog(b, lines, "-format app"), out: scratch(b) + "/out", lines: lines, formats: tableFormats,
		tables: []string{"dwd_start_log,dwd_page_log,dwd_action_log,dwd_display_log,dwd_error_log", "all"},
		peers:  []string{"duckdb-app"}, resultName: "Tables", result: tablesSize,
	}.run(b)
}

// BenchmarkRows checks the rows that BenchmarkPeers/main times.
func BenchmarkRows(b *testing.B) {
	dir := onDisk(b) // to leave DuckDB the memory
	logs := rig.Genlog(b, dir+"/logs", fmt.Sprint("-lines ", largeLines))
	for _, format := range tableFormats {
		load(b, logs, dir+"/"+format, "--format", format)
	}
	check := rig.Reference(b, append([]string{"check", logs + "/*"}, tableFormats...)...)
	check.Dir = dir
	check.Stdout = os.Stdout
	measure(b, check)
}
