package main

import (
	"strings"
	"testing"
)

const (
	views  = "ods_click_pageviews "
	visits = "ods_click_stream_visit "
	detail = "ods_weblog_detail "
)

// cubot is a phone whose maker's name ends like a robot's.
const cubot = "Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36"

type list = []string

func from(addr string) string { return with("192.0.2.1", addr) }

func event(fields string) string {
	return `{"time":"2024-03-05T10:00:00Z",` + fields + "}\n"
}

// A runCase is a run on some files, and what it must give. See outcome.expect.
type runCase struct {
	name  string
	files list
	flags string
	want  list
}

func (c runCase) check(t *testing.T, format string) {
	o := runOn(t, saved(t, c.files...), append(strings.Fields(c.flags), "--format", format)...)
	if !strings.HasPrefix(c.want[0], "exit") {
		o.expect(t, "exit: 0")
	}
	for _, line := range c.want {
		o.expect(t, line)
	}
}

// Inputs of the kinds that have broken other log tools, and each rule of the settings.
var cases = []runCase{
	{"empty referer", list{with(`"-"`, `""`)}, "", list{detail + `valid,http_referer,ref_host: true||\N`, views + "page: /a"}},
	{"lines that ran together", list{plain + strings.TrimSpace(plain) + plain + plain[:50] + plain + plain[:len(plain)-5] + plain}, "",
		list{"lines: 1 3 0", "says: two lines have run together"}},
	{"a time in the agent", list{with(browser, `x [05/Mar/2024:10:00:00 +0000] \"GET /b HTTP/1.1`)}, "", list{"lines: 1 0 0"}},
	{"gzip with padding", list{gzipped(plain) + "\x00\x00" + gzipped(at("/b@10:01")) + strings.Repeat("\x00", 512)}, "", list{"lines: 2 0 0"}},
	{"gzip with junk after it", list{gzipped(plain) + "\x00junk, and more of it"}, "", list{"exit: 2", "says: archive is damaged"}},
	{"stray quotes in TSV", list{"uid\ttime\turl\tq\n1\t2024-03-05 10:00\t/a\t\"red\n2\t2024-03-05 10:01\t/b\t\n3\t2024-03-05 10:02\t/c\t27\"\n"}, "",
		list{views + "uid,page: 1|/a; 2|/b; 3|/c"}},
	{"a quoted line break in TSV", list{"uid\ttime\turl\tq\n1\t2024-03-05 10:00\t/a\t\"red\nshoes\"\n"}, "", list{"lines: 1 0 1"}},
	{"a date and an hour", list{"uid,time,url\n1,2098030510,/a\n"}, "", list{"exit: 2", "says: --time-format %Y%m%d%H"}},
	{"a date and an hour, named", list{"uid,time,url\n1,2024030510,/a\n"}, "--time-format %Y%m%d%H", list{views + "time_local: 2024-03-05 10:00:00"}},
	{"a short year first", list{"uid,time,url\n1,24-03-25 10:00,/a\n"}, "", list{"exit: 2", "says: %y-%m-%d"}},
	{"anonymous visitors", list{"ts,anonymous_id,user_id,url\n2024-03-05 10:00,a1,,/a\n2024-03-05 10:00,a2,u2,/a\n",
		event(`"user_id":"","anonymous_id":"a3","url":"/a"`) + event(`"anonymous_id":"a4","user_id":"-","url":"/a"`) + event(`"anonymous_id":"a5","user_id":"u5","url":"/a"`)}, "",
		list{views + "uid: a1; a3; a4; u2; u5"}},
	{"a key that no line has", list{event(`"uid":1,"url":"/a"`)}, "--field session=sdi", list{"says: role=session key=sdi"}},
	{"odd request lines", list{with("GET /a HTTP/1.1", "", "200", "400") + with("GET /a HTTP/1.1", `\x16\x03\x01`, "200", "400")}, "",
		list{"lines: 2 0 0", detail + `valid,method,request: false|\N|; false|\N|\x16\x03\x01`}},
	{"quotes in agents", list{with(browser, `Slate 8\" v2`) + with(browser, `Demo\\`) + with(browser, `Slate 8" v2`)}, "",
		list{detail + `http_user_agent: Demo\\; Slate 8" v2; Slate 8\" v2`}},
	{"empty user", list{with("- [", `"" [`) + with("- [", `"" [`, ".2.1", ".2.2")}, "", list{visits + "uid: 192.0.2.1; 192.0.2.2"}},
	{"user with spaces", list{with("- [", "test user 7 [")}, "", list{views + "uid,status: test user 7|200"}},
	{"ports", list{from("192.0.2.1:50001") + with("192.0.2.1", "192.0.2.1:50002", "/a ", "/b ", "10:00", "10:01")}, "", list{visits + "uid,pagevisits: 192.0.2.1|2"}},
	{"IPv6 with a port", list{from("[2001:db8::7]:50003") + with("192.0.2.1", "2001:db8::7", "/a ", "/b ", "10:00", "10:01")}, "", list{visits + "uid,pagevisits: 2001:db8::7|2"}},
	{"host name", list{from("203.0.113.9.pool.example.net")}, "", list{views + "uid: 203.0.113.9.pool.example.net"}},
	{"list of addresses", list{from("203.0.113.5, 10.0.0.7")}, "", list{views + "uid: 203.0.113.5"}},
	{"behind a balancer", list{with("192.0.2.1", "10.0.0.7", "\n", ` "203.0.113.5"`+"\n") + with("192.0.2.1", "10.0.0.7", "\n", ` "203.0.113.6"`+"\n")}, "",
		list{visits + "uid: 203.0.113.5; 203.0.113.6"}},
	{"trusted proxy", list{with("192.0.2.1", "10.0.0.7", "\n", ` "203.0.113.5, 198.51.100.9"`+"\n")}, "--trusted-proxy 198.51.100.0/24", list{views + "uid: 203.0.113.5"}},
	{"time zone", list{with("10:00:00 +0000", "05:20:00 +0530")}, "--timezone UTC", list{views + "datestr,time_local: 20240304|2024-03-04 23:50:00"}},
	{"end of daylight saving", list{with("05/Mar", "27/Oct", "10:00:00 +0000", "02:55:00 +0200") + with("05/Mar", "27/Oct", "/a ", "/b ", "10:00:00 +0000", "02:05:00 +0100") +
		with("05/Mar", "27/Oct", "/a ", "/c ", "10:00:00 +0000", "23:30:00 +0100")}, "", list{visits + "visit_seconds: 0; 600", "dw_traffic_hourly hour,pv: 02|2; 23|1"}},
	{"offsets far apart", list{plain, with("+0000", "+0800")}, "", list{"exit: 2", "says: log1 line 1", "says: log2 line 1", "says: --timezone", detail + "uid: "}},
	{"German month", list{plain + with("Mar", "Mär")}, "", list{"lines: 1 1 0", "says: time"}},
	{"years out of range", list{plain + with("2024", "1989") + with("2024", "2100")}, "", list{"lines: 1 2 0"}},
	{"gzip members", list{gzipped(plain) + gzipped("") + gzipped(at("/b@10:01"))}, "", list{"lines: 2 0 0"}},
	{"empty file", list{"", gzipped(plain)}, "", list{"lines: 1 0 0"}},
	{"cut archive", list{plain, gzipped(at("/b@10:01"))[:len(gzipped(at("/b@10:01")))-4]}, "", list{"exit: 4", "says: log2: its gzip archive is cut short", views + "page: /a"}},
	{"no line parses", list{plain, "2024/03/05 10:00:00 [error] 7#7: oops\n"}, "", list{"exit: 4", "says: log2: none of its lines parses", views + "page: /a"}},
	{"every file left out", list{"oops\n"}, "", list{"exit: 2", "says: every file was left out"}},
	{"too many rejects", list{at("/b@10:01"), strings.Repeat(plain, 89) + strings.Repeat("oops\n", 11)}, "", list{"exit: 4", "says: --max-rejected", views + "page: /b"}},
	{"just enough rejects", list{strings.Repeat(plain, 90) + strings.Repeat("oops\n", 10)}, "", list{"lines: 90 10 0"}},
	{"NUL padding", list{strings.Repeat("\x00", 2<<20) + plain}, "", list{views + "uid: 192.0.2.1"}},
	{"long lines", list{plain + with("/a ", "/a?"+strings.Repeat("x", 70<<10)+" ") + with("/a ", "/a?"+strings.Repeat("x", 2<<20)+" ") + strings.TrimSpace(at("/b@10:01"))}, "",
		list{"lines: 3 1 0", "says: too long"}},
	{"the gap", list{at("/a@10:00", "/b@10:30", "/c@11:00:01")}, "", list{visits + "inpage,pagevisits: /a|2; /c|1"}},
	{"midnight", list{at("/a@23:55"), at("/b@00:05+1")}, "", list{visits + "datestr,visit_seconds: 20240305|600",
		views + "datestr,session: 20240305|048e5e06311e0691ba833e0a77e47553; 20240306|048e5e06311e0691ba833e0a77e47553"}},
	{"one second", list{at("/z@10:00", "/a@10:00")}, "", list{views + "visit_step,page: 1|/z; 2|/a", "dw_page_flow source: "}},
	{"one second in two files", list{at("/x@09:00", "/z@10:00"), at("/y@08:00", "/a@10:00")}, "", list{views + "page,visit_step: /a|1; /x|1; /y|1; /z|2"}},
	{"files that begin alike", list{at("/health@09:00", "/b@10:00"), at("/health@09:00", "/c@10:01")}, "", list{"lines: 4 0 0", detail + "page: /b; /c; /health; /health"}},
	{"a copy", list{plain, gzipped(plain)}, "", list{detail + "page: /a"}},
	{"duplicates", list{plain + plain}, "", list{detail + "valid: true; true", views + "page: /a"}},
	{"control bytes", list{with("/a ", "/\x01\r\xff ", browser, `\N`)}, "--keep-crawlers", list{views + `page,http_user_agent: /\x01\x0D\xFF|\x5CN`}},

	{"--keep-duplicates", list{plain + plain}, "--keep-duplicates", list{views + "visit_step: 1; 2"}},
	{"assets", list{at("/x.CSS?v=1@10:00", "/robots.txt@10:00", "/blog/feed/@10:00", "/css@10:00")}, "", list{views + "page: /css"}},
	{"crawlers", list{with(browser, "Googlebot/2.1") + with(browser, "curl/8") + with(browser, cubot)}, "", list{views + "http_user_agent: " + cubot}},
	{"--keep-crawlers", list{with(browser, "curl/8")}, "--keep-crawlers", list{views + "page: /a"}},
	{"--page-methods", list{with("GET", "POST") + with("/a ", "/b ", "200", "302")}, "--page-methods get,post --page-statuses 200", list{views + "page: /a"}},
	{"--include-request", list{at("/aaa@10:00", "/aab@10:01", "/c@10:02")}, "--include-request a{2,3} --exclude-request b$", list{views + "page: /aaa"}},
	{"--exclude-addr", list{plain + from("198.51.100.1") + with("x86_64", "Own", ".2.1", ".3.1")}, "--exclude-addr 192.0.2.0/24 --exclude-agent Own;", list{views + "uid: 198.51.100.1"}},
	{"--host", list{"A.example:443 " + plain + "b.example " + at("/b@10:01")}, "--host a.example --page-with-host", list{views + "page: a.example/a"}},
	{"--page-rule", list{at("/item/7@10:00", "/blog/x@10:01")}, `--page-rule ^/(item)/\d+=>/$1/N --page-rule ^/.*=>/other`, list{views + "page: /item/N; /other"}},
	{"--last-page-stay", list{plain}, "--last-page-stay 1m", list{views + "page_staylong: 60", "dw_page stay_seconds: 0", visits + "visit_seconds: 0"}},
	{"--uid from a query", list{at("/a?sid=7@10:00", "/b@10:01")}, "--uid query:sid,addr", list{views + "uid: 192.0.2.1; 7"}},
	{"no uid", list{plain}, "--uid user", list{detail + `valid,uid: false|\N`}},

	{"events with no user", list{event(`"url":"/","ip":"192.0.2.1","user":""`) + event(`"url":"/","ip":"192.0.2.2","user":"\"\""`) +
		event(`"url":"/","ip":"192.0.2.3","user":"-"`) + event(`"url":"/","ip":"192.0.2.4","user":null`)}, "", list{visits + "uid: 192.0.2.1; 192.0.2.2; 192.0.2.3; 192.0.2.4"}},
	{"events with odd pages", list{event(`"user":"u","url":"a\r\nb"`) + event(`"user":"u","url":"\u0001"`) + event(`"user":"u","url":"\\N"`)}, "",
		list{views + `page: \x01; \x5CN; a\x0D\x0Ab`}},
	{"the worked example", list{"uid,event_time,url\n1,2020-11-20 10:01:51,url1\n1,2020-11-20 10:05:51,url1\n1,2020-11-20 10:43:51,url2\n" +
		"1,2020-11-20 10:46:51,url1\n1,2020-11-20 10:49:51,url2\n1,2020-11-20 10:50:51,url2\n"}, "",
		list{"lines: 6 0 1", "dws_user_duration uid,visits,pageviews,seconds: 1|2|6|660", "dws_user_page_duration uid,page,seconds: 1|url1|420; 1|url2|240"}},
	{"a visit with no page view", list{event(`"user":"u","url":"/","event":"buy"`)}, "",
		list{visits + `pagevisits,inpage: 0|\N`, "ods_click_events event: buy", "dw_traffic_daily pv,visits,bounces: 0|1|0"}},
	{"--pageview-event", list{event(`"user":"u","url":"/","event":"View"`)}, "--pageview-event view", list{views + "page: /"}},
	{"a clock that runs ahead", list{event(`"user":"u","url":"/","got":"2024-03-05T09:00:00Z"`)}, "--field received=got", list{views + "time_local: 2024-03-05 09:00:00"}},
	{"day or month", list{"uid,time,url\n1,05/03/2024 10:00,/\n"}, "", list{"exit: 2", "says: --time-format", "says: log1 line 2"}},
	{"--time-format", list{"uid,time,url\n1,05/03/2024-10:00,/\n"}, "--time-format %d/%m/%Y-%H:%M", list{views + "datestr: 20240305"}},
	{"deep JSON", list{event(`"user":"u","url":"/"`) + event(`"user":"u","url":"/","x":`+strings.Repeat("[", 65)+strings.Repeat("]", 65))}, "", list{"lines: 1 1 0"}},
}

func TestCases(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.check(t, "text")
			c.check(t, "parquet")
		})
	}
}

func TestTheOrderOfLinesDoesNotMatter(t *testing.T) {
	a, b, c := "/a@10:00", "/b@10:20", "/c@10:40"
	for _, order := range []list{{a, b, c}, {a, c, b}, {b, a, c}, {b, c, a}, {c, a, b}, {c, b, a}} {
		runOn(t, saved(t, at(order...))).expect(t, visits+"inpage,outpage,visit_seconds: /a|/c|2400")
	}
}
