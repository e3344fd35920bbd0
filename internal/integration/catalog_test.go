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

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/catalog/glue"
	"github.com/clickmill/clickmill/internal/catalog/hive"
	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
)

// catalogedTables are one with partitions and one without.
const catalogedTables = "dw_traffic_daily,dim_page"

// A history is a warehouse that gets the example's logs day by day.
type history struct {
	t               *testing.T
	logs, warehouse string
	database        string
}

func newHistory(t *testing.T, warehouse string) *history {
	return &history{t: t, logs: t.TempDir(), warehouse: warehouse, database: "web"}
}

// add puts a day of June 2026 among the logs.
func (h *history) add(day int) {
	name := fmt.Sprintf("web01-access-202606%02d.log.gz", day)
	must(h.t, os.Symlink(example(h.t, "logs/"+name), filepath.Join(h.logs, name)))
}

func (h *history) run(flags ...string) string {
	h.t.Helper()
	return clickmill(h.t, runArgs(h.logs, h.warehouse, append(flags, "--tables", catalogedTables)...)...)
}

func (h *history) load(day int, flags ...string) {
	h.t.Helper()
	h.add(day)
	h.run(flags...)
}

func (h *history) checkIn(trino *rig.Trino) {
	h.t.Helper()
	e := engine{query: func(statement string) [][]any {
		return trino.Query(h.t, h.database, strings.Replace(statement, "web.", "", 1))
	}}
	e.compare(h.t, tablesOf(h.t, h.warehouse))
}

func TestEnginesSeeEveryChangeThroughAMetastore(t *testing.T) {
	metastore, moto := rig.HiveMetastore(t), rig.Moto(t)
	rig.UseAWSEndpoint(t, moto)
	thrift := "hive.metastore.uri=" + metastore
	glue := strings.Join([]string{
		"hive.metastore.glue.endpoint-url=" + moto, "hive.metastore.glue.region=us-east-1",
		"hive.metastore.glue.aws-access-key=" + rig.AccessKey, "hive.metastore.glue.aws-secret-key=" + rig.SecretKey,
	}, "\n")
	trino := rig.StartTrino(t,
		rig.TrinoCatalog{Name: "thrift", Properties: []string{"connector.name=hive", "hive.security=allow-all", thrift}},
		rig.TrinoCatalog{Name: "thrift_iceberg", Properties: []string{"connector.name=iceberg", thrift}},
		rig.TrinoCatalog{Name: "glue", Properties: []string{
			"connector.name=hive", "hive.security=allow-all", "hive.metastore=glue", glue,
			"hive.metastore.glue.partitions-segments=1", // Moto would return every partition in each segment
			"hive.table-statistics-enabled=false",       // which Moto doesn't have
		}},
		rig.TrinoCatalog{Name: "glue_iceberg", Properties: []string{"connector.name=iceberg", "iceberg.catalog.type=glue", glue}},
	)
	for name, url := range map[string]string{"thrift": metastore, "glue": "glue://"} {
		t.Run(name, func(t *testing.T) { checkMetastore(t, url, trino.In(name), trino.In(name+"_iceberg")) })
	}
	t.Run("lost answers", func(t *testing.T) { checkLostAnswers(t, metastore, trino.In("thrift"), trino.In("thrift_iceberg")) })
	t.Run("Spark", func(t *testing.T) { checkSpark(t, metastore) })
}

func checkMetastore(t *testing.T, url string, hive, iceberg *rig.Trino) {
	h := newHistory(t, filepath.Join(t.TempDir(), "it's clicks"))
	h.load(10)
	h.load(11, "--catalog", url, "--database", "web")
	h.checkIn(hive)

	// Another warehouse may not take the tables.
	other := runArgs(h.logs, t.TempDir(), "--tables", catalogedTables, "--catalog", url, "--database", "web")
	fails(t, start(t, other...), 2, "web.dw_traffic_daily points to", "it's clicks")

	makeOlder(t, url, "web", "dw_traffic_daily")
	h.load(12)
	h.checkIn(hive)

	if summary := h.run("--rebuild", "--format", "parquet"); strings.Contains(summary, "ddl") {
		t.Errorf("the run asks for DDL:\n%s", summary)
	}
	clickmill(t, "prune", h.warehouse, "--before", "2026-06-11")
	h.checkIn(hive)

	h.run("--rebuild", "--format", "iceberg", "--keep-snapshots", "0s")
	h.load(13)
	clickmill(t, "prune", h.warehouse, "--before", "2026-06-12")
	h.checkIn(iceberg)

	h.run("--rebuild", "--format", "text")
	h.checkIn(hive)

	h.run("--rebuild", "--format", "iceberg")
	iceberg.Query(t, "web", "INSERT INTO dw_traffic_daily (pv, datestr) VALUES (-1, '19990101')")
	h.add(14)
	fails(t, start(t, runArgs(h.logs, h.warehouse)...), 2, "another writer's commit")
	if rows := iceberg.Query(t, "web", "SELECT min(pv), max(datestr) FROM dw_traffic_daily"); fmt.Sprint(rows) != "[[-1 20260613]]" {
		t.Errorf("after the other writer's commit, got %v", rows)
	}
}

// makeOlder gives a table and its partitions the record that the DDL of a release with only its first column would have made.
func makeOlder(t *testing.T, address, database, name string) {
	u, err := catalog.ParseURL(address)
	must(t, err)
	target := catalog.Target{URL: u, Database: database}
	var metastore catalog.Metastore = hive.New(target)
	if u.Scheme == catalog.GlueScheme {
		metastore, err = glue.New(t.Context(), target, store.Options{})
		must(t, err)
	}
	defer metastore.Close()
	found, err := metastore.Tables(t.Context(), []string{name})
	must(t, err)
	days, err := metastore.Partitions(t.Context(), name)
	must(t, err)
	older := found[0]
	older.Storage.Columns = older.Storage.Columns[:1]
	older.Parameters = map[string]string{"EXTERNAL": "TRUE"}
	must(t, metastore.UpdateTable(t.Context(), older))
	must(t, metastore.UpdatePartitions(t.Context(), older, days))
}

// checkSpark starts Spark once, for one warehouse that has new days and columns, and one that has also changed its format.
func checkSpark(t *testing.T, metastore string) {
	var selects []string
	want := tabletest.Tables{}
	for _, format := range []string{"text", "parquet"} {
		database := format + "_db"
		h := newHistory(t, t.TempDir())
		h.load(10, "--catalog", metastore, "--database", database)
		makeOlder(t, metastore, database, "dw_traffic_daily")
		h.load(11)
		h.load(12, "--rebuild", "--format", format)
		clickmill(t, "prune", h.warehouse, "--before", "2026-06-11")
		published := tablesOf(t, h.warehouse)
		for _, schema := range tables.All().Schemas() {
			for i, row := range published[schema.Name] {
				if i == 0 {
					selects = append(selects, selectRows(database, schema))
				}
				name := database + "." + schema.Name
				want[name] = append(want[name], strings.ReplaceAll(row, `\N`, "<null>"))
			}
		}
	}
	got := sparkRows(t, strings.Join(selects, "\nUNION ALL ")+";\n", "--conf", "spark.hadoop.hive.metastore.uris="+metastore)
	for _, rows := range want {
		slices.Sort(rows)
	}
	if diff := tabletest.Diff(want, got); diff != "" || len(want) != 4 {
		t.Errorf("of %d tables: %s", len(want), diff)
	}
}

func TestTheChartTakesACatalog(t *testing.T) {
	helm := func(values string) (string, error) {
		program := filepath.Join(rig.Conda(t, "kubernetes-helm"), "bin", "helm")
		said, err := exec.Command(program, "template", "clickmill", chart(t), "--set", "input=s3://a/b,output=s3://a/c,"+values).CombinedOutput()
		return string(said), err
	}
	said, err := helm("catalog.url=https://catalog.example.com,catalog.database=web,catalog.location=s3a://a/c,catalog.existingSecret=polaris")
	must(t, err)
	for _, text := range []string{"catalog: https://catalog.example.com\n", "database: web\n", "location: s3a://a/c\n", "key: CLICKMILL_CATALOG_TOKEN"} {
		if strings.Count(said, text) != 1 { // so the workers don't get the secret
			t.Errorf("%q is not there once:\n%s", text, said)
		}
	}
	for values, says := range map[string]string{"catalog.url=glue://": "catalog.database", "catalog.url=https://me:secret@example.com,catalog.database=web": "url"} {
		if said, err := helm(values); err == nil || !strings.Contains(said, says) {
			t.Errorf("with %s: %v\n%s", values, err, said)
		}
	}
}
