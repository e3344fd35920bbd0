package table

import (
	"fmt"
	"strings"
)

// An Iceberg table has its own columns and partitions, so an engine only needs to be told where it is.
func (d Database) icebergDDL(sql *strings.Builder) {
	switch d.Dialect {
	case Trino:
		d.trinoIcebergDDL(sql)
	case DuckDB:
		d.duckDBIcebergDDL(sql)
	case Athena:
		sql.WriteString("-- Athena has no statement that registers an existing Iceberg table.\n" +
			"-- Run clickmill with --catalog glue:// and --database NAME, and Athena sees the tables with no DDL.\n\n")
	default:
		d.hiveIcebergDDL(sql)
	}
}

// hiveIcebergDDL writes tables that follow the version hint. With purging off, dropping one leaves its files.
func (d Database) hiveIcebergDDL(sql *strings.Builder) {
	prefix := d.startHiveDDL(sql)
	for _, t := range d.Tables {
		name := prefix + identifier(t.Schema.Name)
		if d.Recreate {
			fmt.Fprintf(sql, "DROP TABLE IF EXISTS %s;\n", name)
		}
		fmt.Fprintf(sql, `CREATE EXTERNAL TABLE IF NOT EXISTS %s
STORED BY 'org.apache.iceberg.mr.hive.HiveIcebergStorageHandler'
LOCATION %s
TBLPROPERTIES ('iceberg.catalog' = 'location_based_table', 'external.table.purge' = 'false');

`, name, literal(d.locationOf(t.Schema)))
	}
}

// trinoIcebergDDL writes statements for the session's catalog, which must be of Trino's
// Iceberg connector. It never writes DROP TABLE, which there deletes a table's files.
func (d Database) trinoIcebergDDL(sql *strings.Builder) {
	sql.WriteString("-- Trino keeps the version that it registers. After each run, use ddl --recreate; with --catalog it needs no DDL.\n")
	schema := d.startTrinoDDL(sql)
	for _, t := range d.Tables {
		name := sqlString(t.Schema.Name)
		if d.Recreate {
			fmt.Fprintf(sql, "CALL system.unregister_table(%s, %s);\n", schema, name)
		}
		fmt.Fprintf(sql, "CALL system.register_table(%s, %s, %s);\n\n", schema, name, sqlString(d.locationOf(t.Schema)))
	}
}

// duckDBIcebergDDL writes views, which read the version hint anew in every query.
func (d Database) duckDBIcebergDDL(sql *strings.Builder) {
	sql.WriteString("INSTALL iceberg;\nLOAD iceberg;\n\n")
	d.startDuckDBDDL(sql)
	for _, t := range d.Tables {
		folder := strings.TrimPrefix(d.locationOf(t.Schema), "file://")
		fmt.Fprintf(sql, "CREATE OR REPLACE VIEW %s AS\nSELECT * FROM iceberg_scan(%s);\n\n", d.sqlName(t.Schema.Name), sqlString(folder))
	}
}
