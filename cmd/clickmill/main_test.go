package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
)

// crashRole is set in the processes that a test starts in order to crash them.
const crashRole = "CLICKMILL_TEST_CRASH"

func TestMain(m *testing.M) {
	if os.Getenv(crashRole) != "" { // it would leave testscript's copy of the program behind
		os.Exit(m.Run())
	}
	testscript.Main(inMemory{m}, map[string]func(){"clickmill": main})
}

// inMemory runs the tests with their temporary folders in memory, since on a disk they mostly wait for fsync.
// Its Run is called after testscript has installed the program, which is too large to put there.
type inMemory struct{ *testing.M }

func (m inMemory) Run() int {
	_, err := os.Stat("/dev/shm")
	if err == nil && os.Getenv("TMPDIR") == "" {
		_ = os.Setenv("TMPDIR", "/dev/shm")
	}
	return m.M.Run()
}

// The scripts in testdata have these commands besides testscript's own:
//
//	exits CODE ARG...                 runs clickmill, which must exit so
//	rows WAREHOUSE TABLE COLUMNS ROW...  the table must have just these rows
//	same WAREHOUSE WAREHOUSE          their tables must be equal
//	log FILE /PAGE@TIME...            appends lines of an access log
//	append FILE OTHER, gzip FILE, cut FILE BYTES
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	must(t, err)
	s3 := storetest.FakeS3(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("BUCKET", s3.Bucket(t))
			for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("clickmill", args[1:]...)); failed {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("it exited with %d", code)
				}
			},
			"rows": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := project(tablesIn(t, ts, args[0]), args[1], args[2]); !slices.Equal(got, args[3:]) {
					ts.Fatalf("the rows are %q", got)
				}
			},
			"same": func(ts *testscript.TestScript, _ bool, args []string) {
				want := tablesIn(t, ts, args[0])
				if diff := tabletest.Diff(want, tablesIn(t, ts, args[1])); diff != "" || len(want) == 0 {
					ts.Fatalf("of %d tables: %s", len(want), diff)
				}
			},
			"log":    edit(func(_ *testscript.TestScript, text string, args []string) string { return text + at(args...) }),
			"append": edit(func(ts *testscript.TestScript, text string, args []string) string { return text + ts.ReadFile(args[0]) }),
			"gzip":   edit(func(_ *testscript.TestScript, text string, _ []string) string { return gzipped(text) }),
			"cut": edit(func(ts *testscript.TestScript, text string, args []string) string {
				n, err := strconv.Atoi(args[0])
				ts.Check(err)
				return text[:len(text)-n]
			}),
		},
	})
}

func edit(change func(ts *testscript.TestScript, text string, args []string) string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		path := ts.MkAbs(args[0])
		text, _ := os.ReadFile(path) // it may be new
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		ts.Check(os.WriteFile(path, []byte(change(ts, string(text), args[1:])), 0o666))
	}
}

func tablesIn(t *testing.T, ts *testscript.TestScript, warehouse string) tabletest.Tables {
	if !strings.HasPrefix(warehouse, "s3://") {
		warehouse = ts.MkAbs(warehouse)
	}
	return tabletest.Read(t, storetest.Open(t, warehouse))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project returns some columns of a table's rows, in order.
func project(published tabletest.Tables, name, columns string) (rows []string) {
	schema := tables.Named(name)[0].Schema
	var names []string
	if !schema.Unpartitioned {
		names = append(names, "datestr")
	}
	for _, column := range schema.Columns {
		names = append(names, column.Name)
	}
	for _, row := range published[name] {
		values, picked := strings.Split(row, "|"), []string{}
		for column := range strings.SplitSeq(columns, ",") {
			picked = append(picked, values[slices.Index(names, column)])
		}
		rows = append(rows, strings.Join(picked, "|"))
	}
	slices.Sort(rows)
	return rows
}

// browser is the agent of a person.
const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

// plain is a page view of /a at 10:00 on 5 March 2024.
const plain = `192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 5120 "-" "` + browser + "\"\n"

// with returns plain with pairs of old and new text replaced.
func with(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

// at returns plain for each of some pages and times, like /b@10:05, or on the next day /b@00:05+1.
func at(hits ...string) (text string) {
	for _, hit := range hits {
		page, clock, _ := strings.Cut(hit, "@")
		clock, later, _ := strings.Cut(clock, "+")
		days, _ := strconv.Atoi(later)
		text += with("/a ", page+" ", "05/Mar/2024:10:00:00", fmt.Sprintf("%02d/Mar/2024:%.8s", 5+days, clock+":00"))
	}
	return text
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

// An outcome is what a run left.
type outcome struct {
	code    int
	stderr  string
	summary struct {
		Read     int `json:"lines_read"`
		Parsed   int `json:"lines_parsed"`
		Rejected int `json:"lines_rejected"`
		Skipped  int `json:"lines_skipped"`
	}
	stdout string
	tables tabletest.Tables
}

// runOn runs the main job into a new warehouse.
func runOn(t testing.TB, logs string, flags ...string) (o outcome) {
	t.Helper()
	var stdout, stderr strings.Builder
	warehouse := t.TempDir()
	o.code = execute(t.Context(), append([]string{"run", "--json", "--input", logs, "--output", warehouse}, flags...), &stdout, &stderr)
	o.stdout, o.stderr = stdout.String(), stderr.String()
	if o.stdout != "" {
		must(t, json.Unmarshal([]byte(o.stdout), &o.summary))
	}
	if s := o.summary; s.Read != s.Parsed+s.Rejected+s.Skipped {
		t.Errorf("the lines don't add up: %+v", s)
	}
	o.tables = tabletest.Read(t, storetest.Open(t, warehouse))
	return o
}

// saved returns a folder with a file for each text.
func saved(t testing.TB, texts ...string) string {
	dir := t.TempDir()
	for i, text := range texts {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("log%d", i+1)), []byte(text), 0o666))
	}
	return dir
}

// expect checks a line like "TABLE COLUMNS: ROW; ROW", "lines: PARSED REJECTED SKIPPED", "exit: CODE" or "says: TEXT".
func (o outcome) expect(t *testing.T, line string) {
	t.Helper()
	subject, want, _ := strings.Cut(line, ": ")
	var got string
	switch name, columns, _ := strings.Cut(subject, " "); name {
	case "lines":
		got = fmt.Sprint(o.summary.Parsed, o.summary.Rejected, o.summary.Skipped)
	case "exit":
		got = strconv.Itoa(o.code)
	case "says":
		got = o.stdout + o.stderr
		if strings.Contains(got, want) {
			return
		}
	default:
		got = strings.Join(project(o.tables, name, columns), "; ")
	}
	if got != want {
		t.Errorf("%s: got %.2000s, want %s\n%s", subject, got, want, o.stderr)
	}
}
