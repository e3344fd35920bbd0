//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// A session is a program that answers each line of JSON with one that holds rows.
type session struct {
	t       *testing.T
	ask     *json.Encoder
	answers *json.Decoder
	stderr  string // the path of its messages
}

func startSession(t *testing.T, cmd *exec.Cmd) *session {
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(t, err)
	cmd.Stderr = stderr
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = stderr.Close()
	})
	return &session{t: t, ask: json.NewEncoder(stdin), answers: json.NewDecoder(stdout), stderr: stderr.Name()}
}

func (s *session) try(request any) (rows [][]any, err error) {
	err = s.ask.Encode(request)
	if err == nil {
		err = s.answers.Decode(&rows)
	}
	if err != nil {
		said, _ := os.ReadFile(s.stderr)
		return nil, fmt.Errorf("%v: %w\n%s", request, err, said)
	}
	return rows, nil
}

func (s *session) rows(request any) [][]any {
	s.t.Helper()
	rows, err := s.try(request)
	must(s.t, err)
	return rows
}

// pyIcebergScript scans tables through their version hints. With the region given, pyiceberg asks no other server for it.
const pyIcebergScript = `
import json, os, sys
from pyiceberg.table import StaticTable
s3 = {"s3.region": "us-east-1", "s3.endpoint": os.getenv("AWS_ENDPOINT_URL"),
      "s3.access-key-id": os.getenv("AWS_ACCESS_KEY_ID"), "s3.secret-access-key": os.getenv("AWS_SECRET_ACCESS_KEY")}
for line in sys.stdin:
    request = json.loads(line)
    location = request.pop("table")
    table = StaticTable.from_metadata(location, s3 if location.startswith("s3://") else {})
    rows = table.scan(**request).to_arrow().to_pylist()
    print(json.dumps([list(row.values()) for row in rows]), flush=True)
`

// scan holds a table's location, and the arguments of pyiceberg's scan.
type scan map[string]any

// engineURL is a warehouse's location as its metadata spells it.
func engineURL(warehouse string) string {
	if filepath.IsAbs(warehouse) {
		return "file://" + warehouse
	}
	return warehouse
}

// checkIcebergReader has an engine read a warehouse at each stage of its life. Its read returns a table's rows, or only those of one day.
func checkIcebergReader(t *testing.T, warehouse string, read func(table, datestr string) [][]any) {
	e := engine{query: func(statement string) [][]any { return read(strings.TrimPrefix(statement, "SELECT * FROM web."), "") }}
	liveThrough(t, warehouse, func(want tabletest.Tables) {
		e.compare(t, want)
		checkRows(t, nil, read("dw_error", ""))
	})
	want := growTable(t, warehouse, engineURL(warehouse))
	checkRows(t, want, read("grown", ""))
	deleteDay(t, warehouse, "20260630")
	if rows := read("ods_weblog_origin", "20260701"); len(rows) != 2 {
		t.Errorf("the day has the rows %v", rows)
	}
}

func TestPyIcebergReadsEveryTable(t *testing.T) {
	onEachStore(t, func(t *testing.T, newWarehouse func() string) {
		python := startSession(t, rig.PyIceberg(t, pyIcebergScript))
		warehouse := newWarehouse()
		checkIcebergReader(t, warehouse, func(table, datestr string) [][]any {
			request := scan{"table": engineURL(warehouse) + "/" + table}
			if datestr != "" {
				request["row_filter"] = "datestr = '" + datestr + "'"
			}
			return python.rows(request)
		})
	})
}

const clickHouseScript = `
const db = new (require("chdb").Session)("chdb");
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const rows = db.query(JSON.parse(line) + " SETTINGS output_format_json_quote_64bit_integers = 0", "JSONCompactEachRow");
  console.log("[" + rows.trim().replaceAll("\n", ",") + "]");
});
`

func TestClickHouseReadsEveryIcebergTable(t *testing.T) {
	cmd := exec.Command(rig.Debian(t, "node", "nodejs"), "-e", clickHouseScript)
	cmd.Dir = t.TempDir() // it reads only below its working folder
	cmd.Env = append(os.Environ(), "NODE_PATH="+rig.ClickHouseModules(t))
	clickHouse := startSession(t, cmd)
	warehouse := filepath.Join(cmd.Dir, "clicks")
	checkIcebergReader(t, warehouse, func(table, datestr string) [][]any {
		query := fmt.Sprintf("SELECT * FROM icebergLocal('%s/%s')", warehouse, table)
		if datestr != "" {
			query += " WHERE datestr = '" + datestr + "'"
		}
		return clickHouse.rows(query)
	})
}

func checkTrinoOnIceberg(t *testing.T, e engine) {
	warehouse := filepath.Join(t.TempDir(), "clicks")
	ddl := []string{"ddl", warehouse, "--dialect", "trino", "--database", "web"}
	var recreate []string // from the second stage on
	liveThrough(t, warehouse, func(want tabletest.Tables) {
		e.execute(clickmill(t, append(ddl, recreate...)...))
		recreate = []string{"--recreate"}
		e.compare(t, want)
		checkRows(t, nil, e.query("SELECT * FROM dw_error"))
	})
	clickmill(t, "status", warehouse, "--verify") // Trino has changed nothing

	want := growTable(t, warehouse, engineURL(warehouse))
	e.query("CALL system.register_table('web', 'grown', '" + engineURL(warehouse) + "/grown')")
	checkRows(t, want, e.query("SELECT * FROM grown"))
	deleteDay(t, warehouse, "20260630")
	if rows := e.query("SELECT * FROM ods_weblog_origin WHERE datestr = '20260701'"); len(rows) != 2 {
		t.Errorf("the day has the rows %v", rows)
	}

	e.query("INSERT INTO dim_page (page) VALUES ('/theirs')")
	fails(t, start(t, "run", "--output", warehouse, "--rebuild"), 2, "another writer's commit")
	checkRows(t, [][]any{{"/theirs"}}, e.query("SELECT page FROM dim_page WHERE page = '/theirs'"))
}

// Each run adds a line to each of two days, so the table has as many rows of each as there have been whole runs.
func TestAReaderOnMinIOSeesOnlyWholeRuns(t *testing.T) {
	const runs = 50
	warehouse, logs := startMinIO(t).Bucket(t)+"/clicks", t.TempDir()
	loadRun := func(n int, flags ...string) {
		lines := accessLine(n, "/a", "30/Jun/2026:10:00:00") + accessLine(n, "/b", fmt.Sprintf("01/Jul/2026:10:%02d:00", n))
		write(t, fmt.Sprintf("%s/%d.log", logs, n), lines)
		clickmill(t, runArgs(logs, warehouse, append(flags, "--format", "iceberg", "--tables", "ods_click_pageviews")...)...)
	}
	python := startSession(t, rig.PyIceberg(t, pyIcebergScript))
	days := scan{"table": warehouse + "/ods_click_pageviews", "selected_fields": []string{"datestr"}}
	loadRun(0)
	first := tabletest.OpenIceberg(t, storetest.Open(t, warehouse), "ods_click_pageviews")
	python.rows(days) // it has started

	seen := map[int]bool{}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			rows, err := python.try(days)
			ofJune := len(slices.DeleteFunc(slices.Clone(rows), func(row []any) bool { return row[0] != "20260630" }))
			if err != nil || len(rows) == 0 || len(rows) != 2*ofJune {
				t.Errorf("the reader got %v, %v", rows, err)
				return
			}
			seen[ofJune] = true
			select {
			case <-stop:
				return
			default:
			}
		}
	}()
	stopReader := sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
	defer stopReader()
	for n := 1; n <= runs; n++ {
		loadRun(n)
	}
	stopReader()
	t.Logf("the reader saw %d of the states", len(seen))
	if len(seen) < 5 {
		t.Error("that is too few to show anything")
	}

	days["snapshot_id"] = first.Current
	checkRows(t, [][]any{{"20260630"}, {"20260701"}}, python.rows(days))
	loadRun(runs, "--keep-snapshots", "0s") // it has no new line
	checkDone(t, warehouse, tablesOf(t, load(t, logs, "--tables", "ods_click_pageviews")))
	if _, err := python.try(days); err == nil || !strings.Contains(err.Error(), "Snapshot not found") {
		t.Errorf("reading an expired snapshot: %v", err)
	}
}
