package visits

import (
	"bytes"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/jobs/rules"
)

func withRevenue(text string) *model.Record {
	return &model.Record{Attributes: model.Attributes{}.Add(model.Revenue, []byte(text))}
}

func TestAmountsAddUpAsDecimals(t *testing.T) {
	for _, c := range []struct {
		revenues []string
		want     float64
		lines    int64
	}{
		{[]string{"0.1", "0.2"}, 0.3, 2},
		{[]string{"19.99", "19.99", "19.99"}, 59.97, 3},
		{[]string{"10", "-0.01"}, 9.99, 2},
		{[]string{"-10", "0.01"}, -9.99, 2},
		{[]string{"-0.5"}, -0.5, 1},
		{[]string{"5.5", "-5.5"}, 0, 2},
		{[]string{"123456789012.34", "0.01"}, 123456789012.35, 2},
		{[]string{"1.5e2", "0.00000123"}, 150.00000123, 2},
		{[]string{"free", "", "NaN", "Inf", "1e300"}, 0, 0},
	} {
		counts := make(model.Counts, AmountCounters*model.CountSize)
		for _, text := range c.revenues {
			RevenueOf(withRevenue(text)).AddTo(counts, 0)
		}
		if got := AmountAt(counts, 0); got.Float() != c.want || got.Lines != c.lines {
			t.Errorf("%q add up to %v from %d lines, want %v from %d", c.revenues, got.Float(), got.Lines, c.want, c.lines)
		}
	}
}

// describe returns the attributes of a visit with these lines, with a dash for NULL.
func describe(t *testing.T, lines ...model.Record) string {
	r, err := rules.New(new(settings.Default()))
	if err != nil {
		t.Fatal(err)
	}
	d := NewDescriber(r, func([]byte) (country, region, city string) { return "DE", "Bavaria", "Munich" })
	var v Visit
	for _, line := range lines {
		if line.PageView {
			v.PageViews++
		} else {
			v.Events++
		}
		d.Line(&v, &line, r.Page(&line))
	}
	texts := [][]byte{d.Site, d.EntryPage, d.ExitPage, d.Channel, d.Source, d.Campaign, d.Browser, d.OS, d.Device, d.Country, d.Region, d.City}
	for i := range texts {
		if texts[i] == nil {
			texts[i] = []byte("-")
		}
	}
	return string(bytes.Join(texts, []byte("|")))
}

func TestAVisitIsDescribedByItsFirstPageView(t *testing.T) {
	firefox := []byte("Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0")
	view := func(request, referer string) model.Record {
		return model.Record{PageView: true, Host: []byte("www.shop.example"), Request: []byte(request), Referer: []byte(referer), Agent: firefox}
	}
	logging := func(r model.Record, values map[model.Attribute]string) model.Record {
		for attribute, value := range values {
			r.Attributes = r.Attributes.Add(attribute, []byte(value))
		}
		return r
	}
	event := model.Record{Kind: model.EventLog, Request: []byte("/cart?gclid=1")}
	const onLinuxInMunich = "|Firefox|Linux|desktop|DE|Bavaria|Munich"
	for name, c := range map[string]struct {
		lines []model.Record
		want  string
	}{
		"an event before it does not count": {
			[]model.Record{event, view("/a", "https://www.google.de/"), view("/b?utm_source=x", "")},
			"shop.example|/a|/b|Organic Search|google|-" + onLinuxInMunich,
		},
		"with none, by its first event": {[]model.Record{event}, "-|-|-|Paid Search|google|-|-|-|-|DE|Bavaria|Munich"},
		"its own site is no source": {
			[]model.Record{view("/a", "https://blog.shop.example/")}, "shop.example|/a|/a|Direct|(direct)|-" + onLinuxInMunich,
		},
		"a decoded tag can't break a row": {
			[]model.Record{view("/a?utm_source=a&utm_medium=email&utm_campaign=x%01y%0Az", "")}, "shop.example|/a|/a|Email|a|x y z" + onLinuxInMunich,
		},
		"what a tracker logs wins": {
			[]model.Record{logging(view("/a?utm_source=x", ""), map[model.Attribute]string{
				model.Source: "bing", model.Medium: "cpc", model.Browser: "Mobile Safari", model.DeviceType: "Mobile", model.Country: "France",
			})},
			"shop.example|/a|/a|Paid Search|bing|-|Safari|Linux|phone|FR|-|-",
		},
		"the database adds a city to the logged country": {
			[]model.Record{logging(view("/a", ""), map[model.Attribute]string{model.Country: "de", model.Browser: "(not set)"})},
			"shop.example|/a|/a|Direct|(direct)|-" + onLinuxInMunich,
		},
	} {
		if got := describe(t, c.lines...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
