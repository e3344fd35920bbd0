//go:build integration

package integration

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/jobs/enrich/geotest"
)

// visitFiguresSQL computes from the fact tables what a report says of the visits that meet {where}.
const visitFiguresSQL = `
CREATE MACRO day_of(datestr) AS strptime(datestr::VARCHAR, '%Y%m%d')::DATE;
CREATE MACRO money(revenue) AS printf('%.2f', coalesce(revenue, 0));
CREATE VIEW every_visit AS FROM '{warehouse}/ods_click_stream_visit/*/*.parquet';
CREATE VIEW event AS FROM '{warehouse}/ods_click_events/*/*.parquet';
CREATE VIEW kept AS
SELECT *, day_of(datestr) AS day, pagevisits = 1 AND events = 0 AS bounced,
       session IN (SELECT session FROM event WHERE event = 'purchase') AS converted
FROM every_visit WHERE {where};
CREATE VIEW visit AS FROM kept WHERE datestr BETWEEN {from} AND {to};
CREATE VIEW earlier AS FROM kept WHERE day < day_of({from}) AND day >= day_of({from}) - (day_of({to}) - day_of({from}) + 1)::INT;
CREATE VIEW active AS
SELECT DISTINCT uid, day, first_day, min(day) OVER (PARTITION BY uid) = first_day AS is_new
FROM visit JOIN (SELECT uid, day_of(min(datestr)) AS first_day FROM every_visit GROUP BY uid) USING (uid);

SELECT 'total', count(*), money(sum(revenue)), count_if(converted), count(DISTINCT uid) FILTER (converted) FROM visit;
SELECT 'previous', count(*), count_if(bounced), sum(visit_seconds), money(sum(revenue)), count_if(converted) FROM earlier;
CREATE MACRO by_dimension(source) AS TABLE
FROM (FROM query_table(source)) UNPIVOT INCLUDE NULLS (value FOR dimension IN (site, channel, source, campaign, browser, os, device, country, entry_page));
SELECT 'group', dimension, coalesce(value, '-'), count(*), count(DISTINCT uid), sum(pagevisits), count_if(bounced), sum(visit_seconds),
       money(sum(revenue)), count_if(converted),
       (SELECT count(*) FROM by_dimension('earlier') e WHERE e.dimension = v.dimension AND e.value IS NOT DISTINCT FROM v.value)
FROM by_dimension('visit') v GROUP BY dimension, value;
SELECT 'event', event, count(*), count(DISTINCT uid), money(sum(revenue))
FROM event SEMI JOIN kept USING (session) WHERE datestr BETWEEN {from} AND {to} GROUP BY event;
SELECT 'visitors', count(DISTINCT uid) FILTER (is_new), count(DISTINCT uid) FILTER (NOT is_new),
       count(DISTINCT uid) FILTER (is_new AND day > first_day) FROM active;
SELECT 'day', strftime(day, '%Y%m%d'), count_if(day = first_day), count_if(day > first_day) FROM active GROUP BY day;
SELECT 'cohort', strftime(first_day, '%Y%m%d'), day - first_day, count(*) FROM active WHERE is_new GROUP BY first_day, day;`

// lineFiguresSQL computes the figures that no choice of visits narrows.
const lineFiguresSQL = `
CREATE MACRO days(name) AS TABLE FROM read_parquet('{warehouse}/' || name || '/*/*.parquet') WHERE datestr BETWEEN {from} AND {to};
SELECT 'error', page, status, sum(requests) FROM days('dw_error') GROUP BY page, status;
SELECT 'bot', bot_name, bot_kind, sum(requests), sum(bytes) FROM days('dw_bot') GROUP BY bot_name, bot_kind;
SELECT 'reason', reason, count(*) FROM days('ods_weblog_detail') WHERE reason IS NOT NULL GROUP BY reason;`

func TestReportBreakdownsEqualSQLOverTheTables(t *testing.T) {
	warehouse := load(t, example(t, "logs"), "--format", "parquet", "--geo-db", geotest.Write(t, geotest.Nested))
	const from, to = "20260616", "20260621"
	for where, flags := range map[string][]string{
		"true": nil,
		"channel IN ('Email', 'Direct') AND country = 'JP'": {"--where", "channel=Email", "--where", "channel=Direct", "--where", "country=jp"},
	} {
		args := append([]string{"report", warehouse, "--json", "--from", from, "--to", to, "--goal", "event:purchase"}, flags...)
		f := decode[report.Figures](t, clickmill(t, args...))
		if f.Traffic.Revenue == 0 || f.Traffic.ReturningUsers == 0 {
			t.Errorf("the example has no revenue, or no returning visitor: %+v", f.Traffic.Volume)
		}
		sql := strings.NewReplacer("{warehouse}", warehouse, "{from}", from, "{to}", to, "{where}", where).Replace(visitFiguresSQL + lineFiguresSQL)
		printed := output(t, exec.Command(rig.DuckDB(t), "-list", "-noheader", "-bail", "-c", sql))
		want := slices.Sorted(strings.SplitSeq(strings.TrimSpace(printed), "\n"))
		if diff := cmp.Diff(want, starRows(&f)); diff != "" {
			t.Errorf("where %s: %.3000s", where, diff)
		}
	}
}

// starRows writes a report's figures as the SQL prints them.
func starRows(f *report.Figures) []string {
	var rows []string
	add := func(format string, values ...any) { rows = append(rows, fmt.Sprintf(format, values...)) }
	add("total|%d|%.2f|%d|%d", f.Traffic.Visits, f.Traffic.Revenue, f.Goal.Conversions, f.Goal.Users)
	p := f.Previous
	add("previous|%d|%d|%d|%.2f|%d", p.Visits, p.Bounces, p.VisitSeconds, p.Revenue, p.Goal.Conversions)
	for dimension, groups := range f.Breakdowns {
		for _, g := range groups {
			if g.Value == nil {
				g.Value = new("-")
			}
			add("group|%s|%s|%d|%d|%d|%d|%d|%.2f|%d|%d",
				dimension, *g.Value, g.Visits, g.Users, g.PV, g.Bounces, g.VisitSeconds, g.Revenue, *g.Conversions, *g.PreviousVisits)
		}
	}
	for _, e := range f.Events {
		add("event|%s|%d|%d|%.2f", e.Event, e.Events, e.Users, e.Revenue)
	}
	add("visitors|%d|%d|%d", f.Traffic.NewUsers, f.Traffic.ReturningUsers, f.Retention.CameBack)
	for _, day := range f.Traffic.Days {
		add("day|%s|%d|%d", day.Day, day.NewUsers, day.ReturningUsers)
	}
	for _, cohort := range f.Retention.Cohorts {
		for later, users := range cohort.Users {
			if users > 0 {
				add("cohort|%s|%d|%d", cohort.Day, later, users)
			}
		}
	}
	for _, e := range f.Errors {
		add("error|%s|%d|%d", e.Page, e.Status, e.Requests)
	}
	for _, b := range f.Bots {
		add("bot|%s|%s|%d|%d", b.Name, b.Kind, b.Requests, b.Bytes)
	}
	for _, count := range f.Lines {
		if count.Reason != report.PageViewReason && count.Reason != report.EventReason {
			add("reason|%s|%d", count.Reason, count.Lines)
		}
	}
	slices.Sort(rows)
	return rows
}
