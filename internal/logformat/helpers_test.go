package logformat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/internal/model"
)

// Property tests are seeded. To explore, add -rapid.seed 0.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// base is a plain combined line, which cases vary.
const base = `192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 10 "-" "Demo/1.0"`

// baseWith returns base with each old text replaced by the new one after it.
func baseWith(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(base) }

// A result is what became of a line, by field. A NULL field is absent.
type result map[string]string

func formatStamp(s model.Stamp) string {
	t := time.Unix(0, s.Nanos).In(time.FixedZone("", int(s.Offset)))
	return t.Format("2006-01-02T15:04:05.999999999") +
		map[model.Zoning]string{model.WithOffset: t.Format("Z07:00"), model.Epoch: "(epoch)"}[s.Zoning]
}

func resultOf(r *model.Record, extra []string) result {
	got := result{"time": formatStamp(r.Stamp), "kind": []string{"access", "event", "app"}[r.Kind]}
	texts := map[string][]byte{
		"addr": r.Addr, "user": r.User, "method": r.Method, "request": r.Request, "referer": r.Referer,
		"agent": r.Agent, "host": r.Host, "event": r.Event, "session": r.Session, "device": r.Device,
		"properties": r.Attributes.Get(model.Properties), "ignores-case": r.Attributes.Get(model.CaseInsensitivePath),
	}
	for _, role := range roleTable {
		if role.attribute != 0 {
			texts[role.name] = r.Attributes.Get(role.attribute)
		}
	}
	for _, name := range extra {
		texts[name] = r.ExtraValue(name)
	}
	for name, text := range texts {
		if text != nil {
			got[name] = string(text)
		}
	}
	for name, n := range map[string]int64{"status": r.Status, "bytes": r.Bytes} {
		if n != model.Absent {
			got[name] = strings.Replace(fmt.Sprint(n), fmt.Sprint(model.Dash), "-", 1)
		}
	}
	if r.Received.Zoning != 0 {
		got["received"] = formatStamp(r.Received)
	}
	return got
}

// readAll reads a file as a run does, and returns a result for each line that is not skipped.
func readAll(t rapid.TB, o Options, file string) (results []result, info Info) {
	t.Helper()
	p, err := Detect([]byte(file), &o)
	if err != nil {
		t.Fatal(err)
	}
	var r model.Record
	for line := range Records([]byte(file), p.End) {
		var reject *Reject
		switch err := p.Parse(line, &r); {
		case err == nil:
			results = append(results, resultOf(&r, o.Extra))
		case errors.As(err, &reject):
			results = append(results, result{"reject": reject.Reason, "at": fmt.Sprint(reject.At)})
		case model.IsRefusal(err):
			results = append(results, result{"refuse": err.Error()})
		case !errors.Is(err, ErrSkip):
			t.Fatalf("%q: unexpected error %v", line, err)
		}
	}
	return results, p.Info()
}

// check reads file, and compares each line that is not skipped with a want,
// such as "addr=192.0.2.1 ¦ host=NULL". Reasons need only hold the wanted text.
func check(t *testing.T, o Options, file string, wants ...string) {
	t.Helper()
	results, info := readAll(t, o, file)
	if len(results) != len(wants) {
		t.Errorf("%.300q: got %d lines, want %d: %.200q", file, len(results), len(wants), results)
		return
	}
	for i, got := range results {
		got["format"] = info.Name
		for pair := range strings.SplitSeq(wants[i], " ¦ ") {
			name, want, _ := strings.Cut(pair, "=")
			value, ok := got[name]
			if !ok {
				value = "NULL"
			}
			if value != want && (name != "reject" && name != "refuse" || !ok || !strings.Contains(value, want)) {
				t.Errorf("%.300q, line %d: want %.200s, got %.200q", file, i+1, pair, got)
			}
		}
	}
}

// checker returns check under some options.
func checker(t *testing.T, o Options) func(file string, wants ...string) {
	return func(file string, wants ...string) {
		t.Helper()
		check(t, o, file, wants...)
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

func times(n int, want string) []string { return slices.Repeat([]string{want}, n) }

const customFormat = `$time_iso8601|$remote_addr|$cookie_sid|$status|$request|$request_time|$http_user_agent`

// examples are the files under examples/, with the flags that they need.
var examples = []struct {
	name, format string
	options      Options
}{
	{"access/nginx-main.log", "nginx main", Options{}},
	{"access/alb.log", "AWS ALB", Options{}},
	{"access/s3.log", "S3 access log", Options{}},
	{"access/cloudfront.log", "CloudFront", Options{}},
	{"access/iis.log", "W3C (IIS)", Options{}},
	{"access/caddy.jsonl", "Caddy JSON", Options{}},
	{"custom.log", "custom", Options{Format: customFormat, Extra: []string{"cookie:sid"}}},
	{"events/visits.csv", "CSV events", Options{}},
	{"events/shop.csv", "CSV events", Options{}},
	{"events/no-header.tsv", "TSV events", Options{Columns: []string{"user_id", "page", "behavior", "ts"}}},
	{"events/tracker.jsonl", "JSON events", Options{}},
	{"app/app.jsonl", "app log", Options{}},
}

func example(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
