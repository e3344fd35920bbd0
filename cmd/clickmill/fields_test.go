package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestFieldsReachTheTables(t *testing.T) {
	behind := func(peer, trailing string) string { return strings.TrimSpace(from(peer)) + trailing + "\n" }
	later := replacing("/a ", "/b ", "10:00:00", "10:01:00")
	cart := func(clock, fields string) string {
		return eventAt(clock, `"user_id":"u","event":"add_to_cart","url":"/a",`+fields)
	}
	var wideHeader strings.Builder
	for i := range 265 {
		fmt.Fprintf(&wideHeader, ",%0500d", i)
	}
	for _, c := range []runCase{
		{"X-Forwarded-For after another field", list{behind("10.0.0.7", ` 0.004 "192.0.2.7"`) + behind("10.0.0.7", ` 0.004 "192.0.2.8"`)}, "",
			list{visits + "uid: 192.0.2.7; 192.0.2.8"}},
		{"X-Forwarded-For first", list{`"192.0.2.7, 10.0.0.3" ` + from("10.0.0.7")}, "", list{detail + `uid,host: 192.0.2.7|\N`}},
		{"one client through two of Cloudflare's nodes", list{behind("104.16.0.1", ` "192.0.2.7"`) + later(behind("172.64.0.1", ` "192.0.2.7"`))}, "",
			list{visits + "uid,pagevisits: 192.0.2.7|2"}},
		{"an IPv4 address in IPv6", list{plain + later(from("::ffff:192.0.2.1"))}, "", list{visits + "uid,pagevisits: 192.0.2.1|2"}},
		{"a content type", list{event(`"ip":"192.0.2.1","url":"/tags/node.js","status":200,"content_type":"text/html","request_time":0.25`)}, "",
			list{detail + `reason,request_ms: \N|250`}},
		{"IIS", list{"#Fields: date time c-ip cs-uri-stem cs(User-Agent)\n2024-03-05 10:00:00 192.0.2.1 /Home " + strings.ReplaceAll(browser, " ", "+") + "\n"}, "",
			list{detail + "valid,request,page,http_user_agent: true|/Home|/home|" + browser}},
		{"a cookie as the device", list{"#Fields: date time c-ip cs-uri-stem cs(Cookie)\n2024-03-05 10:00:00 192.0.2.1 /a sid=7\n"}, "--field device=cookie:sid",
			list{detail + "uid,device_id: 7|7"}},
		{"two items in one second", list{cart("10:00:00", `"item":1,"revenue":2.5`) + cart("10:00:00", `"item":2`)}, "",
			list{`ods_click_events revenue,properties: 2.5|{"item":1}; \N|{"item":2}`}},
		{"an event delivered twice", list{cart("10:00:00", `"event_id":"e"`) + cart("10:00:04", `"event_id":"e"`)}, "", list{"ods_click_events event: add_to_cart"}},
		{"--keep-field", list{event(`"ip":"192.0.2.1","url":"/a","status":200,"cache":"HIT","tls":"1.3"`)}, "--keep-field cache",
			list{views + `properties: {"cache":"HIT"}`}},
		{"a table with agents but no status", list{"time,ip,url,ua\n2024-03-05 10:00,192.0.2.1,/a.css,x\n2024-03-05 10:00,192.0.2.1,/a,Googlebot/2.1\n"}, "",
			list{detail + "reason: asset; bot"}},
		{"a header of 129 KB", list{"uid,time,url" + wideHeader.String() + "\n1,2024-03-05 10:00,/a\n"}, "", list{"lines: 1 0 1"}},
		{"one ambiguous date", list{strings.Repeat(event(`"uid":1,"url":"/a"`), 50) + `{"time":"03/04/2024 10:00:00","uid":1,"url":"/a"}`}, "", list{"lines: 50 1 0"}},
		{"an event dated 2087", list{event(`"uid":1,"url":"/a"`) + `{"time":"2087-03-05T10:00:00Z","uid":1,"url":"/a"}`}, "", list{"lines: 1 1 0"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, "text") })
	}
}
