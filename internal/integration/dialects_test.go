//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
)

// An engine runs a dialect's DDL, and queries the tables of the database "web".
type engine struct {
	dialect string
	execute func(script string)
	query   func(statement string) [][]any
}

const quotedEvents = `{"time":"2026-06-21T10:00:00Z","user":"\"odd","url":"/\"a\",b\\","revenue":1.5}
{"time":"2026-06-21T10:00:01Z","user":"#é","url":"\\N"}
`

// check loads a warehouse, changes it, and compares the engine's rows with the published ones.
func (e engine) check(t *testing.T, folder string) {
	warehouse := filepath.Join(t.TempDir(), folder)
	ddl := func(flags ...string) {
		e.execute(clickmill(t, append([]string{"ddl", warehouse, "--dialect", e.dialect, "--database", "web"}, flags...)...))
	}
	logs := rig.Genlog(t, t.TempDir(), "-lines 600 -days 3")
	events := write(t, t.TempDir()+"/odd.jsonl", quotedEvents)
	clickmill(t, runArgs(logs, warehouse, "--timezone", "UTC", "--compression", "gzip", "--input", events, "--input", example(t, "app"))...)
	ddl()
	e.compare(t, tablesOf(t, warehouse))

	clickmill(t, "run", "--output", warehouse, "--rebuild", "--format", "parquet", "--compression", "zstd")
	ddl("--recreate")
	lastDay := slices.Max(tablesOf(t, warehouse)["ods_weblog_origin"])[:len("20060102")]
	clickmill(t, "prune", warehouse, "--before", lastDay)
	ddl()
	e.compare(t, tablesOf(t, warehouse))
}

func (e engine) compare(t *testing.T, want tabletest.Tables) {
	t.Helper()
	got := tabletest.Tables{}
	for _, declared := range tables.All() {
		name := declared.Name
		if len(want[name]) == 0 {
			continue
		}
		for _, values := range e.query("SELECT * FROM web." + name) {
			got[name] = append(got[name], formatRow(declared.Schema, values))
		}
		slices.Sort(got[name])
	}
	if diff := tabletest.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("of %d tables: %s", len(want), diff)
	}
}

// formatRow writes a row of JSON values as tabletest does. A value of the wrong type comes out differently.
func formatRow(schema *table.Schema, values []any) string {
	var texts []string
	for i, column := range schema.Columns {
		number, isNumber := values[i].(float64)
		switch {
		case values[i] == nil:
			texts = append(texts, `\N`)
		case isNumber == (column.Type == table.String):
			texts = append(texts, fmt.Sprintf("%T in %s", values[i], column.Name))
		case !isNumber:
			texts = append(texts, fmt.Sprint(values[i]))
		case column.Type == table.Percent:
			texts = append(texts, strconv.FormatFloat(number, 'f', 2, 64))
		default:
			texts = append(texts, strconv.FormatFloat(number, 'f', -1, 64))
		}
	}
	if !schema.Unpartitioned {
		texts = slices.Insert(texts, 0, fmt.Sprintf("%s", values[len(schema.Columns)]))
	}
	return strings.Join(texts, "|")
}

func TestDuckDBRunsItsDialect(t *testing.T) {
	database := filepath.Join(t.TempDir(), "clicks.db")
	duckdb := func(sql string) string {
		cmd := exec.Command(rig.DuckDB(t), "-bail", "-list", "-noheader", database)
		cmd.Stdin = strings.NewReader(sql)
		return output(t, cmd)
	}
	engine{
		dialect: "duckdb",
		execute: func(script string) { duckdb(script) },
		query: func(statement string) (rows [][]any) {
			for line := range strings.Lines(duckdb("SELECT json_array(*COLUMNS(*)) FROM (" + statement + ");")) {
				rows = append(rows, decode[[]any](t, line))
			}
			return rows
		},
	}.check(t, "env=prod/it's [a] folder")
}

func trinoEngine(t *testing.T, trino *rig.Trino) engine {
	return engine{
		dialect: "trino",
		execute: func(script string) {
			for statement := range strings.SplitSeq(strings.TrimSpace(script)+"\n", ";\n") {
				if strings.Contains(statement, "EXISTS") || strings.Contains(statement, "CALL") { // the rest is comments
					trino.Query(t, "web", statement)
				}
			}
		},
		query: func(statement string) [][]any { return trino.Query(t, "web", statement) },
	}
}

func TestTrinoRunsItsDialect(t *testing.T) {
	trino := rig.StartTrino(t)
	t.Run("Hive", func(t *testing.T) { checkTrinoOnHive(t, trinoEngine(t, trino)) })
	t.Run("Iceberg", func(t *testing.T) { checkTrinoOnIceberg(t, trinoEngine(t, trino.In("iceberg"))) })
}

func checkTrinoOnHive(t *testing.T, e engine) {
	e.check(t, "it's a folder")

	// Without --database, the tables go into the session's schema.
	warehouse := load(t, example(t, "logs"), "--tables", "dw_traffic_daily")
	e.execute(clickmill(t, "ddl", warehouse, "--dialect", "trino", "--recreate"))
	e.compare(t, tablesOf(t, warehouse))
}
