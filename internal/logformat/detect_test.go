package logformat

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
)

func TestExamples(t *testing.T) {
	for _, e := range examples {
		file := example(t, e.name)
		switch {
		case strings.HasPrefix(e.name, "events/"), strings.HasPrefix(e.name, "app/"):
			n := map[bool]int{true: 6, false: 5}[strings.HasSuffix(e.name, ".csv")]
			check(t, e.options, file, times(n, "reject=NULL ¦ refuse=NULL ¦ format="+e.format)...)
		default: // the same five requests
			check(t, e.options, file, "format="+e.format+" ¦ addr=203.0.113.5 ¦ method=GET ¦ request=/ ¦ status=200",
				"request=/static/shop.css", "request=/search?q=mug", "addr=198.51.100.7", "request=/cart")
		}
	}
}

// A run may meet a file at any length, and later runs don't read its early lines again.
func TestAGrowingFileKeepsItsEarlyLines(t *testing.T) {
	for _, e := range examples {
		file := example(t, e.name)
		whole, _ := readAll(t, e.options, file)
		for size := range len(file) {
			if size%7 != 0 && file[size] != '\n' && file[size-1] != '\n' {
				continue // lengths inside a line are much alike
			}
			got, _ := readAll(t, e.options, file[:size])
			if !strings.HasSuffix(file[:size], "\n") && len(got) > 0 {
				got = got[:len(got)-1]
			}
			if !slices.EqualFunc(got, whole[:len(got)], maps.Equal) {
				t.Fatalf("%s, at %d bytes: got %q", e.name, size, got)
			}
		}
	}
}

func TestOddFirstLinesDoNotDecide(t *testing.T) {
	f := checker(t, Options{})
	f(lines(base[40:], base), "reject=lacks", "format=combined")
	f(lines(base, albLine, albLine), "reject=lacks", "format=AWS ALB", "status=200")
	f(lines(`{"ts":1711360800,"event":"start"}`, base, base), "reject=lacks", "format=combined", "status=200")
	f("\x00\x00"+base, "addr=192.0.2.1")
	f(base+"\r"+base+"\r", "status=200", "status=200")
	f(lines(`{"ts":1711360800,"url":"/`+strings.Repeat("a", HeadSize)+`"}`, `{"ts":1711360800,"url":"/b"}`), "kind=event", "request=/b")
	results, _ := readAll(t, Options{}, strings.Repeat("starting\n", HeadSize/4)+albLine)
	if last := results[len(results)-1]; last["status"] != "200" {
		t.Errorf("after a head of noise: got %q", last)
	}
}

func TestUnknownFormatsNameTheFlag(t *testing.T) {
	for file, want := range map[string]string{
		"some words":                                 "--log-format",
		baseWith("Mar", "Mär"):                       "the time",
		`10:00 192.0.2.1 GET /a HTTP/1.1 (a, b)`:     "--log-format",
		"1,1711360800,/a\n2,1711360800,/b":           "--columns",
		"uid;zeit;url\n1;1711360800;/a":              `--field time=NAME (the header has "uid, zeit, url")`,
		"A title, x\nuid,ts,seite\n1,1711360800,/a":  "--field page=NAME",
		`{"zeit":1711360800,"url":"/a"}`:             "--field time=NAME",
		"[\n {\n  \"ts\": 1711360800,\n  \"url\": 1": "not one whole JSON object",
		`[{"ts":1711360800},{"ts":1711360800}]`:      "not one whole JSON object",
	} {
		results, _ := readAll(t, Options{}, file)
		if len(results) == 0 || slices.ContainsFunc(results, func(r result) bool { return !strings.Contains(r["reject"], want) }) {
			t.Errorf("%q: got %q, want rejects with %q", file, results, want)
		}
	}
}

func TestNamedFormats(t *testing.T) {
	for name, file := range map[string]string{
		"combined": base, "Common": base, "vhost_combined": base, "ingress-nginx": base, "alb": albLine, "elb": elbLine, "s3": s3Line,
		"cloudfront": example(t, "access/cloudfront.log"), "caddy": example(t, "access/caddy.jsonl"), "csv": example(t, "events/shop.csv"),
		"json": example(t, "app/app.jsonl"), "json-events": example(t, "events/tracker.jsonl"),
	} {
		got, _ := readAll(t, Options{Format: name}, file)
		if want, _ := readAll(t, Options{}, file); len(got) == 0 || !slices.EqualFunc(got, want, maps.Equal) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	check(t, Options{Format: "alb"}, base, "reject=lacks")
}

func TestInfo(t *testing.T) {
	o := Options{Extra: []string{"cookie:sid", "trace_id"}}
	for name, want := range map[string]Info{
		"access/nginx-main.log": {Splittable: true, Verbatim: true},
		"access/alb.log":        {Splittable: true, Verbatim: true, NoReferer: true, Extra: []string{"trace_id"}},
		"access/cloudfront.log": {Extra: []string{"cookie:sid"}},
		"access/caddy.jsonl":    {Splittable: true, Extra: o.Extra},
		"events/visits.csv":     {NoReferer: true},
	} {
		_, got := readAll(t, o, example(t, name))
		if got.Splittable != want.Splittable || got.Verbatim != want.Verbatim || got.NoReferer != want.NoReferer || !slices.Equal(got.Extra, want.Extra) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	_, got := readAll(t, o, example(t, "events/visits.csv"))
	if want := [][2]string{{"time", "event_time"}, {"user", "uid"}, {"page", "url"}}; !slices.Equal(got.Mapping, want) {
		t.Errorf("got %q, want %q", got.Mapping, want)
	}
}

func TestCheck(t *testing.T) {
	for want, o := range map[string]Options{
		"one of akamai, alb":      {Format: "apache2"},
		"it has no time":          {Format: "$remote_addr $request"},
		"it has no request":       {Format: "%h %t"},
		"nothing stands between":  {Format: "$msec $status$request"},
		"not a directive":         {Format: "%t %r %"},
		"one of the roles":        {Fields: map[string]string{"uid": "x"}},
		"--columns a,b: no colum": {Columns: []string{"a", "b"}},
		"the year, the month":     {TimeFormat: "%H:%M"},
		"not a network":           {TrustedProxies: []string{"proxy.example"}},
	} {
		if err := o.Check(); !model.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want a refusal with %q", o, err, want)
		}
	}
}
