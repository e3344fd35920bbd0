//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// starJoins are the joins of facts to dimensions that docs/tables.md promises.
var starJoins = []struct{ fact, dimension, key string }{
	{"ods_click_pageviews", "dim_date", "datestr"}, {"ods_click_pageviews", "dim_page", "page"},
	{"ods_click_pageviews", "dim_user", "uid"}, {"ods_click_pageviews", "dim_agent", "http_user_agent"},
	{"ods_click_stream_visit", "dim_date", "datestr"}, {"ods_click_stream_visit", "dim_user", "uid"},
	{"ods_click_events", "dim_date", "datestr"}, {"ods_click_events", "dim_page", "page"}, {"ods_click_events", "dim_user", "uid"},
	{"ods_weblog_detail", "dim_date", "datestr"}, {"ods_weblog_detail", "dim_agent", "http_user_agent"},
	{"dw_referer", "dim_referer", "ref_host"},
}

// joinChecks returns a query with a row for each join, and the rows that it must give:
// no fact that has a key lacks its dimension's row, and the join has as many rows as the fact.
func joinChecks(prefix string) (query string, want []string) {
	var selects []string
	for _, j := range starJoins {
		name := j.fact + "." + j.dimension
		selects = append(selects, fmt.Sprintf(`SELECT concat_ws('|', 'joins', '%[1]s', count(f.%[4]s) - count(d.%[4]s),
			count(*) - (SELECT count(*) FROM %[2]s), count(d.%[4]s) > 0) FROM %[2]s f LEFT JOIN %[3]s d ON f.%[4]s = d.%[4]s`,
			name, prefix+j.fact, prefix+j.dimension, j.key))
		want = append(want, name+"|0|0|true")
	}
	return strings.Join(selects, "\nUNION ALL ") + ";\n", want
}

// duckDBOver runs SQL with a view of each of a warehouse's tables.
func duckDBOver(t *testing.T, warehouse, sql string) string {
	t.Helper()
	cmd := exec.Command(rig.DuckDB(t), "-bail", "-list", "-noheader")
	cmd.Stdin = strings.NewReader(clickmill(t, "ddl", warehouse, "--dialect", "duckdb") + sql)
	return output(t, cmd)
}

func checkJoins(t *testing.T, warehouse string) {
	t.Helper()
	query, want := joinChecks("")
	got := duckDBOver(t, warehouse, query)
	for _, row := range want {
		if !strings.Contains(got, "joins|"+row+"\n") {
			t.Fatalf("no row %s among the lost and doubled rows of each join:\n%s", row, got)
		}
	}
}

// checkAgainstSQL compares each want_ view of star.sql with the same columns of its table.
func checkAgainstSQL(t *testing.T, warehouse string) {
	t.Helper()
	views, err := os.ReadFile(filepath.Join("testdata", "star.sql"))
	must(t, err)
	sql, want := string(views), ""
	for _, view := range regexp.MustCompile(`CREATE VIEW want_(\w+)`).FindAllStringSubmatch(sql, -1) {
		sql += strings.ReplaceAll(`
			SET VARIABLE wanted = (SELECT list(column_name) FROM (DESCRIBE want_TABLE_NAME));
			CREATE OR REPLACE TABLE want AS FROM want_TABLE_NAME;
			CREATE OR REPLACE TABLE got AS FROM want LIMIT 0;
			INSERT INTO got BY NAME SELECT COLUMNS(getvariable('wanted')) FROM TABLE_NAME;
			SELECT 'TABLE_NAME', count(*) > 0 FROM want;
			SELECT 'missing', * FROM (FROM want EXCEPT ALL FROM got) LIMIT 3;
			SELECT 'extra', * FROM (FROM got EXCEPT ALL FROM want) LIMIT 3;`, "TABLE_NAME", view[1])
		want += view[1] + "|true\n"
	}
	if got := duckDBOver(t, warehouse, sql); got != want {
		t.Errorf("the tables differ from SQL over the facts:\n%s", got)
	}
}

func TestTheStarSchemaEqualsSQLOverTheFacts(t *testing.T) {
	// Made-up traffic follows the example's days. Its weeks are loaded out of order, and the example last.
	files, err := filepath.Glob(rig.Genlog(t, t.TempDir(), "-lines 60000 -days 45 -servers 1 -pages 300") + "/*")
	must(t, err)
	for _, flags := range [][]string{{"--format", "parquet"}, {"--shards", "3"}} {
		warehouse := t.TempDir()
		for _, batch := range [][]string{files[20:40], files[40:], files[:20], {example(t, "logs")}} {
			args := append([]string{"run", "--output", warehouse, "--timezone", "Asia/Shanghai"}, flags...)
			for _, file := range batch {
				args = append(args, "--input", file)
			}
			clickmill(t, args...)
		}
		checkAgainstSQL(t, warehouse)
		checkJoins(t, warehouse)
		clickmill(t, "prune", warehouse, "--before", "2026-06-22")
		checkJoins(t, warehouse)
	}
}
