package coordinator_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/report/render"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// figures are a report as its JSON has it.
type figures struct {
	report.Figures
	Flows []report.Flow
}

func query() report.Query {
	return report.Query{Steps: report.DefaultSteps, Sample: 100, Top: report.DefaultTop}
}

func reportOf(env coordinator.Environment, warehouse string, q report.Query) (f figures, err error) {
	var text bytes.Buffer
	err = coordinator.Report(context.Background(), env, warehouse, q, func(f *report.Figures) error {
		if err := render.HTML(new(bytes.Buffer), f); err != nil {
			return err
		}
		return f.WriteJSON(&text)
	})
	if err == nil {
		err = json.Unmarshal(text.Bytes(), &f)
	}
	return f, err
}

// load runs a random world into a new warehouse.
func load(t *rapid.T) (w world, files [][]hit, warehouse string) {
	w, logs := drawWorld(t), tempDir(t)
	w.Varied = false // its pages have no site
	files = deal(rand.New(rand.NewPCG(w.Seed, 1)), w.hits(), 2)
	for i, file := range files {
		write(t, logs, fmt.Sprint(i), textOf(file))
	}
	o := options(logs, tempDir(t))
	w.apply(&o.Settings, &o.Reading.Fields)
	run(t, environment(), o)
	return w, files, o.Output
}

func TestAOneDayReportEqualsTheDaysRows(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w, files, warehouse := load(t)
		tables := w.tables(files)
		for _, daily := range tables["dw_traffic_daily"] {
			q, day := query(), daily[:8]
			must(t, q.From.UnmarshalText([]byte(day)))
			q.To, q.MinUsers = q.From, 1
			f, err := reportOf(environment(), warehouse, q)
			must(t, err)
			got := map[string][]string{"dw_traffic_hourly": nil, "dw_page": nil, "dw_page_flow": nil, "dw_referer": nil}
			row := func(table, format string, values ...any) {
				got[table] = append(got[table], day+"|"+fmt.Sprintf(format, values...))
			}
			v := f.Traffic.Volume
			row("dw_traffic_daily", "%d|%d|%d|%d|%d", v.PV, v.UV, v.Visits, v.Bounces, v.VisitSeconds)
			for _, h := range f.Traffic.Hours {
				if h.PV > 0 {
					row("dw_traffic_hourly", "%s|%d|%d", h.Hour, h.PV, h.UV)
				}
			}
			for _, p := range f.Pages {
				row("dw_page", "%s|%d|%d|%d|%d|%d|%d|%.2f|\\N", p.Page, p.PV, p.UV, p.StaySeconds, p.Entries, p.Exits, p.ExitUsers, p.ExitRate)
			}
			for _, flow := range f.Flows {
				row("dw_page_flow", "%s|%s|%d|%d|%.2f|\\N|\\N", flow.Source, flow.Target, flow.UserCount, flow.FlowCount, flow.Pct)
			}
			for _, r := range f.Referrers {
				if r.Host == nil {
					r.Host = new(null)
				}
				row("dw_referer", "%s|%d|%d|%d", *r.Host, r.PV, r.UV, r.Visits)
			}
			for table, rows := range got {
				want := slices.DeleteFunc(slices.Clone(tables[table]), func(row string) bool { return row[:8] != day })
				slices.Sort(rows)
				if !slices.Equal(want, rows) {
					t.Fatalf("%s: %s", table, cmp.Diff(want, rows))
				}
			}
		}
	})
}

var nothingToReport = regexp.MustCompile("no visit from|never occurs|has no day")

func TestEverySankeyNodeAddsUp(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w, files, warehouse := load(t)
		q, tight := query(), environment()
		q.From = model.DayOf(firstDay.Unix()) + model.Day(rapid.IntRange(-1, 2).Draw(t, "from"))
		q.To = q.From + model.Day(rapid.IntRange(0, 4).Draw(t, "days"))
		q.Start, q.Steps = rapid.SampledFrom([]string{"", "/a"}).Draw(t, "start"), rapid.IntRange(2, report.MaxSteps).Draw(t, "steps")
		q.Goal, q.Funnels, q.MinPageViews = "/", [][]string{{"/", "/a", "/"}}, rapid.Int64Range(0, 6).Draw(t, "min page views")
		f, err := reportOf(environment(), warehouse, q)
		if model.IsRefusal(err) && nothingToReport.MatchString(err.Error()) {
			t.Skip(err)
		}
		must(t, err)

		in, out, reach, pages := map[string]int64{}, map[string]int64{}, map[int]int64{}, map[string]bool{}
		for _, link := range f.Sankey.Links {
			in[link.Target] += link.Value
			out[link.Source] += link.Value
		}
		for _, n := range f.Sankey.Nodes {
			drawn := n.Kind == report.PageNode || n.Kind == report.OtherNode
			if n.Step > 1 && in[n.Name] != n.Value || drawn && out[n.Name] != n.Value {
				t.Fatalf("%+v has %d in and %d out", n, in[n.Name], out[n.Name])
			}
			pages[n.Page] = true
			if drawn {
				reach[n.Step] += n.Value
			}
		}
		if delete(pages, ""); len(pages) > 15 {
			t.Fatalf("it names %d pages", len(pages))
		}
		if diff := cmp.Diff(reachOf(w.visits(w.lines(files)), q), reach); diff != "" {
			t.Fatalf("visits by step: %s", diff)
		}

		tight.Resources.Memory = 16 << 10
		spilled, err := reportOf(tight, warehouse, q)
		must(t, err)
		if !cmp.Equal(f, spilled) {
			t.Fatalf("with little memory: %s", cmp.Diff(f, spilled))
		}
	})
}

// reachOf counts how many visits get to each step.
func reachOf(visits []visit, q report.Query) map[int]int64 {
	inRange := func(l line) bool { return q.From.String() <= l.day && l.day <= q.To.String() }
	views, reach := map[string]int64{}, map[int]int64{}
	for _, l := range slices.Concat(visits...).views() {
		if inRange(l) {
			views[l.uid]++
		}
	}
	for _, v := range visits {
		var pages []string
		for _, l := range v.views() {
			if inRange(v[0]) && views[l.uid] >= q.MinPageViews && (q.Start == "" || l.page == q.Start || len(pages) > 0) {
				pages = append(pages, l.page)
			}
		}
		for step := range min(len(slices.Compact(pages)), q.Steps) {
			reach[step+1]++
		}
	}
	return reach
}

// crowd returns the lines of users who each visit some pages, a minute apart.
func crowd(name string, users int, pages ...string) (text string) {
	for user := range users {
		for i, page := range pages {
			line := logLine(page, march5.Add(time.Duration(i)*time.Minute).Format(logTime))
			text += strings.Replace(line, "- - [", fmt.Sprintf("- %s%d [", name, user), 1)
		}
	}
	return text
}

func loadText(t *testing.T, text string) (warehouse string) {
	logs, warehouse := tempDir(t), tempDir(t)
	write(t, logs, "access.log", []byte(text))
	run(t, environment(), options(logs, warehouse))
	return warehouse
}

func TestAGoalKeepsSmallFlowsThatConvert(t *testing.T) {
	warehouse := loadText(t, crowd("big", 100, "/", "/list")+
		crowd("a", 24, "/ad", "/offer", "/pay")+crowd("b", 6, "/ad", "/offer")+ // 30 users, 80%
		crowd("c", 3, "/blog", "/post", "/pay")+crowd("d", 27, "/pay", "/pay/x", "/blog", "/post")+ // 30 users, 10%: before doesn't count
		crowd("e", 20, "/few", "/pay")+ // not over 20 users
		crowd("f", 18, "/edge", "/case", "/pay")+crowd("g", 12, "/edge", "/case")) // not over 60%
	for goal, want := range map[string]string{"": "/>/list 100 ", "/pay": "/>/list 64.94 /ad>/offer 19.48 /offer>/pay 15.58 "} {
		q, got := query(), ""
		q.Goal = goal
		f, err := reportOf(environment(), warehouse, q)
		must(t, err)
		for _, flow := range f.Flows {
			got += fmt.Sprintf("%s>%s %g ", flow.Source, flow.Target, flow.Pct)
		}
		if got != want {
			t.Errorf("with the goal %q: got %s, want %s", goal, got, want)
		}
	}
}

func TestPathsFoldRepeatsAndTellLongVisitsApart(t *testing.T) {
	long := strings.Fields("/1 /2 /3 /4 /5 /6 /7 /8 /9 /10 /11")
	f, err := reportOf(environment(), loadText(t, crowd("a", 3, "/", "/", "/a")+crowd("b", 2, "/", "/a", "/a")+
		crowd("c", 3, append(long, "/x")...)+crowd("d", 2, append(long, "/y")...)), query())
	must(t, err)
	want := []report.Path{
		{Pages: []string{"/", "/a"}, Steps: 2, Visits: 5, Users: 5, Pct: 50},
		{Pages: long[:10], Steps: 12, Visits: 3, Users: 3, Pct: 30},
		{Pages: long[:10], Steps: 12, Visits: 2, Users: 2, Pct: 20},
	}
	if diff := cmp.Diff(want, f.Paths); diff != "" {
		t.Error(diff)
	}
}

func TestASampleIsStableAndAReportOnlyReads(t *testing.T) {
	warehouse, q := loadText(t, crowd("user", 2000, "/", "/a")), query()
	q.Sample = 10
	var recorder storetest.Recorder
	first, err := reportOf(environment(recorder.Wrap), warehouse, q)
	must(t, err)
	again, err := reportOf(environment(), warehouse, q)
	must(t, err)
	if v := first.Traffic.Volume; v.UV < 150 || v.UV > 250 || v.PV != 2*v.UV || v != again.Traffic.Volume || len(first.Notes) == 0 {
		t.Errorf("a tenth of 2000 users: %+v, then %+v, with the notes %q", v, again.Traffic.Volume, first.Notes)
	}
	for _, op := range recorder.Ops("", "") {
		if !slices.Contains([]string{"Load", "Read", "Body"}, op.Name) {
			t.Errorf("it did %v", op)
		}
	}
}
