package table

import (
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
)

// Real Trino and DuckDB run their dialects in internal/integration. This covers Athena, and tables without files.
func TestDialects(t *testing.T) {
	columns := []Column{{Name: "page"}}
	d := Database{Name: "web", Location: "s3://lake/clicks", Format: Format{Name: "parquet"}, FirstDay: 19787, Tables: []Partitioned{
		{Schema: &Schema{Name: "facts", Columns: columns}, Days: []model.Day{19787}, HasFiles: true},
		{Schema: &Schema{Name: "dim", Columns: columns, Unpartitioned: true}},
	}}
	for dialect, c := range map[Dialect]struct{ has, lacks []string }{
		Athena: {
			has:   []string{"LOCATION 's3://lake/clicks/facts/';\nALTER TABLE `web`.`facts` SET TBLPROPERTIES", "'20240305,NOW+3DAYS'", "clicks/dim/"},
			lacks: []string{"ADD IF NOT EXISTS", "ALTER TABLE `web`.`dim`"},
		},
		Trino:  {has: []string{`DROP TABLE IF EXISTS "web"."dim"`, "-- dim has no rows"}, lacks: []string{"clicks/dim", `EXISTS "web"."facts";`}},
		DuckDB: {has: []string{"s3://lake/clicks/facts/datestr=*/part-*.parquet", "-- dim has no rows"}, lacks: []string{"clicks/dim"}},
	} {
		d.Dialect = dialect
		var sql strings.Builder
		if err := DDL(&sql, d); err != nil {
			t.Fatal(err)
		}
		for _, text := range c.has {
			if !strings.Contains(sql.String(), text) {
				t.Errorf("%s lacks %q:\n%s", dialect, text, &sql)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(sql.String(), text) {
				t.Errorf("%s has %q:\n%s", dialect, text, &sql)
			}
		}
	}

	err := DDL(new(strings.Builder), Database{Dialect: Athena, Location: "file:///clicks"})
	if !model.IsRefusal(err) {
		t.Errorf("for Athena, a folder gives %v", err)
	}
}
