package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
)

func TestChecks(t *testing.T) {
	from := func(addr string) *model.Record {
		record := get("/a")
		record.Addr = []byte(addr)
		return record
	}
	referred := func(request, referer string) *model.Record {
		record := get(request)
		record.Referer = []byte("https://example.com" + referer)
		return record
	}
	for name, c := range map[string]struct {
		line func(i int) *model.Record
		want string
	}{
		"a proxy":       {func(i int) *model.Record { return from([]string{"10.0.0.7", "10.0.0.7", "10.0.0.7", "192.0.2.1"}[i%4]) }, "% of the page views come from 10.0.0.7"},
		"one reader":    {func(int) *model.Record { return from("192.0.2.1") }, ""},
		"an intranet":   {func(i int) *model.Record { return from(fmt.Sprint("10.0.0.", i%200)) }, ""},
		"a poll":        {func(i int) *model.Record { return referred(fmt.Sprint("/a?lang=en&poll=", i), "/a?lang=en") }, "--page-param poll"},
		"a kept id":     {func(i int) *model.Record { return referred(fmt.Sprint("/?p=", i), "/") }, ""},
		"other pages":   {func(i int) *model.Record { return referred(fmt.Sprint("/a?from=", i), "/b") }, ""},
		"an unsafe key": {func(i int) *model.Record { return referred(fmt.Sprint("/a?';x=", i), "/a") }, ""},
		"only assets":   {func(int) *model.Record { return get("/a.css") }, "none is a page view"},
	} {
		r := newRules(t, nil)
		var all Checks
		var halves [2]Checks
		for i := range 4000 {
			record := c.line(i)
			r.Apply(record)
			halves[i/2000].Add(r, record)
		}
		all.Merge(&halves[0])
		all.Merge(&halves[1])
		findings := all.Findings()
		if c.want == "" && len(findings) > 0 || c.want != "" && (len(findings) != 1 || !strings.Contains(findings[0], c.want)) {
			t.Errorf("%s: got %q, want %q", name, findings, c.want)
		}
	}
}

func TestSiteVotes(t *testing.T) {
	r := newRules(t, nil)
	var votes SiteVotes
	vote := func(request, referer string, times int) {
		for range times {
			record := get(request)
			record.Referer = []byte(referer)
			r.Apply(record)
			votes.Add(r, record)
		}
	}
	expect := func(want string) {
		t.Helper()
		if got := votes.Winner(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	vote("/a.css", "https://www.google.de/", 9)
	vote("/a.css", "http://webcache.googleusercontent.com/search", 9)
	vote("/a.png", "https://forum.example/", 9)
	vote("/a.js", "https://a'b/", 9)
	expect("")
	vote("/a.js?v=1", "https://copy.example/", 1)
	vote("/a.css", "https://www.example.com/", 1)
	expect("")
	vote("/a.css", "https://Shop.example.com/", 20)
	for i := range 10 * maxTopCounts {
		vote("/a.js", fmt.Sprintf("https://spam%d.example/", i), 1)
	}
	expect("example.com")
}
