// Reference computes the tables in SQL, to check clickmill's rows and to time its peers.
//
//	reference check LOG_GLOB WAREHOUSE...       compare local warehouses with model.sql, row for row
//	reference PEER LOG_GLOB OUT text|parquet    write tables as fast as a peer can
//
// The peers duckdb, clickhouse and spark make the classic tables of combined logs;
// duckdb-app makes the five tables of app logs; and duckdb-segment and
// clickhouse-segment make the visits of Segment's events.
//
// All assume default settings and logs in UTF-8. DuckDB is the command duckdb, or
// $DUCKDB. ClickHouse is the npm package chdb, found through $NODE_PATH. Spark is in $SPARK_HOME.
package main

import (
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed *.sql *.cjs
var scripts embed.FS

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

var errUsage = errors.New("usage: reference check LOG_GLOB WAREHOUSE... | reference PEER LOG_GLOB OUT text|parquet")

func run(args []string) error {
	if len(args) < 3 {
		return errUsage
	}
	command, glob := args[0], args[1]
	logs, err := filepath.Glob(glob)
	if err != nil || len(logs) == 0 {
		return fmt.Errorf("no file matches %s", glob)
	}
	if command == "check" {
		return check(logs, args[2:])
	}
	p, isKnown := peers[command]
	if !isKnown || len(args) != 4 || args[3] != "text" && args[3] != "parquet" {
		return errUsage
	}
	return p.build(job{sql: script(p.scripts...), glob: glob, logs: logs, out: args[2], isText: args[3] == "text"})
}

// script returns the embedded files, joined.
func script(names ...string) string {
	var joined strings.Builder
	for _, name := range names {
		text, err := scripts.ReadFile(name)
		if err != nil {
			panic(err)
		}
		joined.Write(text)
	}
	return joined.String()
}

// tablesOf returns the names of the Hive tables that some SQL defines as views.
func tablesOf(sql string) (names []string) {
	for _, match := range regexp.MustCompile(`CREATE VIEW ((?:ods|dw[ds]?)_\w+)`).FindAllStringSubmatch(sql, -1) {
		names = append(names, match[1])
	}
	return names
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// pathList returns an SQL list of paths, each as convert returns it.
func pathList(paths []string, convert func(string) string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = literal(convert(path))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
