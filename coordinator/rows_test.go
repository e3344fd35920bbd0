package coordinator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/internal/tabletest"
)

func TestRowsEqualTheModelUnderAnyTuning(outer *testing.T) {
	outer.Parallel()
	rapid.Check(outer, func(t *rapid.T) {
		w := drawWorld(t)
		r := rand.New(rand.NewPCG(w.Seed, 1))
		files := deal(r, w.hits(), rapid.IntRange(1, 6).Draw(t, "files"))
		want, lines := w.tables(files), int64(len(slices.Concat(files...)))
		for range 2 {
			logs, env := tempDir(t), environment()
			for _, file := range files {
				write(t, logs, fmt.Sprintf("%s%d", pick(r, "", "a/", "z/y/"), r.Uint64()), pick(r, textOf(file), textOf(file), gzipped(textOf(file))))
			}
			o := options(logs, tempDir(t))
			w.apply(&o.Settings, &o.Reading.Fields)
			env.Resources.Workers = rapid.IntRange(1, 4).Draw(t, "workers")
			env.Resources.Memory = rapid.SampledFrom([]int{1 << 30, 256 << 10, 16 << 10}).Draw(t, "memory")
			o.Shards = rapid.SampledFrom([]int{0, 1, 2, 7}).Draw(t, "shards")
			o.SplitSize = rapid.SampledFrom([]int64{0, 5000, 777}).Draw(t, "split size")
			o.Settings.Format, o.Settings.Compression, _ = strings.Cut(pick(r, "text none", "text gzip", "parquet snappy", "parquet zstd", "iceberg snappy", "iceberg zstd"), " ")
			s := run(t, env, o)
			if diff := tabletest.Diff(want, tablesOf(outer, o.Output)); diff != "" {
				t.Fatal(diff)
			}
			if s.LinesRead != lines || s.LinesParsed != int64(len(want["ods_weblog_origin"])) || s.LinesParsed+s.LinesRejected != lines {
				t.Fatalf("of %d lines, the summary says %+v", lines, s)
			}
		}
	})
}

func TestRebuildEqualsTheModelOfTheNewSettings(outer *testing.T) {
	outer.Parallel()
	rapid.Check(outer, func(t *rapid.T) {
		before, after, logs := drawWorld(t), drawWorld(t), tempDir(t)
		after.Events, after.Sessions = before.Events, before.Sessions
		files := deal(rand.New(rand.NewPCG(before.Seed, 1)), before.hits(), 3)
		for i, file := range files {
			write(t, logs, fmt.Sprint(i), textOf(file))
		}
		o := options(logs, tempDir(t))
		before.apply(&o.Settings, &o.Reading.Fields)
		run(t, environment(), o)

		o = options(tempDir(t), o.Output) // the logs have expired
		after.apply(&o.Settings, &o.Reading.Fields)
		o.Rebuild = true
		run(t, environment(), o)
		if diff := tabletest.Diff(after.tables(files), tablesOf(outer, o.Output)); diff != "" {
			t.Fatal(diff)
		}
	})
}
