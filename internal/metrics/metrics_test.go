package metrics

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"
)

func send(t *testing.T, target string, run Run) error {
	t.Helper()
	sink, err := NewSink(target)
	if err != nil {
		t.Fatal(err)
	}
	return sink.Send(t.Context(), run)
}

func TestFileKeepsTheTimesThatARunDoesNotKnow(t *testing.T) {
	const warehouse = "/a \"b\"\n\\c"
	path := filepath.Join(t.TempDir(), "clickmill.prom")
	for _, run := range []Run{
		{Warehouse: warehouse, LastSuccess: time.Unix(1709632801, 0), NewestLine: time.Unix(1709632000, 0)},
		{Warehouse: warehouse, ExitCode: 1},
	} {
		if err := send(t, path, run); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(path)
	parser := expfmt.NewTextParser(prometheus.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{"clickmill_run_exit_code": 1, lastSuccessName: 1709632801, newestLineName: 1709632000} {
		samples := families[name].GetMetric()
		if len(samples) != 1 || samples[0].GetGauge().GetValue() != want || samples[0].GetLabel()[0].GetValue() != warehouse {
			t.Errorf("%s is %v, want %v", name, samples, want)
		}
	}
}

func TestPush(t *testing.T) {
	var got string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), `clickmill_run_exit_code{warehouse="/w"} 4`) {
			got = r.Method + " " + r.URL.Path + " " + password
		}
	}))
	defer server.Close()
	for target, want := range map[string]string{
		server.URL:                       "POST /metrics/job/clickmill/warehouse@base64/L3c ",
		server.URL + "/metrics/job/mine": "POST /metrics/job/mine ",
		strings.Replace(server.URL, "//", "//me:word@", 1) + "/gateway/": "POST /gateway/metrics/job/clickmill/warehouse@base64/L3c word",
	} {
		err := send(t, target, Run{Warehouse: "/w", ExitCode: 4})
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v", target, got, err)
		}
	}
}
