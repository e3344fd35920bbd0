package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/tabletest"
)

// The files of testdata/samples are made up. They hold the requests of base.log, or events made from them, as many
// producers write them: four page views by two people, a crawler, a 404, a POST and a stylesheet.
// sampleTraffic has the page views and visitors of those that give other figures than 4 and 2.
var sampleTraffic = map[string]string{
	// These have no agent, so the crawler counts.
	"apigw.json": "5|3", "fluentd-s3.log": "5|3", "haproxy-http.log": "5|3", "heroku.log": "5|3",
	// One client's six requests, logged by two nodes.
	"fastly-two-nodes.log": "6|1",
	// Eight page-view events. Segment's have agents, and Snowplow's come from one device.
	"amplitude.json": "8|4", "ga4.json": "8|4", "mixpanel.json": "8|4", "segment.json": "7|3", "snowplow.tsv": "8|1",
}

func sampleText(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata/samples", name))
	must(t, err)
	return string(text)
}

func TestSamplesOfManyProducers(t *testing.T) {
	samples, err := os.ReadDir("testdata/samples")
	must(t, err)
	if len(samples) < 30 {
		t.Fatalf("found only %d samples", len(samples))
	}
	// All that Windows does to a file, at once.
	onWindows := anyFileSaved["UTF-16LE"]
	for _, sample := range samples {
		t.Run(sample.Name(), func(t *testing.T) {
			text := sampleText(t, sample.Name())
			want, isSpecial := sampleTraffic[sample.Name()]
			if !isSpecial {
				want = "4|2"
			}
			o := runOn(t, saved(t, text))
			o.expect(t, "exit: 0")
			o.expect(t, "dw_traffic_daily pv,uv: "+want)
			if lines := strings.Count(text, "\n"); o.summary.Rejected > 0 || o.summary.Read != lines {
				t.Errorf("of %d lines: %+v", lines, o.summary)
			}
			if sample.Name() != "fastly-two-nodes.log" && !strings.HasPrefix(project(o.tables, "ods_click_stream_visit", "intime,entry_page")[0], "2026-06-21 10:00:00|/") {
				t.Errorf("the visits are %q", o.tables["ods_click_stream_visit"])
			}
			if diff := tabletest.Diff(o.tables, runOn(t, saved(t, onWindows(text))).tables); diff != "" {
				t.Errorf("saved on Windows: %s", diff)
			}
		})
	}
}

func TestSamplesSavedBySpreadsheets(t *testing.T) {
	// The ways of saving know nothing of quotes, so the agents lose their commas.
	table := strings.NewReplacer("KHTML, ", "KHTML ", `"`, "", "; ", " ", "T10:", " 10:", "Z,", ",").Replace(sampleText(t, "access.csv"))
	clean := runOn(t, saved(t, table))
	clean.expect(t, "dw_traffic_daily pv,uv: 4|2")
	for name, save := range spreadsheetSaved {
		if diff := tabletest.Diff(clean.tables, runOn(t, saved(t, save(table))).tables); diff != "" {
			t.Errorf("access.csv with %s: %s", name, diff)
		}
	}

	events := sampleText(t, "snowplow.tsv")
	want := runOn(t, saved(t, events)).tables
	quoted := rewriting(`[^\t\n]+`, `"$0"`)(events)
	if diff := tabletest.Diff(want, runOn(t, saved(t, quoted)).tables); diff != "" {
		t.Errorf("snowplow.tsv with quotes: %s", diff)
	}
	asCSV := runOn(t, saved(t, strings.ReplaceAll(events, "\t", ",")))
	asCSV.expect(t, "exit: 2")
	asCSV.expect(t, "says: the file has no header")
}
