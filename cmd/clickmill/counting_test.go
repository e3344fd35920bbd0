package main

import (
	"fmt"
	"strings"
	"testing"
)

// eventAt returns an event at a time like "10:00:04" on the day of plain.
func eventAt(clock, fields string) string {
	return `{"time":"2024-03-05T` + clock + `Z",` + fields + "}\n"
}

// each joins the lines that some values make.
func each(line func(i int, value string) string, values ...string) (text string) {
	for i, value := range values {
		text += line(i, value)
	}
	return text
}

func byAgent(i int, agent string) string { return with(browser, agent, ".2.1", fmt.Sprint(".2.", i)) }

func requests(paths ...string) string {
	return each(func(i int, path string) string { return at(fmt.Sprintf("%s@10:%02d", path, i)) }, paths...)
}

func referred(request, referer string) string {
	return with("/a ", request+" ", `"-"`, `"`+referer+`"`)
}

func TestWhatCounts(t *testing.T) {
	const ecosia = "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Mobile Safari/537.36 (Ecosia android@150.0.0.0)"
	const addToCart = `"user_id":"u","url":"/p","event":"add_to_cart",`
	for _, c := range []runCase{
		{"monitors and fetchers", list{each(byAgent, "ELB-HealthChecker/2.0", "kube-probe/1.31", "Prometheus/2.50.0", "GoogleOther", "anthropic-ai", "-")}, "",
			list{visits + "uid: ", `says: "crawler": 6`, "says: none is a page view"}},
		{"Ecosia's browser", list{with(browser, ecosia)}, "", list{views + "page: /a"}},
		{"requests for no page", list{requests("/guide.pdf", "/api/cart", "/_next/image?url=x", "/about?_rsc=k3")}, "",
			list{views + "page: ", detail + "reason: asset; background; background; download", `says: "background": 2`}},
		{"--page-request", list{requests("/guide.pdf", "/api/cart", "/api/a.css") + with("/a ", "/api/bot ", browser, "curl/8")}, "--page-request ^/api/",
			list{views + "page: /api/a.css; /api/cart"}},
		{"parameters that select content", list{requests("/index.php?id=1", "/index.php?utm_source=x&id=1", "/?p=12")}, "",
			list{views + "page: /?p=12; /index.php?id=1; /index.php?id=1"}},
		{"--page-param", list{requests("/list?b=2&a=1&c=3")}, "--page-param b --page-param a --page-rule =1&=>=N&", list{views + "page: /list?a=N&b=2"}},
		{"routes", list{eventAt("10:00:00", `"user_id":"u","url":"https://app.example.com/#/home"`) + eventAt("10:01:00", `"user_id":"u","url":"https://app.example.com/#/cart"`)}, "",
			list{detail + "host,page: app.example.com|/#/cart; app.example.com|/#/home"}},
		{"percent-encoding", list{requests("/caf%c3%a9", "/caf%C3%A9", "/my%5Fpage", "/my_page")}, "", list{"dw_page page,pv: /caf%C3%A9|2; /my_page|2"}},
		{"sites in one second", list{each(func(_ int, host string) string { return host + " " + at("/@10:00") }, "www.example.com", "example.com", "example.org")}, "",
			list{"dw_page site,page,pv: example.com|/|1; example.org|/|1"}},
		{"sites", list{each(func(i int, host string) string { return host + " " + at(fmt.Sprintf("/@10:0%d", i)) }, "www.example.com", "example.com", "example.org")}, "",
			list{"dw_page site,page,pv: example.com|/|2; example.org|/|1"}},
		{"a referer on the line's own domain", list{"shop.example.com " + referred("/a", "https://WWW.example.com/")}, "",
			list{visits + "channel: Direct", "dw_referer ref_host: www.example.com"}},
		{"--site", list{referred("/a", "https://pay.example.net/")}, "--site example.net", list{visits + "source: (direct)"}},
		{"an id exported as a float", list{"user_id,time,url\n1001,2024-03-05 10:00,/a\n", "user_id,time,url\n1001.0,2024-03-05 10:01,/b\n"}, "",
			list{visits + "uid,pagevisits: 1001|2"}},
		{"placeholders for users", list{each(func(i int, user string) string {
			return event(fmt.Sprintf(`"anonymous_id":"d%d","user_id":%q,"url":"/"`, i, user))
		}, "None", "None", "undefined", "undefined", "null", "null")}, "", list{visits + "uid: d0; d1; d2; d3; d4; d5"}},
		{"two items in one second", list{event(addToCart+`"item":1`) + event(addToCart+`"item":2`) + event(addToCart+`"item":2`)}, "",
			list{"ods_click_events event: add_to_cart; add_to_cart"}},
		{"an event delivered again", list{each(func(_ int, clock string) string { return eventAt(clock, addToCart+`"event_id":"e1"`) }, "10:00:00", "10:00:04", "12:00:00")}, "",
			list{"ods_click_events time_local: 2024-03-05 10:00:00; 2024-03-05 12:00:00", visits + "visit_seconds: 0; 0"}},
		{"a logged content type", list{event(`"ip":"192.0.2.1","url":"/tags/node.js","status":200,"content_type":"text/html"`)},
			"", list{views + "page: /tags/node.js"}},
		{"a login on the third page", list{
			eventAt("10:00:00", `"anonymous_id":"d","event":"page_view","url":"/?utm_source=google&utm_medium=cpc"`) +
				eventAt("10:01:00", `"anonymous_id":"d","event":"page_view","url":"/item"`) +
				eventAt("10:02:00", `"anonymous_id":"d","user_id":"u","event":"page_view","url":"/cart"`) +
				eventAt("10:03:00", `"anonymous_id":"d","user_id":"u","event":"purchase","url":"/cart"`),
		}, "", list{visits + "uid,pagevisits,channel,events: u|3|Paid Search|1"}},
		{"a balancer's address", list{strings.ReplaceAll(requests("/a", "/b", "/c", "/d", "/e"), "192.0.2.1", "10.0.0.7")}, "",
			list{"says: About 100% of the page views come from 10.0.0.7"}},
		{"the site is found", list{plain + referred("/a.css", "https://blog.example.com/a")}, "", list{`says: "site_found": "example.com"`}},
		{"--site that is no domain", list{plain}, "--site example.com/blog", list{"exit: 2", "says: is not a domain"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, "text") })
	}
}
