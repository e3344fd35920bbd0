// Reference computes the tables in SQL, to check clickmill's rows and to time its peers.
//
//	reference check LOG_GLOB WAREHOUSE...           compare local warehouses with model.sql, row for row
//	reference duckdb LOG_GLOB OUT text|parquet      write the tables as fast as DuckDB can
//	reference duckdb-app LOG_GLOB OUT text|parquet  the same for the five tables of app logs
//	reference clickhouse LOG_GLOB OUT text|parquet  write the tables as fast as ClickHouse can
//
// All assume default settings and logs in UTF-8. DuckDB is the command duckdb,
// or $DUCKDB. ClickHouse is the npm package chdb, found through $NODE_PATH.
package main

import (
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

func run(args []string) error {
	usage := errors.New("usage: reference check LOG_GLOB WAREHOUSE... | reference duckdb|duckdb-app|clickhouse LOG_GLOB OUT text|parquet")
	if len(args) < 3 {
		return usage
	}
	logs, err := filepath.Glob(args[1])
	if err != nil || len(logs) == 0 {
		return fmt.Errorf("no file matches %s", args[1])
	}
	switch {
	case args[0] == "check":
		return check(logs, args[2:])
	case len(args) != 4 || !slices.Contains([]string{"text", "parquet"}, args[3]):
		return usage
	case args[0] == "duckdb":
		return buildWithDuckDB(script("parse_fast.sql")+script("model.sql"), logs, args[2], args[3])
	case args[0] == "duckdb-app":
		return buildWithDuckDB(script("app.sql"), logs, args[2], args[3])
	case args[0] == "clickhouse":
		return buildWithClickHouse(args[1], logs, args[2], args[3])
	}
	return usage
}

func script(name string) string {
	text, err := scripts.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// tablesOf returns the names of the Hive tables that some SQL makes.
func tablesOf(sql string) (names []string) {
	for _, match := range regexp.MustCompile(`CREATE VIEW ((?:ods|dw[ds]?)_\w+)`).FindAllStringSubmatch(sql, -1) {
		names = append(names, match[1])
	}
	return names
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func literals(texts []string, spell func(string) string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(spell(text))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
