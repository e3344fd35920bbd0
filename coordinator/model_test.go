package coordinator_test

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/tabletest"
)

// This file is the tables as plainly as they can be computed: all in memory, and sharing no code with the job.

const null = `\N`

// A line is a hit with all that the settings make of it.
type line struct {
	hit
	uid, page, day, clock    string
	valid, view              bool
	site, reason, properties string
}

// A visit is its lines, in order.
type visit []line

func (v visit) views() []line {
	return slices.DeleteFunc(slices.Clone(v), func(l line) bool { return !l.view })
}

func (v visit) seconds() int64 { return v[len(v)-1].at.Unix() - v[0].at.Unix() }

func (h hit) hash() uint64 { return xxh3.HashString(strings.TrimSuffix(h.text(), "\n")) }

// lines returns the parsed lines in their order.
func (w world) lines(files [][]hit) (lines []line) {
	files = slices.SortedFunc(slices.Values(files), func(a, b []hit) int {
		return cmp.Or(a[0].at.Compare(b[0].at), cmp.Compare(a[0].hash(), b[0].hash()))
	})
	for _, h := range slices.Concat(files...) {
		if h.junk {
			continue
		}
		if w.Timezone != "" {
			zone, _ := time.LoadLocation(w.Timezone)
			h.at = h.at.In(zone)
		}
		client := h.session
		if !w.Events || !w.Sessions {
			h.session = ""
		}
		l := line{hit: h, uid: h.user, day: h.at.Format("20060102"), clock: h.at.Format(time.DateTime)}
		l.page = strings.TrimPrefix(h.request[:strings.IndexAny(h.request+"?", "?#")], "https://"+h.host)
		l.page = cmp.Or(map[string]string{"/%61": "/a", "/a;jsessionid=REDACTED": "/a", "/index.php?x=1&p=7": "/index.php?p=7"}[h.request], l.page)
		if h.user == "-" {
			l.uid = cmp.Or(h.device, h.addr)
		}
		l.site, l.reason, l.properties = cmp.Or(strings.TrimPrefix(h.host, "www."), null), null, null
		switch {
		case w.Events && w.Sessions:
			l.properties = fmt.Sprintf(`{"queue_time":%d}`, h.serial)
		case w.Events:
			l.properties = fmt.Sprintf(`{"client":%q,"queue_time":%d}`, client, h.serial)
		case h.method != "GET":
			l.reason = "method"
		case h.status == 404:
			l.reason = "status"
		case strings.HasSuffix(l.page, ".css"):
			l.reason = "asset"
		case strings.HasSuffix(l.page, ".pdf"):
			l.reason = "download"
		case strings.HasPrefix(l.page, "/api/"):
			l.reason = "background"
		case strings.Contains(h.agent, "bot-"):
			l.reason = "bot"
		}
		l.valid = l.reason == null
		l.view = h.event != "cart" && h.event != "buy"
		lines = append(lines, l)
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	return lines
}

func (w world) visits(lines []line) (visits []visit) {
	byVisitor, seen := map[[2]string][]line{}, map[string]bool{}
	for _, l := range w.stitch(lines) {
		sameness := fmt.Sprint(l.uid, "|", l.session, "|", l.at.Unix(), l.site, l.request, "|", l.event)
		if !l.view {
			timeless, _, _ := strings.Cut(l.properties, "queue_time")
			sameness += timeless
		}
		if l.valid && (w.KeepDuplicates || !seen[sameness]) {
			visitor := [2]string{l.uid, l.session}
			byVisitor[visitor], seen[sameness] = append(byVisitor[visitor], l), true
		}
	}
	for _, lines := range byVisitor {
		visits = append(visits, w.cut(lines)...)
	}
	return visits
}

// cut returns the visits of one visitor's lines.
func (w world) cut(lines []line) (visits []visit) {
	var began int64
	var latestDay string
	for i, l := range lines {
		hour, minute, second := l.at.Clock()
		midnight := l.at.Unix() - int64(hour*3600+minute*60+second)
		if i == 0 || l.at.Unix()-lines[i-1].at.Unix() > int64(w.Gap.Seconds()) {
			began, latestDay, visits = l.at.Unix(), l.day, append(visits, nil)
		} else if l.day > latestDay && midnight-began >= 12*3600 {
			visits = append(visits, nil)
		}
		latestDay, visits[len(visits)-1] = max(latestDay, l.day), append(visits[len(visits)-1], l)
	}
	return visits
}

// revenueOf sums the revenues of some lines, in cents.
func revenueOf(lines ...line) string {
	sum, cents := null, 0.0
	for _, l := range lines {
		if revenue, err := strconv.ParseFloat(l.revenue, 64); err == nil {
			cents += math.Round(revenue * 100)
			sum = fmt.Sprint(cents / 100)
		}
	}
	return sum
}

// lastColumns, in the key of an aggregate, comes before the columns that stand after the counters.
const lastColumns = "\x00"

// sums are the rows of an aggregate by key, and each row's columns by number.
type sums map[string]map[int]int64

func (s sums) add(key string, column int, n int64) {
	if s[key] == nil {
		s[key] = map[int]int64{}
	}
	s[key][column] += n
}

func (w world) tables(files [][]hit) tabletest.Tables {
	tables, aggregates, counted := tabletest.Tables{}, map[string]sums{}, map[string]bool{}
	row := func(table string, values ...any) {
		tables[table] = append(tables[table], strings.TrimSuffix(fmt.Sprintf(strings.Repeat("%v|", len(values)), values...), "|"))
	}
	add := func(table, key string, column int, n int64) {
		if aggregates[table] == nil {
			aggregates[table] = sums{}
		}
		aggregates[table].add(key, column, n)
	}
	addUser := func(table, key string, column int, uid string) {
		if id := fmt.Sprint(table, key, column, " ", uid); !counted[id] {
			counted[id] = true
			add(table, key, column, 1)
		}
	}
	logged := func(l line) (method, status, size, event any) {
		if w.Events {
			return null, null, null, l.event
		}
		return l.method, l.status, l.serial, null
	}

	earners := map[string][]line{} // the lines whose revenues a row sums, by its key
	lines := w.lines(files)
	for _, l := range lines {
		method, status, size, event := logged(l)
		row("ods_weblog_origin", l.day, l.valid, l.addr, l.user, l.clock, l.request, status, size, l.referer.url, l.agent)
		row("ods_weblog_detail", l.day, l.valid, l.addr, l.user, l.clock, l.at.Format("2006-01-02|15:04:05|01|02|15"), l.request, status, size,
			l.referer.url, l.referer.host, l.referer.parts, l.agent, l.uid, l.page, method, cmp.Or(l.host, null), event,
			l.reason, l.at.UnixMilli(), l.site, cmp.Or(l.device, null), null, l.properties)
		if l.device != "" && l.user != "-" {
			add("dws_identity", l.day+"|"+l.device+"|"+l.user, 0, 0)
		}
		if !w.Events && l.status >= 400 {
			add("dw_error", fmt.Sprint(l.day, "|", l.site, "|", l.page, "|", l.status), 0, 1)
		}
		if a := agents[l.agent]; a.device == "bot" {
			add("dw_bot", l.day+"|"+a.bot, 0, 1)
			add("dw_bot", l.day+"|"+a.bot, 1, int64(l.serial))
		}
	}
	for _, v := range w.visits(lines) {
		first, views := v[0], v.views()
		id := fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%s|%d", strings.TrimSuffix(first.uid+"|"+first.session, "|"), first.at.Unix())))
		in, out := hit{addr: null, request: null, referer: referer{url: null}}, hit{request: null}
		entry, entryPage, exitPage := first, null, null
		if len(views) > 0 {
			in, out = views[0].hit, views[len(views)-1].hit
			entry, entryPage, exitPage = views[0], views[0].page, views[len(views)-1].page
		}
		from, campaign, a := entry.referer, null, agents[entry.agent]
		if strings.HasSuffix(entry.request, campaignPage) {
			from, campaign = referer{channel: "Email", source: "letter", medium: "email"}, "spring sale"
		} else if from.isInternalTo(entry.site) {
			from = referers[0]
		}
		row("ods_click_stream_visit", first.day, id, in.addr, first.clock, v[len(v)-1].clock, in.request, out.request, in.referer.url, len(views), first.uid, v.seconds(),
			first.at.UnixMilli(), entry.site, entryPage, exitPage, from.channel, from.source, from.medium, campaign, null, null,
			a.browser, a.os, a.device, null, null, null, len(v)-len(views), revenueOf(v...))
		for dimension, value := range map[string]string{
			"site": entry.site, "channel": from.channel, "source": from.source, "campaign": campaign,
			"browser": a.browser, "os": a.os, "device": a.device, "country": null,
		} {
			key := first.day + "|" + dimension + "|" + value
			add("dw_breakdown", key, 0, 1)
			addUser("dw_breakdown", key, 1, first.uid)
			add("dw_breakdown", key, 2, int64(len(views)))
			if len(v) == 1 && first.view {
				add("dw_breakdown", key, 3, 1)
			}
			add("dw_breakdown", key, 4, v.seconds())
			earners[key] = append(earners[key], v...)
		}
		for column, n := range []int64{1, int64(len(views)), v.seconds()} {
			add("dws_user_duration", first.day+"|"+first.uid, column, n)
		}
		add("dw_traffic_daily", first.day, 2, 1)
		add("dw_traffic_daily", first.day, 4, v.seconds())
		if len(v) == 1 && first.view {
			add("dw_traffic_daily", first.day, 3, 1)
		}
		for _, l := range v {
			if !l.view {
				row("ods_click_events", l.day, id, l.uid, l.clock, l.event, l.request, l.page, l.at.UnixMilli(), l.site, revenueOf(l), l.properties)
				key := l.day + "|" + l.event
				add("dw_event", key, 0, 1)
				addUser("dw_event", key, 1, l.uid)
				earners[key] = append(earners[key], l)
			}
		}
		for i, l := range views {
			page, host := l.day+"|"+l.page+lastColumns+l.site, l.day+"|"+l.referer.host
			for table, key := range map[string]string{"dw_traffic_daily": l.day, "dw_traffic_hourly": l.day + l.at.Format("|15"), "dw_page": page, "dw_referer": host} {
				add(table, key, 0, 1)
				addUser(table, key, 1, l.uid)
			}
			if i == 0 {
				add("dw_page", page, 3, 1)
				add("dw_referer", host, 2, 1)
			}
			var stay any = null
			if i+1 < len(views) {
				seconds := views[i+1].at.Unix() - l.at.Unix()
				add("dw_page", page, 2, seconds)
				add("dws_user_page_duration", l.day+"|"+l.uid+"|"+l.page+lastColumns+l.site, 0, seconds)
				stay = seconds
				if seconds > 0 {
					step := l.day + "|" + l.page + "|" + views[i+1].page + lastColumns + l.site + "|" + views[i+1].site
					addUser("dw_page_flow", step, 0, l.uid)
					add("dw_page_flow", step, 1, 1)
				}
			} else {
				add("dw_page", page, 4, 1)
				addUser("dw_page", page, 5, l.uid)
				if w.LastPageStay {
					stay = 60
				}
			}
			_, status, size, _ := logged(l)
			row("ods_click_pageviews", l.day, id, l.addr, l.user, l.clock, l.request, i+1, stay, l.referer.url, l.agent, size, status, l.uid, l.page,
				l.at.UnixMilli(), l.site, l.properties)
		}
	}

	widths := map[string]int{
		"dws_user_duration": 3, "dws_user_page_duration": 1, "dw_traffic_hourly": 2, "dw_traffic_daily": 5, "dw_page": 6, "dw_page_flow": 2, "dw_referer": 3,
		"dw_breakdown": 5, "dw_event": 2, "dw_error": 1, "dw_bot": 2,
	}
	for table, rows := range aggregates {
		shareOf, hasShare := map[string]int{"dw_page": 5, "dw_page_flow": 0}[table]
		totals := map[string]int64{}
		for key, columns := range rows {
			totals[key[:8]] += columns[shareOf]
		}
		for key, columns := range rows {
			start, end, hasEnd := strings.Cut(key, lastColumns)
			values := []any{start}
			for column := range widths[table] {
				values = append(values, columns[column])
			}
			if hasShare {
				hundredths := (columns[shareOf]*100000/max(totals[key[:8]], 1) + 5) / 10
				values = append(values, fmt.Sprintf("%d.%02d", hundredths/100, hundredths%100))
			}
			if table == "dw_breakdown" || table == "dw_event" {
				values = append(values, revenueOf(earners[key]...))
			}
			if hasEnd {
				values = append(values, end)
			}
			row(table, values...)
		}
	}
	return past{}.complete(tables)
}
