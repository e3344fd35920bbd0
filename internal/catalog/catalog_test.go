package catalog_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/catalog/catalogtest"
	"github.com/clickmill/clickmill/internal/catalog/glue"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
)

// A state is what a warehouse holds at one time: the table "pages", and perhaps the unpartitioned "sites".
type state struct {
	format, location string
	columns          []string
	from, to         int // days
	hasSites         bool
}

var first = state{format: "text", location: "s3://lake/clicks", columns: []string{"url"}, from: 0, to: 3, hasSites: true}

func (s state) days() (days []model.Day) {
	for i := s.from; i < s.to; i++ {
		days = append(days, model.DayOf(1_700_000_000)+model.Day(i))
	}
	return days
}

func (s state) sync(t *testing.T) error { return s.syncAs(t, "us") }

func (s state) syncAs(t *testing.T, owner string) error {
	u, _ := catalog.ParseURL("glue://")
	target := catalog.Target{URL: u, Database: "web", Location: s.location, Owner: owner, Tables: []string{"pages", "sites"}}
	metastore, err := glue.New(t.Context(), target, store.Options{})
	if err != nil {
		return err
	}
	var columns []table.Column
	for _, name := range s.columns {
		columns = append(columns, table.Column{Name: name})
	}
	tables := []table.Partitioned{{Schema: &table.Schema{Name: "pages", Columns: columns}, Days: s.days()}}
	removed := []string{"sites"}
	if s.hasSites {
		tables = append(tables, table.Partitioned{Schema: &table.Schema{Name: "sites", Columns: columns, Unpartitioned: true}})
		removed = nil
	}
	return catalog.InMetastore(metastore, target).Sync(t.Context(), table.Format{Name: s.format}, tables, removed)
}

// check syncs, and compares the catalog with the state.
func (s state) check(t *testing.T, g *catalogtest.Glue) {
	t.Helper()
	if err := s.sync(t); err != nil {
		t.Fatal(err)
	}
	checkStorage := func(got catalogtest.Storage, folder string) {
		t.Helper()
		hasColumns := slices.EqualFunc(got.Columns, s.columns, func(c catalog.Column, name string) bool { return c.Name == name })
		isParquet := strings.Contains(got.SerdeInfo.SerializationLibrary, "Parquet")
		if got.Location != s.location+"/"+folder || !hasColumns || isParquet != (s.format == "parquet") {
			t.Fatalf("%s is %+v, and should be %+v", folder, got, s)
		}
	}
	pages := g.Tables["pages"]
	checkStorage(pages.StorageDescriptor, "pages")
	if got, want := fmt.Sprint(pages.Days()), fmt.Sprint(s.days()); got != want {
		t.Fatalf("got the days %s, want %s", got, want)
	}
	for day, storage := range pages.Partitions {
		checkStorage(storage, "pages/datestr="+day)
	}
	if sites := g.Tables["sites"]; s.hasSites {
		checkStorage(sites.StorageDescriptor, "sites")
	} else if sites != nil {
		t.Fatal("a removed table is still there")
	}
}

func TestAFailureAtAnyCallIsCaughtUp(t *testing.T) {
	g := catalogtest.StartGlue(t)
	changes := map[string]func(*state){
		"days":     func(s *state) { s.from, s.to = 1, 5 },
		"column":   func(s *state) { s.columns = []string{"url", "title"} },
		"order":    func(s *state) { s.columns = []string{"title", "url"} },
		"format":   func(s *state) { s.format, s.hasSites = "parquet", false },
		"location": func(s *state) { s.location = "s3a://mirror/clicks" },
		"creation": nil,
	}
	for name, change := range changes {
		// failAt reports whether there is such a call. The run that follows may find the warehouse changed back.
		failAt := func(call int, takesEffect, goesBack bool) (failed bool) {
			g.Tables = nil
			next := first
			if change != nil {
				first.check(t, g)
				change(&next)
			}
			g.Calls = nil
			g.Intercept = func(_ string, do func() string) string {
				failed = failed || len(g.Calls) == call
				if len(g.Calls) != call {
					return do()
				}
				if takesEffect {
					do()
				}
				return "AccessDeniedException"
			}
			if err := next.sync(t); failed != (err != nil) || model.IsRefusal(err) {
				t.Fatalf("%s, failing at call %d of %v: %v", name, call, g.Calls, err)
			}
			g.Intercept = nil
			if goesBack {
				next = first
			}
			next.check(t, g)
			return failed
		}
		for call := 1; failAt(call, false, false); call++ {
			failAt(call, true, false)
			failAt(call, true, true)
		}
	}
}

func TestManyDaysKeepToGluesLimits(t *testing.T) {
	g := catalogtest.StartGlue(t)
	s := first
	s.to = 1100
	s.check(t, g)
	s.from, s.format = 60, "parquet"
	s.check(t, g)

	g.Calls = nil
	s.check(t, g)
	if want := []string{"GetTables", "GetTables"}; !slices.Equal(g.Calls, want) { // the mock's first page is empty
		t.Errorf("an idle run called %v, want %v", g.Calls, want)
	}
}

func TestAPartOfABatchFails(t *testing.T) {
	g := catalogtest.StartGlue(t)
	day := first.days()[1].String()
	failOnce := func(code string) {
		g.Tables = nil
		g.PartitionError = func(value string) string {
			if value != day {
				return ""
			}
			g.PartitionError = nil
			return code
		}
	}
	failOnce("InternalServiceException")
	first.check(t, g)

	failOnce("ResourceNumberLimitExceededException")
	if err := first.sync(t); err == nil || !strings.Contains(err.Error(), day+": ResourceNumberLimitExceededException") {
		t.Errorf("got %v", err)
	}
	first.check(t, g)
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	g := catalogtest.StartGlue(t)
	g.Intercept = func(string, func() string) string {
		g.Intercept = nil
		return "ThrottlingException"
	}
	first.check(t, g)
}

func TestATableThatPointsElsewhereIsLeftAlone(t *testing.T) {
	g := catalogtest.StartGlue(t)
	first.check(t, g)
	refused := func(s state, owner string) {
		t.Helper()
		before := *g.Tables["pages"]
		before.Partitions = maps.Clone(before.Partitions)
		if err := s.syncAs(t, owner); !model.IsRefusal(err) || !strings.Contains(err.Error(), before.StorageDescriptor.Location) {
			t.Errorf("got %v", err)
		}
		if got, want := fmt.Sprint(*g.Tables["pages"]), fmt.Sprint(before); got != want || g.Tables["sites"] == nil {
			t.Errorf("got %s, want %s, and the other table to stay", got, want)
		}
	}
	refused(state{format: "text", location: "s3://lake/copy", columns: first.columns, to: 9}, "a copy")

	g.Tables["pages"].StorageDescriptor.Location = "s3://lake/moved-by-hand"
	next := first
	next.columns = []string{"url", "title"}
	refused(next, "us")
	if len(g.Tables["sites"].StorageDescriptor.Columns) != 2 {
		t.Error("one refused table has stopped the others")
	}
}

func TestATableFromDDLIsTakenOver(t *testing.T) {
	g := catalogtest.StartGlue(t)
	first.check(t, g)
	pages := g.Tables["pages"]
	pages.StorageDescriptor.Location = "s3a://lake/clicks/pages/"
	pages.Parameters = map[string]string{"team": "growth", "spark.sql.sources.schema": "{}"}
	next := first
	next.columns = []string{"url", "title"}
	next.check(t, g)
	if got := g.Tables["pages"].Parameters; got["team"] != "growth" || got["spark.sql.sources.schema"] != "" {
		t.Errorf("got the parameters %v", got)
	}
}

func TestGlueNeedsARegion(t *testing.T) {
	g := catalogtest.StartGlue(t)
	t.Setenv("AWS_REGION", "")
	if err := first.sync(t); !model.IsRefusal(err) || len(g.Calls) > 0 {
		t.Errorf("got %v after the calls %v", err, g.Calls)
	}
}

func TestSameLocation(t *testing.T) {
	for _, c := range []struct {
		found, wanted string
		same          bool
	}{
		{"file:/data/it's 100%/t", "file:///data/it's 100%/t", true},
		{"s3a://lake/t/", "s3://lake/t", true},
		{"hdfs://node:8020/t", "hdfs:///t", true},
		{"hdfs://node:8020/t", "hdfs://other:8020/t", false},
		{"hdfs://node:8020/t", "file:///t", false},
		{"s3://lake/t2", "s3://lake/t", false},
		{"", "s3://lake/t", false},
	} {
		if catalog.SameLocation(c.found, c.wanted) != c.same {
			t.Errorf("%+v", c)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for text, isValid := range map[string]bool{
		"thrift://metastore:9083": true, "glue://": true, "glue://123456789012?region=eu-west-1": true,
		"https://catalog.example.com/api?warehouse=s3://lake&sigv4=glue": true,
		"thrift://metastore": false, "thrift://a:1,b:2": false, "glue://web": false, "glue://?region=a.example.com/": false, "glue": false,
		"metastore:9083": false, "https://": false, "https://me:hunter2@example.com": false, "https://example.com?token=hunter2": false,
	} {
		if _, err := catalog.ParseURL(text); (err == nil) != isValid || strings.Contains(fmt.Sprint(err), "hunter2") {
			f.Errorf("%s: %v", text, err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := catalog.ParseURL(text)
		if err != nil && !model.IsRefusal(err) || err == nil && u.User != nil {
			t.Errorf("got %v, %v", u, err)
		}
	})
}
