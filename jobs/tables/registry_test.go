package tables_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

func TestNamesAndIDsAreUnique(t *testing.T) {
	for _, declared := range tables.All() {
		if len(tables.Named(declared.Name)) != 1 || declared.Memory < 1 {
			t.Errorf("%s is declared twice, or has no memory", declared.Name)
		}
		ids, names := map[int]bool{0: true}, map[string]bool{}
		for _, column := range declared.Schema.Columns {
			if ids[column.ID] || names[column.Name] {
				t.Errorf("%s.%s needs a name and an id of its own", declared.Name, column.Name)
			}
			ids[column.ID], names[column.Name] = true, true
		}
	}
}

func TestChoose(t *testing.T) {
	all := len(tables.All())
	for list, want := range map[string]int{
		"all": all, "classic": 17, "dw_page,dw_referer,dw_page": 2, "all,-ods_weblog_origin": all - 1,
		"-ods_weblog_origin": all - 1, "classic,-dw_page,dw_page": 17,
	} {
		if chosen, err := tables.Choose(strings.Split(list, ",")); err != nil || len(chosen) != want {
			t.Errorf("%s chose %v, %v; want %d tables", list, chosen.Names(), err, want)
		}
	}
	for _, list := range []string{"dw_pages", "all,-dw_pages", "-all", "dw_page,-dw_page", "dw_page,"} {
		if _, err := tables.Choose(strings.Split(list, ",")); !model.IsRefusal(err) {
			t.Errorf("%s: got %v, want a refusal", list, err)
		}
	}
}

// A testWarehouse is a warehouse with the folder of its logs.
type testWarehouse struct {
	t   *testing.T
	env coordinator.Environment
	coordinator.RunOptions
}

func newWarehouse(t *testing.T) *testWarehouse {
	w := &testWarehouse{t: t, env: coordinator.Environment{
		Open: source.Stores(storetest.Options), Log: hclog.NewNullLogger(), Resources: worker.Resources{Workers: 2, Memory: worker.MinMemory},
	}}
	w.Inputs = []string{t.TempDir()}
	w.Output = t.TempDir()
	w.Settings = settings.Default()
	return w
}

func (w *testWarehouse) addLog(name string, lines ...string) {
	w.t.Helper()
	if err := os.WriteFile(filepath.Join(w.Inputs[0], name), []byte(strings.Join(lines, "\n")+"\n"), 0o666); err != nil {
		w.t.Fatal(err)
	}
}

func (w *testWarehouse) run() *coordinator.Summary {
	w.t.Helper()
	summary, err := coordinator.Run(w.t.Context(), w.env, w.RunOptions)
	if err != nil {
		w.t.Fatal(err)
	}
	return summary
}

func (w *testWarehouse) rows() tabletest.Tables {
	return tabletest.Read(w.t, storetest.Open(w.t, w.Output))
}

func (w *testWarehouse) files(table string) []string {
	return storetest.Keys(w.t, storetest.Open(w.t, w.Output), table+"/")
}

const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

var twoDays = []string{
	`192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 5120 "https://example.org/" "` + firefox + `"`,
	`192.0.2.1 - - [05/Mar/2024:10:01:00 +0000] "GET /b HTTP/1.1" 200 5120 "-" "` + firefox + `"`,
	`192.0.2.1 - - [06/Mar/2024:10:00:00 +0000] "GET /b HTTP/1.1" 200 5120 "-" "` + firefox + `"`,
}

func TestAWarehouseGainsAColumnOnTheNextRun(t *testing.T) {
	for _, format := range [][2]string{{"text", "none"}, {"parquet", "snappy"}, {"iceberg", "snappy"}} {
		t.Run(format[0], func(t *testing.T) {
			w := newWarehouse(t)
			w.Settings.Format, w.Settings.Compression = format[0], format[1]
			w.addLog("access.log", twoDays...)
			if w.run().SchemaChanged {
				t.Error("the first run says that the schema changed")
			}
			want, detailFiles := w.rows(), w.files(tables.Detail.Name)

			tables.AddVisitColumn(t)
			for i := range want[tables.Visits.Name] {
				want[tables.Visits.Name][i] += "|9"
			}
			if summary := w.run(); !summary.SchemaChanged || summary.LinesRead != 0 || len(summary.Days) != 2 {
				t.Errorf("the run with the new column: %+v", summary)
			}
			tabletest.CheckDone(t, storetest.Open(t, w.Output), want)
			if !slices.Equal(detailFiles, w.files(tables.Detail.Name)) {
				t.Error("a table that did not change was written again")
			}
			if summary := w.run(); summary.SchemaChanged || len(summary.Days) != 0 {
				t.Errorf("the run after that: %+v", summary)
			}
		})
	}
}

func TestAWarehouseGainsATableOnTheNextRun(t *testing.T) {
	w := newWarehouse(t)
	w.addLog("access.log", twoDays...)
	w.run()
	want := w.rows()
	want["dws_visitor"] = []string{"20240305|192.0.2.1", "20240306|192.0.2.1"}
	tables.AddTable(t)
	w.run()
	tabletest.CheckDone(t, storetest.Open(t, w.Output), want)
}

func TestEachTableIsTheSameWhenChosenAlone(t *testing.T) {
	w := newWarehouse(t)
	w.addLog("access.log", twoDays...)
	w.run()
	all := w.rows()
	w.Rebuild = true
	for name, rows := range all {
		w.Settings.Tables = []string{name}
		w.run()
		tabletest.CheckDone(t, storetest.Open(t, w.Output), tabletest.Tables{name: rows})
	}
	w.Settings.Tables = nil
	w.run()
	tabletest.CheckDone(t, storetest.Open(t, w.Output), all)
}
