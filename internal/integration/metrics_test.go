//go:build integration

package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

func TestPushgateway(t *testing.T) {
	addr := rig.FreeAddr(t)
	gateway := "http://" + addr
	program := rig.Debian(t, "prometheus-pushgateway", "prometheus-pushgateway")
	rig.Start(t, exec.Command(program, "--web.listen-address", addr, "--persistence.file", "")).AwaitURL(gateway + "/-/ready")
	warehouse := load(t, example(t, "logs"), "--metrics", gateway)
	expect := func(name, value string) {
		t.Helper()
		response, err := http.Get(gateway + "/metrics")
		must(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		must(t, err)
		pattern := fmt.Sprintf(`(?m)^%s\{.*job="clickmill",.*warehouse="%s"\} %s$`, name, regexp.QuoteMeta(warehouse), value)
		if !regexp.MustCompile(pattern).Match(text) {
			t.Errorf("nothing matches %s in\n%s", pattern, text)
		}
	}
	expect("clickmill_run_exit_code", "0")
	expect("clickmill_run_lines", `[1-9]\d+`)

	// This run learns nothing from the warehouse, so the gateway must keep the earlier times.
	must(t, os.RemoveAll(warehouse))
	fails(t, start(t, runArgs(t.TempDir(), warehouse, "--metrics", gateway)...), 2)
	expect("clickmill_run_exit_code", "2")
	expect("clickmill_last_success_timestamp_seconds", `1\.\d+e\+09`)
	expect("clickmill_newest_line_timestamp_seconds", `1\.\d+e\+09`)
}

// alertCases are for `promtool test rules`. The warehouse "good" runs every hour, "stuck" stopped at time zero, and "lossy" leaves a file out.
const alertCases = `
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'clickmill_last_success_timestamp_seconds{warehouse="good"}', values: 0+60x500}
      - {series: 'clickmill_newest_line_timestamp_seconds{warehouse="good"}', values: 0+60x500}
      - {series: 'clickmill_files_left_out{warehouse="good"}', values: 0+0x500}
      - {series: 'clickmill_last_success_timestamp_seconds{warehouse="stuck"}', values: 0+0x500}
      - {series: 'clickmill_newest_line_timestamp_seconds{warehouse="stuck"}', values: 0+0x500}
      - {series: 'clickmill_files_left_out{warehouse="lossy"}', values: 1+0x500}
    promql_expr_test:
      - {eval_time: 1h, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
      - eval_time: 8h20m
        expr: count by (alertname, warehouse) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="ClickmillNotSucceeding", warehouse="stuck"}', value: 1}
          - {labels: '{alertname="ClickmillMissingLines", warehouse="stuck"}', value: 1}
          - {labels: '{alertname="ClickmillMissingLines", warehouse="lossy"}', value: 1}
  - promql_expr_test:
      - eval_time: 1h
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="ClickmillNotSucceeding"}', value: 1}]
`

func TestPrometheusTakesTheFileAndTheAlerts(t *testing.T) {
	promtool := rig.Debian(t, "promtool", "prometheus")
	dir := t.TempDir()
	load(t, example(t, "logs"), "--metrics", dir+"/run.prom")
	file, err := os.Open(dir + "/run.prom")
	must(t, err)
	defer file.Close()
	check := exec.Command(promtool, "check", "metrics")
	check.Stdin = file
	output(t, check)

	page, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "operations.md"))
	must(t, err)
	alerts := regexp.MustCompile("(?s)```yaml\n(groups:.*?)```").FindSubmatch(page)
	if alerts == nil {
		t.Fatal("docs/operations.md has no alerts")
	}
	write(t, dir+"/alerts.yaml", string(alerts[1]))
	output(t, exec.Command(promtool, "test", "rules", write(t, dir+"/cases.yaml", alertCases)))
}
