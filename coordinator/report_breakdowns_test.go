package coordinator_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/report/render"
	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/jobs/enrich/geotest"
)

const phone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"

// request returns a line of March 2024, from the address 192.0.2.client. At is like "05:10:00", for the 5th at 10:00.
func request(client int, at, target string, status int, referer, agent string) string {
	return fmt.Sprintf("192.0.2.%d - - [%s/Mar/2024:%s:00 +0000] \"GET %s HTTP/1.1\" %d 5000 %q %q\n",
		client, at[:2], at[3:], target, status, referer, agent)
}

// shopWarehouse has two visits on 4 and 5 March, and four on 6 and 7 March.
func shopWarehouse(t *testing.T) string {
	const google, mailing = "https://www.google.com/", "/?utm_source=news&utm_medium=email&utm_campaign=Spring"
	logs, warehouse := tempDir(t), tempDir(t)
	write(t, logs, "access.log", []byte(strings.Join([]string{
		request(1, "04:10:00", "/", 200, google, browser),
		request(2, "05:10:00", "/", 200, "-", phone),
		request(1, "06:10:00", "/", 200, google, browser),
		request(1, "06:10:01", "/pay", 200, "-", browser),
		request(3, "06:11:00", mailing, 200, "-", phone),
		request(3, "06:11:02", "/pay", 200, "-", phone),
		request(3, "07:11:00", "/faq", 200, google, phone),
		request(4, "07:12:00", mailing, 200, "-", browser),
		request(4, "07:12:01", "/guide.pdf", 200, "-", browser),
		request(4, "07:12:02", "/gone", 404, "-", browser),
		request(9, "07:13:00", "/gone", 404, "-", "GPTBot/1.2"),
		request(9, "07:13:01", "/guide.pdf", 200, "-", "GPTBot/1.2"),
	}, "")))
	// The popup comes before its visit's first page view, which still decides the channel.
	write(t, logs, "events.jsonl", []byte(`{"time":"2024-03-07T11:59:00Z","ip":"192.0.2.4","event":"popup","url":"/"}`+"\n"))
	run(t, environment(), options(logs, warehouse))
	return warehouse
}

func lastTwoDays(t *testing.T, where ...string) report.Query {
	q := query()
	must(t, q.From.UnmarshalText([]byte("20240306")))
	q.Where = make([]report.Condition, len(where))
	for i, text := range where {
		must(t, q.Where[i].UnmarshalText([]byte(text)))
	}
	return q
}

func TestAReportComparesAndBreaksDown(t *testing.T) {
	warehouse, q := shopWarehouse(t), lastTwoDays(t)
	q.Goal = "/pay"
	f, err := reportOf(environment(), warehouse, q)
	must(t, err)

	var channels []string
	for _, g := range f.Breakdowns["channel"] {
		channels = append(channels, fmt.Sprint(*g.Value, " ", g.Visits, g.Users, g.PV, g.Bounces, *g.PreviousVisits, *g.ConversionRate))
	}
	for _, c := range []struct{ want, got any }{
		{"20240304 20240305 2 2", fmt.Sprint(f.Previous.From, f.Previous.To, f.Previous.Visits, f.Previous.UV)},
		{[]string{"Email 2 2 3 0 0 50", "Organic Search 2 2 3 1 1 50"}, channels},
		{&report.Goal{Conversions: 2, Users: 2, ConversionRate: 50}, f.Goal},
		{[]report.Event{{Event: "popup", Events: 1, Users: 1}}, f.Events},
		{[]report.ErrorPage{{Page: "/gone", Status: 404, Requests: 2}}, f.Errors},
		{[]report.Download{{Page: "/guide.pdf", Requests: 1}}, f.Downloads},
		{[]report.Bot{{Name: "GPTBot", Kind: "ai", Requests: 2, Bytes: 10000}}, f.Bots},
		{"[{page_view 6} {event 1} {status 2} {download 2}]", fmt.Sprint(f.Lines)},
		{[]report.Path{{Pages: []string{"/", "/pay"}, Steps: 2, Visits: 2, Users: 2, Pct: 50}}, f.MultiPagePaths},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Error(diff)
		}
	}

	q.From--
	f, err = reportOf(environment(), warehouse, q)
	must(t, err)
	if f.Previous != nil {
		t.Errorf("it compares with days that the warehouse has only some of: %+v", f.Previous)
	}
}

func TestWhereKeepsWholeVisits(t *testing.T) {
	warehouse := shopWarehouse(t)
	for where, want := range map[string]string{
		"channel=email":                 "2 visits, 3 views, 1 types of event, 0 before",
		"channel=Email device=phone":    "1 visits, 2 views, 0 types of event, 0 before",
		"source=google source=news":     "4 visits, 6 views, 1 types of event, 1 before",
		"campaign=":                     "2 visits, 3 views, 0 types of event, 2 before",
		"exit_page=/pay entry_page=/":   "2 visits, 4 views, 0 types of event, 0 before",
		"device=fone":                   `has the device "fone". The nearest values that occur: "phone", "desktop"`,
		"channel=Email entry_page=/faq": "there is no visit",
	} {
		f, err := reportOf(environment(), warehouse, lastTwoDays(t, strings.Fields(where)...))
		got := fmt.Sprint(err)
		if !model.IsRefusal(err) {
			must(t, err)
			got = fmt.Sprintf("%d visits, %d views, %d types of event, %d before", f.Traffic.Visits, f.Traffic.PV, len(f.Events), f.Previous.Visits)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", where, got, want)
		}
	}
}

func TestThePageSaysWhatChangedAndNamesFlagsLast(t *testing.T) {
	q := lastTwoDays(t, "device=phone", "device=desktop")
	q.Goal = "/pay"
	q.Funnels = [][]string{{"/", "/pay"}}
	var page bytes.Buffer
	must(t, coordinator.Report(t.Context(), environment(), shopWarehouse(t), q, func(f *report.Figures) error {
		return render.HTML(&page, f)
	}))
	text := regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`).ReplaceAllString(page.String(), " ")
	rest := text
	for _, want := range []string{
		"Visits are up 100% on the 2 days before, led by Email with 2 more.", "Channels", "Sources", "Campaigns", "Top pages",
		"Share of exits", "Devices", "Browsers", "Events", "Goal", "By entry page", "Where visits go", "Top paths", "Funnel",
		"Errors", "Downloads", "AI crawlers", "How this was counted",
	} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("%q is missing, or out of order", want)
		}
		rest = after
	}
	if above := strings.TrimSuffix(text, rest); strings.Contains(above, "--") || !strings.Contains(rest, "--where device=phone") {
		t.Errorf("want flags in the last section only:\n%s", text)
	}
}

func TestAReportOnFormat1SaysWhatItLacks(t *testing.T) {
	f, err := reportOf(environment(), unpack(t, "text"), query())
	must(t, err)
	lines := map[string]int64{}
	for _, count := range f.Lines {
		lines[count.Reason] = count.Lines
	}
	if lines[report.UnknownReason] == 0 || len(lines) != 2 || len(f.Breakdowns["channel"]) == 0 || f.Retention != nil {
		t.Errorf("the lines are %v, the channels %v, and the retention %v", lines, f.Breakdowns["channel"], f.Retention)
	}
	if !strings.Contains(strings.Join(f.Notes, " "), "release 0.1") {
		t.Errorf("the notes are %q", f.Notes)
	}
}

func TestALongRangeHasRetentionByWeek(t *testing.T) {
	var text string
	for client, days := range map[int][]string{1: {"01", "09", "20"}, 2: {"04", "05", "10", "11"}, 3: {"08", "20"}, 4: {"15"}} {
		for _, day := range days {
			text += request(client, day+":10:00", "/", 200, "-", browser)
		}
	}
	q := query()
	must(t, q.From.UnmarshalText([]byte("20240303")))
	f, err := reportOf(environment(), loadText(t, text), q)
	must(t, err)
	// The weeks end with the range: 3 to 6, 7 to 13, and 14 to 20 March. The first client is not new.
	const want = "{7 [{20240303 [1 1 0]} {20240307 [1 1]} {20240314 [1]}] 2} {3 1}"
	if got := fmt.Sprint(*f.Retention, *f.Traffic.Visitors); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAReportWorksWithoutFirstDaysOrItsGeoDatabase(t *testing.T) {
	logs := tempDir(t)
	write(t, logs, "access.log", []byte(request(1, "05:10:00", "/", 200, "-", browser)))
	o := options(logs, tempDir(t))
	o.Settings.Tables = []string{"dw_page"}
	database := geotest.Write(t, geotest.Flat)
	o.GeoDB = &database
	run(t, environment(), o)

	f, err := reportOf(environment(), o.Output, query())
	must(t, err)
	if country := f.Breakdowns["country"][0].Value; country == nil || *country != "DE" || f.Retention != nil || f.Traffic.Visitors != nil {
		t.Errorf("got %+v", f.Figures)
	}
	must(t, os.Remove(database))
	f, err = reportOf(environment(), o.Output, query())
	must(t, err)
	if f.Breakdowns["country"][0].Value != nil || !strings.Contains(strings.Join(f.Notes, " "), database) {
		t.Errorf("without the database: %+v, with the notes %q", f.Breakdowns["country"], f.Notes)
	}
}

func TestAReportKeepsSitesApartAndFindsSlowPages(t *testing.T) {
	var text string
	for i := range 6 {
		host := []string{"www.a.example", "b.example"}[i%2]
		text += fmt.Sprintf(`{"time":"2024-03-05T10:00:00Z","remote_addr":"192.0.2.%d","host":%q,"request":"GET / HTTP/1.1","status":200,`+
			`"request_time":0.%d,"http_user_agent":%q}`+"\n", i, host, i+1, browser)
	}
	f, err := reportOf(environment(), loadText(t, text), query())
	must(t, err)
	const want = "[a.example b.example] [{b.example / 3 400} {a.example / 3 300}] 1: a.example/"
	if got := fmt.Sprint(f.Sites, f.Slowest, " ", f.Sankey.Nodes[0].Name); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARealBlogIsNotItsOwnSource(t *testing.T) {
	o := options(rig.RealLogs(t, "course/access.log.gz"), tempDir(t))
	run(t, environment(), o)
	f, err := reportOf(environment(), o.Output, query())
	must(t, err)
	var sources []string
	for _, g := range f.Breakdowns["source"] {
		if regexp.MustCompile(`fens|google|baidu`).MatchString(*g.Value) {
			sources = append(sources, *g.Value)
		}
	}
	if got := fmt.Sprint(f.Sites, sources); got != "[fens.me] [google baidu]" {
		t.Errorf("the site, and the sources that name it, Google or Baidu: %s", got)
	}
}
