package table

import (
	"fmt"
	"strings"
)

// duckDBMaxLine replaces DuckDB's limit of 2 MB on a line of text, which a row made of a very long log line can pass.
const duckDBMaxLine = 16 << 20

// escapeGlob keeps DuckDB from taking a folder's name for a pattern.
var escapeGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace

// startDuckDBDDL creates the schema, and drops the views of the removed tables.
func (d Database) startDuckDBDDL(sql *strings.Builder) {
	if d.Name != "" {
		fmt.Fprintf(sql, "CREATE SCHEMA IF NOT EXISTS %s;\n\n", sqlIdentifier(d.Name))
	}
	for _, name := range d.Removed {
		fmt.Fprintf(sql, "DROP VIEW IF EXISTS %s;\n\n", d.sqlName(name))
	}
}

// duckDBDDL writes views, which find a table's files anew in every query.
func (d Database) duckDBDDL(sql *strings.Builder) {
	d.startDuckDBDDL(sql)
	for _, t := range d.Tables {
		name := d.sqlName(t.Schema.Name)
		if !t.HasFiles { // DuckDB refuses a pattern that matches nothing
			fmt.Fprintf(sql, "DROP VIEW IF EXISTS %s;\n%s", name, emptyTableNote(t.Schema))
			continue
		}
		// The columns are named, because a folder like env=prod above the warehouse would add one.
		var columns []string
		for _, c := range t.Schema.Columns {
			columns = append(columns, sqlIdentifier(c.Name))
		}
		if !t.Schema.Unpartitioned {
			columns = append(columns, `"datestr"`)
		}
		fmt.Fprintf(sql, "CREATE OR REPLACE VIEW %s AS\nSELECT %s\nFROM %s;\n\n", name, strings.Join(columns, ", "), d.duckDBReader(t.Schema))
	}
}

// duckDBReader returns the call of the table function that reads a table's files.
func (d Database) duckDBReader(s *Schema) string {
	folder := escapeGlob(strings.TrimPrefix(d.locationOf(s), "file://"))
	partitioning := "hive_partitioning = false"
	if !s.Unpartitioned {
		folder += "/datestr=*"
		partitioning = "hive_partitioning = true, hive_types = {'datestr': 'varchar'}"
	}
	files := sqlString(folder + "/part-*" + d.Format.Extension())
	if d.Format.Name == "parquet" {
		return fmt.Sprintf("read_parquet(%s,\n  %s)", files, partitioning)
	}
	var types []string
	for _, c := range s.Columns {
		types = append(types, sqlString(c.Name)+": "+sqlString(sqlType(c.Type)))
	}
	return fmt.Sprintf("read_csv(%s,\n  %s,\n"+
		`  auto_detect = false, header = false, delim = chr(1), quote = '', escape = '', nullstr = '\N', max_line_size = %d,`+
		"\n  columns = {%s})", files, partitioning, duckDBMaxLine, strings.Join(types, ", "))
}
