package table

import (
	"strings"
	"testing"
)

func TestIcebergDDLNamesOnlyWhereATableIs(t *testing.T) {
	for dialect, want := range map[Dialect]string{
		Hive:   "LOCATION 's3://lake/it\\'s/pages'\nTBLPROPERTIES ('iceberg.catalog' = 'location_based_table', 'external.table.purge' = 'false');",
		Trino:  "CALL system.unregister_table('web', 'pages');\nCALL system.register_table('web', 'pages', 's3://lake/it''s/pages');",
		DuckDB: `CREATE OR REPLACE VIEW "web"."pages" AS` + "\nSELECT * FROM iceberg_scan('s3://lake/it''s/pages');",
		Athena: "--catalog glue://",
	} {
		var sql strings.Builder
		err := DDL(&sql, Database{
			Dialect: dialect, Name: "web", Location: "s3://lake/it's/", Format: Format{Name: "iceberg"}, Recreate: true,
			Tables: []Partitioned{{Schema: &Schema{Name: "pages"}}}, Removed: []string{"gone"},
		})
		if err != nil || !strings.Contains(sql.String(), want) {
			t.Errorf("%s: got %v and\n%s", dialect, err, &sql)
		}
		if (dialect == Trino || dialect == Athena) && strings.Contains(sql.String(), "DROP") {
			t.Errorf("%s would delete the files:\n%s", dialect, &sql)
		}
	}
}
