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
)

// reportSQL computes a report's figures from the published tables. The view
// line has the page views and events of visits, with n for their order.
const reportSQL = `
CREATE VIEW view AS
SELECT *, datestr BETWEEN {from} AND {to} AS in_range, lead(page) OVER (PARTITION BY session ORDER BY visit_step) AS next
FROM '{warehouse}/ods_click_pageviews/*/*.parquet';
CREATE VIEW visit AS FROM '{warehouse}/ods_click_stream_visit/*/*.parquet' WHERE datestr BETWEEN {from} AND {to};
CREATE VIEW line AS {lines};

SELECT 'traffic', count(*), count(DISTINCT uid), (SELECT count(*) FROM visit), (SELECT sum(visit_seconds) FROM visit),
       (SELECT count(*) FROM (SELECT session FROM line SEMI JOIN (FROM visit WHERE pagevisits = 1) USING (session) GROUP BY 1 HAVING count(*) = 1))
FROM view WHERE in_range;
SELECT 'hour', time_local[12:13], count(*), count(DISTINCT uid) FROM view WHERE in_range GROUP BY 2;
SELECT 'flow', page, next, count(DISTINCT uid), count(*) FROM view WHERE in_range AND page_staylong > 0 GROUP BY ALL;
SELECT 'exit', page, count(*), count(DISTINCT uid) FROM view WHERE in_range AND next IS NULL GROUP BY ALL;

CREATE VIEW step1 AS SELECT session, uid, min(n) AS n, arg_min(t, n) AS t, NULL::BIGINT AS wait
FROM line SEMI JOIN visit USING (session) WHERE name = '{step1}' GROUP BY session, uid;
CREATE VIEW step2 AS SELECT session, p.uid, min(l.n) AS n, arg_min(l.t, l.n) AS t, arg_min(l.t - p.t, l.n) AS wait
FROM step1 p JOIN line l USING (session) WHERE l.n > p.n AND name = '{step2}' GROUP BY session, p.uid;
CREATE VIEW step3 AS SELECT session, p.uid, min(l.n) AS n, arg_min(l.t, l.n) AS t, arg_min(l.t - p.t, l.n) AS wait
FROM step2 p JOIN line l USING (session) WHERE l.n > p.n AND name = '{step3}' GROUP BY session, p.uid;
SELECT 'funnel', step, count(DISTINCT uid), count(*), printf('%.1f', coalesce(median(wait), 0))
FROM (SELECT 0 AS step, * FROM step1 UNION ALL SELECT 1, * FROM step2 UNION ALL SELECT 2, * FROM step3) GROUP BY step;`

func TestReportEqualsSQLOverTheTables(t *testing.T) {
	const pageLines = `SELECT session, uid, page AS name, epoch(time_local::TIMESTAMP) AS t, visit_step AS n FROM view`
	// The tables don't order the events of one second. In this log no user has two steps within one.
	const eventLines = `SELECT *, t AS n FROM (SELECT session, uid, 'event:pv' AS name, epoch(time_local::TIMESTAMP) AS t FROM view
		UNION ALL SELECT session, uid, 'event:' || event, epoch(time_local::TIMESTAMP) FROM '{warehouse}/ods_click_events/*/*.parquet')`
	t.Run("access logs", func(t *testing.T) {
		logs := rig.Genlog(t, t.TempDir(), "-lines 300000 -days 6 -shop -pages 300")
		compareWithSQL(t, load(t, logs, "--format", "parquet"), "20260621", "20260624", "/,/cart,/checkout", pageLines)
	})
	t.Run("UserBehavior", func(t *testing.T) {
		warehouse := load(t, rig.RealLogs(t, "userbehavior"), "--format", "parquet", "--columns", "user_id,page,category,behavior,ts", "--timezone", "Asia/Shanghai")
		compareWithSQL(t, warehouse, "20171125", "20171127", "event:pv,event:cart,event:buy", eventLines)
	})
}

func compareWithSQL(t *testing.T, warehouse, from, to, funnel, lines string) {
	f := decode[struct {
		report.Figures
		Flows []report.Flow
	}](t, clickmill(t, "report", warehouse, "--json", "--from", from, "--to", to, "--funnel", funnel, "--min-users", "1", "--top", "1000000"))
	v := f.Traffic.Volume
	got := []string{fmt.Sprintf("traffic|%d|%d|%d|%d|%d", v.PV, v.UV, v.Visits, v.VisitSeconds, v.Bounces)}
	for _, h := range f.Traffic.Hours {
		if h.PV > 0 {
			got = append(got, fmt.Sprintf("hour|%s|%d|%d", h.Hour, h.PV, h.UV))
		}
	}
	for _, flow := range f.Flows {
		got = append(got, fmt.Sprintf("flow|%s|%s|%d|%d", flow.Source, flow.Target, flow.UserCount, flow.FlowCount))
	}
	for _, p := range f.Exits {
		got = append(got, fmt.Sprintf("exit|%s|%d|%d", p.Page, p.Exits, p.ExitUsers))
	}
	for i, step := range f.Funnels[0].Steps {
		if step.MedianSeconds == nil {
			step.MedianSeconds = new(0.0)
		}
		got = append(got, fmt.Sprintf("funnel|%d|%d|%d|%.1f", i, step.Users, step.Visits, *step.MedianSeconds))
	}

	steps := strings.Split(funnel, ",")
	sql := strings.NewReplacer("{warehouse}", warehouse, "{from}", from, "{to}", to, "{step1}", steps[0], "{step2}", steps[1], "{step3}", steps[2]).
		Replace(strings.Replace(reportSQL, "{lines}", lines, 1))
	want := strings.Fields(output(t, exec.Command(rig.DuckDB(t), "-list", "-noheader", "-bail", "-c", sql)))
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(want, got) {
		t.Errorf("%.3000s", cmp.Diff(want, got))
	}
}
