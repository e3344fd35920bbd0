// Package metrics reports a run to Prometheus, in a text file or through a Pushgateway.
package metrics

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"

	"github.com/clickmill/clickmill/internal/atomicfile"
	"github.com/clickmill/clickmill/internal/model"
)

// A Run is what is reported of one run. A zero time is not known, and keeps its earlier value.
type Run struct {
	Warehouse string
	Ended     time.Time
	Duration  time.Duration
	ExitCode  int

	LinesParsed, LinesRejected, LinesSkipped int64
	FilesRead, FilesLeftOut                  int

	LastSuccess time.Time
	NewestLine  time.Time
}

const (
	lastSuccessName = "clickmill_last_success_timestamp_seconds"
	newestLineName  = "clickmill_newest_line_timestamp_seconds"
)

// A Sink is where metrics go.
type Sink interface {
	Send(ctx context.Context, run Run) error
}

// NewSink returns the sink for a file's path or a Pushgateway's URL.
func NewSink(target string) (Sink, error) {
	if !strings.Contains(target, "://") {
		return textFile(target), nil
	}
	u, err := url.Parse(target)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The message does not repeat the URL, which may hold a password.
		return nil, model.Refusef("--metrics takes a local file, or a Pushgateway's http:// or https:// address")
	}
	return pushgateway{*u}, nil
}

// A textFile is the path of a file for node_exporter's textfile collector.
type textFile string

func (f textFile) Send(_ context.Context, run Run) error {
	// A run that can't reach its warehouse must not erase the times that the alerts go by.
	if run.LastSuccess.IsZero() {
		run.LastSuccess = f.earlierTime(lastSuccessName)
	}
	if run.NewestLine.IsZero() {
		run.NewestLine = f.earlierTime(newestLineName)
	}
	return atomicfile.Write(string(f), run.text())
}

// earlierTime returns a timestamp that the file holds now, or the zero time.
func (f textFile) earlierTime(name string) time.Time {
	info, err := os.Stat(string(f))
	if err != nil || !info.Mode().IsRegular() { // reading /dev/stdout would block
		return time.Time{}
	}
	text, _ := os.ReadFile(string(f))
	parser := expfmt.NewTextParser(prometheus.LegacyValidation)
	families, _ := parser.TextToMetricFamilies(bytes.NewReader(text))
	samples := families[name].GetMetric()
	if len(samples) == 0 {
		return time.Time{}
	}
	return time.Unix(int64(samples[0].GetGauge().GetValue()), 0)
}

// text returns the metrics in Prometheus's text format.
func (r Run) text() []byte {
	var text bytes.Buffer
	gauge := func(name, help string, samples ...*dto.Metric) {
		family := &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum(), Metric: samples}
		_, _ = expfmt.MetricFamilyToText(&text, family) // a named gauge with samples always encodes
	}
	timestamp := func(name, help string, t time.Time) {
		if !t.IsZero() {
			gauge(name, help, r.sample(float64(t.Unix())))
		}
	}
	gauge("clickmill_run_duration_seconds", "How long the last run took.", r.sample(r.Duration.Seconds()))
	gauge("clickmill_run_exit_code", "The exit code of the last run.", r.sample(float64(r.ExitCode)))
	gauge("clickmill_run_lines", "The lines that the last run loaded, by outcome.",
		r.sample(float64(r.LinesParsed), label("outcome", "parsed")),
		r.sample(float64(r.LinesRejected), label("outcome", "rejected")),
		r.sample(float64(r.LinesSkipped), label("outcome", "skipped")))
	gauge("clickmill_run_files_read", "The files that the last run loaded.", r.sample(float64(r.FilesRead)))
	gauge("clickmill_files_left_out", "The files that were left out, and are not loaded yet.", r.sample(float64(r.FilesLeftOut)))
	timestamp("clickmill_last_run_timestamp_seconds", "When the last run ended.", r.Ended)
	timestamp(lastSuccessName, "When a run last ended with exit code 0 or 4.", r.LastSuccess)
	timestamp(newestLineName, "The time of the newest line in the warehouse.", r.NewestLine)
	return text.Bytes()
}

func (r Run) sample(value float64, labels ...*dto.LabelPair) *dto.Metric {
	return &dto.Metric{Label: append(labels, label("warehouse", r.Warehouse)), Gauge: &dto.Gauge{Value: &value}}
}

func label(name, value string) *dto.LabelPair {
	return &dto.LabelPair{Name: &name, Value: &value}
}
