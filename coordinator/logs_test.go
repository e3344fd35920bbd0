package coordinator_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
)

// browser is the agent of a person.
const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

// A hit is a line of a made-up log: of an access log, or if it has an event, of an event log.
type hit struct {
	at                                 time.Time
	serial                             int // makes every line differ: the size of a response, or a time among an event's properties
	addr, user, request, method, agent string
	status                             int
	referer                            referer
	event, session                     string
	host, revenue, device              string // only in event logs
	junk                               bool
}

const (
	iPhone       = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Mobile/15E148 Safari/604.1"
	campaignPage = "/b?utm_source=Letter&utm_medium=email&utm_campaign=spring+sale"
)

// An agent is the columns of dim_agent.
type agent struct{ browser, browserVersion, os, osVersion, device, bot string }

func (a agent) row() string {
	return strings.Join([]string{a.browser, a.browserVersion, a.os, a.osVersion, a.device, a.bot}, "|")
}

var agents = map[string]agent{
	browser:       {"Firefox", "128.0", "Linux", null, "desktop", `\N|\N`},
	iPhone:        {"Safari", "17.4", "iOS", "17.4", "phone", `\N|\N`},
	healthChecker: {null, null, null, null, "bot", "ELB-HealthChecker|monitor"},
	"bot-.css":    {null, null, null, null, "bot", "bot-.css|other"},
}

type referer struct {
	url, host, parts        string
	domain, kind            string
	channel, source, medium string
}

var referers = []referer{
	{"-", null, `\N|\N|\N`, "", "", "Direct", "(direct)", "(none)"},
	{"https://www.example.com/", "www.example.com", `/|\N|\N`, "example.com", "other", "Referral", "example.com", "referral"},
	{"http://news.example.org:8080/read?uid=9&id=7#c", "news.example.org", "/read|uid=9&id=7|7", "example.org", "other", "Referral", "example.org", "referral"},
	{"https://WWW.Google.de/", "www.google.de", `/|\N|\N`, "google.de", "search", "Organic Search", "google", "organic"},
}

func (r referer) isInternalTo(site string) bool { return r.domain == site }

func (h hit) text() string {
	switch {
	case h.junk:
		return fmt.Sprintf("junk %d\n", h.serial)
	case h.event == "":
		return fmt.Sprintf("%s - %s [%s] \"%s %s HTTP/1.1\" %d %d %q %q\n",
			h.addr, h.user, h.at.Format("02/Jan/2006:15:04:05 -0700"), h.method, h.request, h.status, h.serial, h.referer.url, h.agent)
	}
	fields := map[string]any{
		"queue_time": h.serial, "time": h.at.Format("2006-01-02T15:04:05.000Z07:00"), "user_id": h.user, "ip": h.addr, "url": h.request,
		"event": h.event, "referrer": h.referer.url, "user_agent": h.agent, "client": h.session,
	}
	if h.device != "" {
		fields["anonymous_id"] = h.device
	}
	if h.revenue != "" {
		fields["revenue"] = json.Number(h.revenue)
	}
	line, _ := json.Marshal(fields)
	return string(line) + "\n"
}

func textOf(hits []hit) (text []byte) {
	for _, h := range hits {
		text = append(text, h.text()...)
	}
	return text
}

// A world is a kind of traffic, and the settings to read it with.
type world struct {
	Seed                           uint64
	Events, Sessions, MixedOffsets bool
	Gap                            time.Duration
	Timezone                       string
	KeepDuplicates, LastPageStay   bool
	Varied, Logins                 bool
	Visitors, Bursts               int
}

func drawWorld(t *rapid.T) world {
	return world{
		Seed: rapid.Uint64().Draw(t, "seed"), Events: rapid.Bool().Draw(t, "events"), Sessions: rapid.Bool().Draw(t, "sessions"),
		MixedOffsets:   rapid.Bool().Draw(t, "mixed offsets"),
		Gap:            rapid.SampledFrom([]time.Duration{30 * time.Minute, 6 * time.Hour, time.Minute}).Draw(t, "gap"),
		Timezone:       rapid.SampledFrom([]string{"", "", "Europe/Berlin", "America/St_Johns"}).Draw(t, "zone"),
		KeepDuplicates: rapid.Bool().Draw(t, "keep duplicates"), LastPageStay: rapid.Bool().Draw(t, "last page stay"),
		Varied: rapid.Bool().Draw(t, "varied"), Logins: rapid.IntRange(0, 3).Draw(t, "logins") > 0,
		Visitors: rapid.IntRange(1, 12).Draw(t, "visitors"), Bursts: rapid.IntRange(1, 40).Draw(t, "bursts"),
	}
}

func (w world) apply(s *settings.Settings, fields *map[string]string) {
	s.VisitGap, s.Timezone, s.KeepDuplicates = w.Gap, w.Timezone, w.KeepDuplicates
	if w.LastPageStay {
		s.LastPageStay = new(time.Minute)
	}
	if w.Events && w.Sessions {
		*fields = map[string]string{"session": "client"}
	}
}

// firstDay is two days before Europe's clocks go back.
var firstDay = time.Date(2024, 10, 25, 0, 0, 0, 0, time.UTC)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// hits returns lines in the order of time. They crowd around midnight, pause
// for about the gap, repeat within a second, and some never pause for days.
func (w world) hits() (hits []hit) {
	r := rand.New(rand.NewPCG(w.Seed, 0))
	for range w.Bursts {
		visitor := r.IntN(w.Visitors)
		at := firstDay.AddDate(0, 0, r.IntN(5)).Add(time.Duration(pick(r, r.IntN(86400), r.IntN(7200)-9000, 36000+r.IntN(3)*3600)) * time.Second)
		pauses := []time.Duration{0, 0, time.Second, 45 * time.Second, w.Gap / 2, w.Gap, w.Gap + time.Second}
		length := 1 + r.IntN(8)
		if r.IntN(8) == 0 {
			pauses, length = []time.Duration{w.Gap, w.Gap - time.Second, 0}, 20+r.IntN(80)
		}
		steady := length >= 20 // its lines are all valid, or they would not keep it alive
		for range length {
			h := hit{
				at: at.In(time.FixedZone("", 3600)), serial: 5120 + len(hits), addr: fmt.Sprint("192.0.2.", visitor), user: "-",
				request: pick(r, "/", "/", "/a", "/a?x=1", "/b", "/c#top", fmt.Sprint("/p", r.IntN(30))),
				method:  "GET", status: pick(r, 200, 304), agent: browser, referer: pick(r, referers[:3]...),
			}
			if w.MixedOffsets && r.IntN(2) == 0 {
				h.at = at.In(time.FixedZone("", 7200))
			}
			if visitor%3 == 2 {
				h.user, h.addr = fmt.Sprint("user", visitor), pick(r, "192.0.2.200", "2001:db8::1")
			}
			switch odd := r.IntN(24); {
			case w.Events:
				h.event, h.session = pick(r, "page_view", "page_view", "pv", "cart", "buy"), pick(r, "s1", "s1", "s1", "s2")
				h.at = h.at.Add(time.Duration(pick(r, 0, 0, 1, 999)) * time.Millisecond)
				h.junk = odd == 0
			case steady:
			case odd < 5:
				h.junk = odd == 0
				*pick(r, &h.method, &h.request, &h.agent) = "bot-.css"
				h.referer = referers[0] // or the referer of a stylesheet would be taken for the site
			case odd == 5:
				h.status = 404
			}
			hits, at = append(hits, h), at.Add(pick(r, pauses...))
		}
	}
	if w.Events && w.Logins {
		w.addLogins(hits)
	}
	if w.Varied {
		w.vary(hits)
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return a.at.Compare(b.at) })
	return hits
}

// vary gives lines other devices, sources, sites and kinds of request.
func (w world) vary(hits []hit) {
	r := rand.New(rand.NewPCG(w.Seed, 3))
	for i := range hits {
		h := &hits[i]
		if h.agent == browser {
			h.agent = pick(r, browser, browser, iPhone)
		}
		if h.request == "/b" {
			h.request = pick(r, "/b", "/blog/post", campaignPage)
		}
		if h.request == "/a" && !w.Events {
			h.request = pick(r, "/a", "/%61", "/a;jsessionid=REDACTED", "/index.php?x=1&p=7", "/guide.pdf", "/api/cart")
		}
		if h.referer != referers[0] {
			h.referer = pick(r, referers[1:]...)
		}
		if w.Events {
			h.host = pick(r, "www.example.com", "example.com", "shop.example")
			h.request = "https://" + h.host + h.request
		}
		if h.event == "buy" {
			h.revenue = pick(r, "", "0.1", "19.99", "-5.2")
		}
	}
}

// deal spreads lines over files, a little out of order. Each file begins with a line that parses.
func deal(r *rand.Rand, hits []hit, files int) [][]hit {
	dealt := make([][]hit, files)
	for _, h := range hits {
		file := &dealt[r.IntN(files)]
		h.junk = h.junk && len(*file) > 0
		*file = append(*file, h)
		if len(*file) > 2 && r.IntN(4) == 0 {
			slices.Reverse((*file)[len(*file)-2:])
		}
	}
	return slices.DeleteFunc(dealt, func(file []hit) bool { return len(file) == 0 })
}

const logTime = "02/Jan/2006:15:04:05"

var march5 = time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC)

// logLine is an access log's line for a page at a time like "05/Mar/2024:10:00:00".
func logLine(page, at string) string {
	return fmt.Sprintf("192.0.2.1 - - [%s +0000] \"GET %s HTTP/1.1\" 200 5120 \"-\" %q\n", at, page, browser)
}

func dayOf(t time.Time) model.Day { return model.DayOf(t.Unix()) }

// pageAt is the line of a page view at a time.
func pageAt(page string, at time.Time) string {
	return logLine(page, at.Format(logTime))
}
