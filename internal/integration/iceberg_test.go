//go:build integration

package integration

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/tabletest"
)

func accessLine(visitor int, page, at string) string {
	const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	return fmt.Sprintf("192.0.2.%d - - [%s +0000] \"GET %s HTTP/1.1\" 200 5120 \"https://www.google.com/\" %q\n", visitor, at, page, browser)
}

// liveThrough takes an Iceberg warehouse through all that can happen to it. After each
// stage it calls check with the rows of a text warehouse that has had the same runs.
func liveThrough(t *testing.T, warehouse string, check func(want tabletest.Tables)) {
	logs, text := t.TempDir(), t.TempDir()
	loadBoth := func(name, lines string, flags ...string) {
		write(t, filepath.Join(logs, name), lines)
		for _, output := range []string{text, warehouse} {
			clickmill(t, runArgs(logs, output, flags...)...)
		}
	}
	rebuild := func(format string) { clickmill(t, "run", "--output", warehouse, "--rebuild", "--format", format) }
	endStage := func() {
		want := tablesOf(t, text)
		checkDone(t, warehouse, want)
		check(want)
	}

	write(t, logs+"/odd.jsonl", quotedEvents)
	loadBoth("1.log", accessLine(1, "/a", "30/Jun/2026:23:50:00")+accessLine(2, "/b", "01/Jul/2026:10:00:00"),
		"--timezone", "UTC", "--input", example(t, "app"))
	rebuild("iceberg")
	loadBoth("2.log", accessLine(2, "/c", "01/Jul/2026:11:00:00"))
	endStage() // after an appended hour

	loadBoth("late.log", accessLine(1, "/d", "30/Jun/2026:23:55:00")+accessLine(3, "/a", "21/Jun/2026:09:00:00"))
	for _, output := range []string{text, warehouse} {
		clickmill(t, "prune", output, "--before", "20260630")
	}
	endStage()

	rebuild("text")
	checkDone(t, warehouse, tablesOf(t, text))
	rebuild("iceberg")
	endStage()
}

// growTable writes the table "grown", which gains a column between its two days. It returns the rows that a reader should get.
func growTable(t *testing.T, warehouse, location string) [][]any {
	s := storetest.Open(t, warehouse)
	definition := &iceberg.Definition{Schema: &table.Schema{Name: "grown"}, Files: map[model.Day][]publish.File{}}
	p := &iceberg.Publisher{
		Store: s, CheckLease: func(context.Context) error { return nil }, Location: location, WarehouseID: "test",
		Tables: map[string]*iceberg.Definition{"grown": definition}, KeepSnapshots: time.Hour, Now: time.Now,
	}
	row := []table.Value{{Text: []byte("/a")}, {Number: 7}}
	for i, column := range []table.Column{{ID: 1, Name: "page"}, {ID: 2, Name: "depth", Type: table.Int}} {
		definition.Schema.Columns = append(definition.Schema.Columns, column)
		partition := publish.Partition{Table: "grown", Day: model.Day(20_000 + i)}
		var data bytes.Buffer
		w := table.NewWriter(table.Format{Name: "iceberg", Compression: "zstd"}, 2<<20, table.Output{Schema: definition.Schema, To: &data, Day: partition.Day})
		w.Write(row[:i+1])
		_, err := w.Close()
		must(t, err)
		file := publish.File{Staged: store.Staged{Key: partition.IcebergPrefix() + "part-0-a.parquet"}, Rows: 1, Bytes: int64(data.Len())}
		must(t, store.Put(t.Context(), s, file.Key, data.Bytes()))
		definition.Files[partition.Day] = []publish.File{file}
		must(t, p.Tidy(t.Context()))
	}
	return [][]any{{"/a", nil, "20241004"}, {"/a", 7.0, "20241005"}}
}

// deleteDay deletes a day's files from ods_weblog_origin, so that only a reader which skips them can succeed.
func deleteDay(t *testing.T, warehouse, datestr string) {
	s := storetest.Open(t, warehouse)
	keys := storetest.Keys(t, s, "ods_weblog_origin/data/datestr="+datestr)
	if len(keys) == 0 {
		t.Fatalf("%s has no files", datestr)
	}
	must(t, s.Delete(t.Context(), keys...))
}

func checkRows(t *testing.T, want, got [][]any) {
	t.Helper()
	texts := func(rows [][]any) (texts []string) {
		for _, row := range rows {
			texts = append(texts, fmt.Sprintf("%#v", row))
		}
		return slices.Sorted(slices.Values(texts))
	}
	if !slices.Equal(texts(want), texts(got)) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func onEachStore(t *testing.T, test func(t *testing.T, newWarehouse func() string)) {
	t.Run("folder", func(t *testing.T) { test(t, t.TempDir) })
	t.Run("MinIO", func(t *testing.T) {
		minio := startMinIO(t)
		test(t, func() string { return minio.Bucket(t) + "/clicks" })
	})
}
