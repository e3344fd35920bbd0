package table

import (
	"fmt"
	"strings"
)

// startTrinoDDL creates the schema, and returns it as the argument of a procedure.
func (d Database) startTrinoDDL(sql *strings.Builder) (schema string) {
	if d.Name == "" {
		return "current_schema"
	}
	fmt.Fprintf(sql, "CREATE SCHEMA IF NOT EXISTS %s;\n\n", sqlIdentifier(d.Name))
	return sqlString(d.Name)
}

// trinoDDL writes statements for the session's catalog, which must be of Trino's Hive connector.
func (d Database) trinoDDL(sql *strings.Builder) {
	schema := d.startTrinoDDL(sql)
	for _, name := range d.Removed {
		fmt.Fprintf(sql, "DROP TABLE IF EXISTS %s;\n\n", d.sqlName(name))
	}
	for _, t := range d.Tables {
		name := d.sqlName(t.Schema.Name)
		if d.Recreate || !t.HasFiles {
			fmt.Fprintf(sql, "DROP TABLE IF EXISTS %s;\n", name)
		}
		if !t.HasFiles { // Trino refuses a table whose folder is missing
			sql.WriteString(emptyTableNote(t.Schema))
			continue
		}
		sql.WriteString(d.createTrinoTable(name, t.Schema))
		if !t.Schema.Unpartitioned {
			fmt.Fprintf(sql, "CALL system.sync_partition_metadata(%s, %s, 'FULL');\n", schema, sqlString(t.Schema.Name))
		}
		sql.WriteByte('\n')
	}
}

func (d Database) createTrinoTable(name string, s *Schema) string {
	var columns []string
	for _, c := range s.Columns {
		columns = append(columns, fmt.Sprintf("  %s %s COMMENT %s", sqlIdentifier(c.Name), sqlType(c.Type), sqlString(c.Comment)))
	}
	format := "TEXTFILE" // whose default separator and NULL are Hive's
	if d.Format.Name == "parquet" {
		format = "PARQUET"
	}
	properties := []string{"external_location = " + sqlString(d.locationOf(s)), "format = " + sqlString(format)}
	if !s.Unpartitioned {
		columns = append(columns, `  "datestr" varchar COMMENT 'The day, as YYYYMMDD'`)
		properties = append(properties, "partitioned_by = ARRAY['datestr']")
	}
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (\n%s\n)\nCOMMENT %s\nWITH (%s);\n",
		name, strings.Join(columns, ",\n"), sqlString("A row for each "+s.Comment), strings.Join(properties, ", "))
}
