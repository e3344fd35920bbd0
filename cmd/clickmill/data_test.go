package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/rig"
)

func TestABlogsLogWithDefaultFlags(t *testing.T) {
	o := runOn(t, rig.RealLogs(t, "course/access.log.gz"))
	o.expect(t, "exit: 0")
	o.expect(t, "lines: 14619 0 0")
	// Most posts call themselves back with ?cf_action= to fetch their comments.
	for _, request := range project(o.tables, "ods_click_pageviews", "request") {
		if strings.Contains(request, "cf_action=") || strings.HasPrefix(request, "/wp-") {
			t.Errorf("%s is a page view", request)
		}
	}
	o.expect(t, `says: "site_found": "fens.me"`)
	for _, source := range project(o.tables, "ods_click_stream_visit", "source") {
		if strings.Contains(source, "fens.me") {
			t.Errorf("%s is a source of its own traffic", source)
		}
	}
	pageViews := project(o.tables, "ods_click_stream_visit", "pagevisits")
	visits := len(pageViews)
	bounces := len(slices.DeleteFunc(pageViews, func(n string) bool { return n != "1" }))
	if percent := 100 * bounces / visits; percent < 70 || percent > 75 {
		t.Errorf("%d of %d visits bounce", bounces, visits)
	}
}

func TestAHadoopCoursesOwnResults(t *testing.T) {
	o := runOn(t, rig.RealLogs(t, "course/access.log.gz"), strings.Fields(`--page-methods GET,HEAD --page-statuses 200,301
		--keep-crawlers --keep-duplicates --last-page-stay 60s --include-request
		^/(about|(black-ip-list|cassandra-clustor|finance-rhive-repurchase|hadoop-(family-roadmap|hive-intro|zookeeper-intro|mahout-roadmap))/)$`)...)
	for _, c := range []struct {
		table, file string
		rows        int
	}{{"ods_click_pageviews", "pageviews.tsv", 76}, {"ods_click_stream_visit", "visits.tsv", 57}} {
		text, err := os.ReadFile(rig.RealLogs(t, "course/"+c.file))
		must(t, err)
		lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(string(text)), "\t", "|"), "\n")
		got := project(o.tables, c.table, strings.ReplaceAll(lines[0], "|", ","))
		if diff := cmp.Diff(slices.Sorted(slices.Values(lines[1:])), got); diff != "" || len(got) != c.rows {
			t.Errorf("%s has %d rows: %s", c.table, len(got), diff)
		}
	}
}

func TestUserBehaviorsPublishedFigures(t *testing.T) {
	o := runOn(t, rig.RealLogs(t, "userbehavior"), "--columns", "user_id,page,category,behavior,ts", "--timezone", "Asia/Shanghai")
	for _, row := range []string{"20171126|09|41890|28196", "20171126|10|48022|32160"} {
		if hours := o.tables["dw_traffic_hourly"]; !slices.Contains(hours, row) {
			t.Errorf("want %s in %q", row, hours)
		}
	}
}

func TestRealAppLogs(t *testing.T) {
	for name, want := range map[string]string{"pageLog.txt": "[0 70 21 264 1]", "startlog.txt": "[6 0 0 0 0]", "mixed-2022.jsonl": "[5 36 9 111 2]"} {
		o, rows := runOn(t, rig.RealLogs(t, "app/"+name), "--format", "parquet"), []int{}
		for _, kind := range []string{"start", "page", "action", "display", "error"} {
			rows = append(rows, len(o.tables["dwd_"+kind+"_log"]))
		}
		if fmt.Sprint(rows) != want {
			t.Errorf("%s: got %v, want %s", name, rows, want)
		}
	}
}

func TestEveryRealFormatInOneRun(t *testing.T) {
	o := runOn(t, rig.RealLogs(t, "formats"), "--timezone", "UTC")
	if o.expect(t, "exit: 0"); o.summary.Rejected > 0 || o.summary.Parsed == 0 {
		t.Error(o.stdout)
	}
}
