//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
)

// classicTables are the widely used DDL: these columns, all strings but pagevisits.
var classicTables = map[string]string{
	"ods_weblog_origin": "valid remote_addr remote_user time_local request status body_bytes_sent http_referer http_user_agent",
	"ods_weblog_detail": "valid remote_addr remote_user time_local daystr timestr month day hour request status body_bytes_sent " +
		"http_referer ref_host ref_path ref_query ref_query_id http_user_agent",
	"ods_click_pageviews":    "session remote_addr remote_user time_local request visit_step page_staylong http_referer http_user_agent body_bytes_sent status",
	"ods_click_stream_visit": "session remote_addr intime outtime inpage outpage referal pagevisits",
}

const oddEvents = `{"time":"2026-06-20T10:00:00Z","user":"odd","url":"a\r\nb"}
{"time":"2026-06-20T10:00:01Z","user":"odd","url":"\u0001"}
{"time":"2026-06-20T10:00:02Z","user":"odd","url":"\\N"}
{"time":"2026-06-20T10:00:03Z","user":"odd","url":"/pay","event":"buy","revenue":12345678.05}
`

// selectRows has Spark print each row as tabletest does, from typed values, after its table's name.
func selectRows(database string, schema *table.Schema) string {
	values := []string{fmt.Sprintf("'%s.%s'", database, schema.Name)}
	for _, c := range columnsOf(schema) {
		value := "`" + c.Name + "`"
		switch c.Type {
		case table.Percent:
			value = "CAST(" + value + " AS DECIMAL(9, 2))"
		case table.Double:
			value = "CAST(" + value + " AS DECIMAL(18, 4))"
		case table.Int, table.BigInt:
			value += " + 0"
		}
		values = append(values, "coalesce(CAST("+value+" AS STRING), '<null>')")
	}
	return fmt.Sprintf("SELECT concat_ws('|', %s) FROM %s.%s", strings.Join(values, ", "), database, schema.Name)
}

// columnsOf returns the columns of the rows that tabletest reads.
func columnsOf(schema *table.Schema) []table.Column {
	if schema.Unpartitioned {
		return schema.Columns
	}
	return append([]table.Column{{Name: "datestr"}}, schema.Columns...)
}

func TestSparkReadsEveryRow(t *testing.T) {
	dir := t.TempDir()
	want := tabletest.Tables{}
	inputs := []string{"--timezone", "UTC", "--input", example(t, "app"), "--input", example(t, "events/shop.csv"), "--input", write(t, dir+"/odd.jsonl", oddEvents)}
	logs := rig.Genlog(t, t.TempDir(), "-lines 3000 -days 1")
	expect := func(database string, schema *table.Schema, rows []string) {
		name, columns := schema.Name, columnsOf(schema)
		for _, row := range rows {
			values := strings.Split(row, "|")[:len(columns)]
			for i := range values {
				if values[i] == `\N` {
					values[i] = "<null>"
				} else if columns[i].Type == table.Double {
					values[i] = fmt.Sprintf("%.4f", decode[float64](t, values[i]))
				}
			}
			want[database+"."+name] = append(want[database+"."+name], strings.Join(values, "|"))
		}
		slices.Sort(want[database+"."+name])
		if len(rows) == 0 {
			t.Errorf("%s has no rows to read", name)
		}
	}
	selectAll := func(database string, published tabletest.Tables) (selects []string) {
		for _, schema := range tables.All().Schemas() {
			selects = append(selects, selectRows(database, schema))
			expect(database, schema, published[schema.Name])
		}
		return selects
	}

	sql := "SET spark.sql.hive.convertMetastoreParquet=false;\n" // Hive's own reader; the last database has Spark's
	for _, flags := range [][2]string{{"text", "none"}, {"text", "gzip"}, {"parquet", "snappy"}, {"parquet", "zstd"}} {
		database := flags[1] + "_db"
		warehouse := filepath.Join(dir, "it's "+flags[1])
		clickmill(t, runArgs(logs, warehouse, append(inputs, "--format", flags[0], "--compression", flags[1])...)...)
		sql += clickmill(t, "ddl", warehouse, "--database", database)
		if flags[1] == "zstd" {
			sql += "SET spark.sql.hive.convertMetastoreParquet=true;\n"
		}
		published := tablesOf(t, warehouse)
		selects := selectAll(database, published)
		if flags[1] == "none" {
			sql += clickmill(t, "ddl", warehouse, "--database", database) + "CREATE DATABASE classic;\n" // running it again is safe
			for name, names := range classicTables {
				var columns []table.Column
				for column := range strings.FieldsSeq(names) {
					columns = append(columns, table.Column{Name: column})
				}
				declared := strings.Replace(strings.ReplaceAll(names, " ", " string, ")+" string", "pagevisits string", "pagevisits int", 1)
				sql += fmt.Sprintf("CREATE EXTERNAL TABLE classic.%s (%s) PARTITIONED BY (datestr string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' "+
					"LOCATION \"file://%s/%[1]s\";\nMSCK REPAIR TABLE classic.%[1]s;\n", name, declared, warehouse)
				schema := &table.Schema{Name: name, Columns: columns}
				selects = append(selects, selectRows("classic", schema))
				expect("classic", schema, published[name])
			}
		}
		sql += strings.Join(selects, "\nUNION ALL ") + ";\n"
	}

	// A text warehouse that is rebuilt as Parquet, in the metastore that knows it as text.
	rebuilt := filepath.Join(dir, "rebuilt")
	clickmill(t, runArgs(logs, rebuilt, inputs...)...)
	sql += clickmill(t, "ddl", rebuilt, "--database", "rebuilt_db")
	if summary := clickmill(t, "run", "--output", rebuilt, "--rebuild", "--format", "parquet"); !strings.Contains(summary, "--recreate") {
		t.Errorf("the rebuild does not name ddl --recreate:\n%s", summary)
	}
	sql += clickmill(t, "ddl", rebuilt, "--database", "rebuilt_db", "--recreate")
	sql += strings.Join(selectAll("rebuilt_db", tablesOf(t, rebuilt)), "\nUNION ALL ") + ";\n"

	joins, joined := joinChecks("rebuilt_db.")
	sql += joins
	want["joins"] = slices.Sorted(slices.Values(joined))

	if diff := tabletest.Diff(want, sparkRows(t, sql)); diff != "" {
		t.Error(diff)
	}
}

// sparkRows runs a script, and returns the rows that its selectRows have printed.
func sparkRows(t *testing.T, sql string, flags ...string) tabletest.Tables {
	dir := t.TempDir()
	rig.Debian(t, "java", "default-jre-headless")
	home := filepath.Join(rig.Conda(t, "pyspark"), "pyspark")
	spark := exec.Command(home+"/bin/spark-sql", "--master", "local[2]", "-S", "--conf", "spark.ui.enabled=false", "-f", write(t, dir+"/all.sql", sql))
	spark.Args = slices.Insert(spark.Args, 1, flags...)
	spark.Dir = dir
	spark.Env = append(os.Environ(), "SPARK_HOME="+home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "LC_ALL=C.UTF-8")
	got := tabletest.Tables{}
	for line := range strings.Lines(output(t, spark)) {
		if name, row, isRow := strings.Cut(strings.TrimSuffix(line, "\n"), "|"); isRow {
			got[name] = append(got[name], row)
		}
	}
	for _, rows := range got {
		slices.Sort(rows)
	}
	return got
}
