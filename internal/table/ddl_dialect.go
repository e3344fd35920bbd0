package table

import (
	"fmt"
	"strings"
)

// A Dialect is the engine that DDL is written for.
type Dialect string

// The dialects. The zero value is Hive's, which Spark runs too.
const (
	Hive   Dialect = "hive"
	Trino  Dialect = "trino"
	Athena Dialect = "athena"
	DuckDB Dialect = "duckdb"
)

// Trino and DuckDB share the names, types and quoting of standard SQL.

func sqlIdentifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func sqlString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func sqlType(t Type) string {
	if t == String {
		return "varchar"
	}
	return t.String()
}

// sqlName returns a table's name, with its schema if there is one.
func (d Database) sqlName(table string) string {
	if d.Name == "" {
		return sqlIdentifier(table)
	}
	return sqlIdentifier(d.Name) + "." + sqlIdentifier(table)
}

func emptyTableNote(s *Schema) string {
	return fmt.Sprintf("-- %s has no rows. Run ddl again once it has some.\n\n", s.Name)
}
