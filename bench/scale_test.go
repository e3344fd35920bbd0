//go:build integration && linux

package bench

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/kubernetes"
	"github.com/clickmill/clickmill/internal/rig/processes"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/worker"
)

func BenchmarkGrowth(b *testing.B) {
	small, large := largeLines/10*3, largeLines*3
	smallLogs, largeLogs := genlog(b, small, ""), genlog(b, large, "")
	limit := int64(runtime.GOMAXPROCS(0)) * 512 << 20
	heading("Format", fmt.Sprint(small, " lines"), fmt.Sprint(large, " lines"), "Growth", "CPU growth", "Peak memory")
	for _, format := range tableFormats {
		out := scratch(b)
		if format == "text" { // more than a small machine's memory holds
			out = onDisk(b)
		}
		c := turnAbout(
			func() cost { return load(b, smallLogs, out, "--format", format) },
			func() cost { return within(b, load(b, largeLogs, out, "--format", format), limit) })
		row(format, c[0].wall, c[1].wall, times(c[1].wall, c[0].wall), times(c[1].cpu(), c[0].cpu()), bytesText(c[1].memory))
		must(b, os.RemoveAll(out))
	}
}

func BenchmarkLeastMemory(b *testing.B) {
	heading("With --memory 256MiB", "Time", "Peak memory")
	for _, shape := range []struct {
		name  string
		lines int
		flags string
	}{
		{"one day, 70% from three visitors, 3 million pages", largeLines / 10 * 6, "-days 1 -hot 0.7 -pages 3000000"},
		{"ten years of days", largeLines / 10, "-from 2016-01-01 -days 3650 -servers 1"},
	} {
		b.Run("", func(b *testing.B) {
			logs, out := genlog(b, shape.lines, shape.flags), scratch(b)
			for _, format := range tableFormats {
				c := within(b, load(b, logs, out, "--memory", "256MiB", "--format", format), worker.MinMemory)
				row(shape.name+": "+format, c.wall, bytesText(c.memory))
			}
			c := within(b, clickmill(b, "report", out, "--from", "2016-01-01", "--json", "--min-users", "1", "--memory", "256MiB"), worker.MinMemory)
			row(shape.name+": report of every flow", c.wall, bytesText(c.memory))
		})
	}
}

func BenchmarkReport(b *testing.B) {
	logs, out := genlog(b, largeLines, ""), scratch(b)+"/out"
	args := []string{"report", out, "--html", out + ".html", "--goal", "/pay/done", "--funnel", "/,/cart,/checkout,/pay/done"}
	c := turnAbout(
		func() cost { return load(b, logs, out) },
		func() cost { return clickmill(b, args...) },
		func() cost { return within(b, clickmill(b, append(args, "--memory", "256MiB")...), worker.MinMemory) })
	heading("Command", "Time", "Of the run's", "Peak memory")
	for i, name := range []string{"run", "report, with a goal and a funnel", "the same with --memory 256MiB"} {
		row(name, c[i].wall, times(c[i].wall, c[0].wall), bytesText(c[i].memory))
	}
}

func BenchmarkWorkers(b *testing.B) {
	logs, out := genlog(b, largeLines, ""), scratch(b)+"/out"
	cluster, err := processes.Build(b.Context(), b.TempDir())
	must(b, err)
	env := coordinator.Environment{Open: source.Stores(storetest.Options), Resources: worker.Resources{Workers: 1, Memory: worker.MinMemory}, Log: hclog.NewNullLogger()}
	with := func(workers int) func() cost {
		return func() cost {
			must(b, os.RemoveAll(out))
			o := coordinator.RunOptions{Output: out, MaxRejected: 0.1, Executor: &kubernetes.Executor{Open: env.Open, Cluster: cluster, Workers: workers}}
			o.Inputs = []string{logs}
			o.Settings = settings.Default()
			start := time.Now()
			_, err := coordinator.Run(b.Context(), env, o)
			must(b, err)
			return cost{wall: time.Since(start)}
		}
	}
	c := turnAbout(with(1), with(2))
	heading("One single-core worker process", "Two", "Speed-up")
	row(c[0].wall, c[1].wall, times(c[0].wall, c[1].wall))
}
