//go:build integration && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// chdbVersion is that of ClickHouse's npm package.
const chdbVersion = "3.4.0"

// peer writes the tables with a command of bench/reference.
func peer(b *testing.B, name, logs, out, format string) cost {
	must(b, os.RemoveAll(out))
	cmd := rig.Reference(b, name, logs+"/*", out, format)
	if name == "clickhouse" {
		dir := filepath.Join(rig.Tools(b), "chdb-"+chdbVersion)
		if _, err := os.Stat(filepath.Join(dir, "package-lock.json")); err != nil {
			measure(b, exec.Command("npm", "install", "--prefix", dir, "chdb@"+chdbVersion))
		}
		cmd.Env = append(cmd.Env, "NODE_PATH="+filepath.Join(dir, "node_modules"))
	}
	cmd.Dir = filepath.Dir(out) // DuckDB spills there
	return measure(b, cmd)
}

// race times clickmill and its peers, the fastest first, on the same logs.
func race(b *testing.B, logs, out string, peers ...string) {
	heading("Format", "Program", "Time", "Of its CPU, in the kernel", "Lines a second", "Peak memory", "Tables", "Time ÷ clickmill's", "Memory ÷ clickmill's")
	for _, format := range []string{"text", "parquet"} {
		written := make([]int64, 1+len(peers))
		contenders := []func() cost{func() cost {
			c := load(b, logs, out, "--format", format)
			written[0] = sizeOf(b, out) - sizeOf(b, out+"/_clickmill")
			return c
		}}
		for i, name := range peers {
			contender := func() cost {
				c := peer(b, name, logs, out, format)
				written[i+1] = sizeOf(b, out)
				return c
			}
			if i > 0 { // the slower ones run once
				contender = sync.OnceValue(contender)
			}
			contenders = append(contenders, contender)
		}
		costs := turnAbout(contenders...)
		for i, name := range append([]string{"clickmill"}, peers...) {
			c := costs[i]
			row(format, name, c.wall, fmt.Sprintf("%d%%", 100*c.kernel/c.cpu), perSecond(largeLines, c), bytesText(c.memory), bytesText(written[i]), times(c.wall, costs[0].wall), times(c.memory, costs[0].memory))
		}
	}
	must(b, os.RemoveAll(out))
}

func BenchmarkPeers(b *testing.B) {
	b.Run("main", func(b *testing.B) {
		race(b, genlog(b, largeLines, ""), scratch(b)+"/out", "clickhouse", "duckdb")
	})
	for name, flags := range map[string]string{
		"month":  "-seed 11 -days 30 -servers 6 -pages 2000 -hot 0",
		"skewed": "-seed 12 -days 2 -servers 1 -pages 1000000 -hot 0.3",
	} {
		b.Run(name, func(b *testing.B) { race(b, genlog(b, largeLines, flags), scratch(b)+"/out", "clickhouse") })
	}
	b.Run("disk", func(b *testing.B) { // the checkout's
		dir := folderIn(b, filepath.Dir(rig.Clickmill(b)))
		race(b, rig.Genlog(b, dir+"/logs", fmt.Sprint("-lines ", largeLines)), dir+"/out", "clickhouse")
	})
}

// BenchmarkRows checks what BenchmarkPeers/main times.
func BenchmarkRows(b *testing.B) {
	dir := folderIn(b, filepath.Dir(rig.Clickmill(b))) // on disk, to leave DuckDB the memory
	logs := rig.Genlog(b, dir+"/logs", fmt.Sprint("-lines ", largeLines))
	load(b, logs, dir+"/text")
	load(b, logs, dir+"/parquet", "--format", "parquet")
	check := rig.Reference(b, "check", logs+"/*", "text", "parquet")
	check.Dir, check.Stdout = dir, os.Stdout
	measure(b, check)
}

func BenchmarkAppLogs(b *testing.B) {
	lines := largeLines / 5
	logs, out := genlog(b, lines, "-format app"), scratch(b)+"/out"
	heading("Format", "clickmill, 17 tables", "DuckDB, 5 tables", "Time ÷ clickmill's", "Memory ÷ clickmill's")
	for _, format := range []string{"text", "parquet"} {
		c := turnAbout(func() cost { return load(b, logs, out, "--format", format) }, func() cost { return peer(b, "duckdb-app", logs, out, format) })
		row(format, c[0].wall, c[1].wall, times(c[1].wall, c[0].wall), times(c[1].memory, c[0].memory))
	}
}
