package logformat

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestClientsInCombinedLogs(t *testing.T) {
	from := func(peer string) string { return baseWith("192.0.2.1", peer) }
	for line, want := range map[string]string{
		from("10.0.0.7") + ` 0.004 "192.0.2.7"`:                                         "192.0.2.7",
		from("10.0.0.7") + ` 89 0.001 [a] [] 10.1.0.5:80 59 0.000 200 5f0c "192.0.2.7"`: "192.0.2.7",
		from("10.0.0.7") + ` "-" "192.0.2.7"`:                                           "192.0.2.7",
		from("10.0.0.7") + ` "198.51.100.9:443" 0.004 192.0.2.7`:                        "192.0.2.7",
		from("10.0.0.7") + ` rt=0.004 xff="192.0.2.7, 10.0.0.3"`:                        "192.0.2.7",
		from("10.0.0.7") + ` 0.004 "10.0.0.80"`:                                         "10.0.0.7",
		from("10.0.0.7") + ` "10.1.2.3, 10.0.0.3"`:                                      "10.1.2.3",
		from("192.0.2.1") + ` 0.004 "192.0.2.7"`:                                        "192.0.2.1",
		`"192.0.2.7, 10.0.0.3" ` + from("10.0.0.7"):                                     "192.0.2.7",
		`192.0.2.7, 10.0.0.3 ` + from("10.0.0.7"):                                       "192.0.2.7",
		`"192.0.2.7" ` + from("10.0.0.7"):                                               "192.0.2.7",
		`192.0.2.7 ` + from("10.0.0.7"):                                                 "192.0.2.7",
		`"-" ` + from("10.0.0.7"):                                                       "10.0.0.7",
		`"192.0.2.7" ` + from("192.0.2.1"):                                              "192.0.2.1",
		from("104.16.0.1") + ` "192.0.2.7"`:                                             "192.0.2.7",
		from("10.0.0.7") + ` "198.51.100.1, 192.0.2.7, 172.64.0.1"`:                     "192.0.2.7",
		from("35.191.0.1") + ` "192.0.2.7,198.51.100.80"`:                               "192.0.2.7",
		from("10.0.0.7") + ` "192.0.2.7, 198.51.100.80, 35.191.0.1"`:                    "192.0.2.7",
		from("::ffff:192.0.2.1"):                                                        "192.0.2.1",
		from("2001:0DB8:0:0:0:0:0:0007"):                                                "2001:db8::7",
		from("fe80::1%eth0"):                                                            "fe80::1",
		from("10.0.0.7") + ` "::FFFF:192.0.2.7"`:                                        "192.0.2.7",
	} {
		check(t, Options{}, line, "addr="+want+" ¦ host=NULL")
	}
	for _, peer := range []string{"192.0.2.1\x01", "\xff\xfe192.0.2.1", "a\x7fb", "a\u009bb", "fe80::1%\x1b"} {
		check(t, Options{}, lines(base, from(peer)), "status=200", "reject=control bytes ¦ at=0")
	}
	check(t, Options{}, from("bücher.example"), "addr=bücher.example")
}

func TestClientHeadersInOrder(t *testing.T) {
	o := Options{Format: `$msec $uri $remote_addr $http_x_real_ip "$http_x_forwarded_for" $http_true_client_ip $http_cf_connecting_ip`}
	for fields, want := range map[string]string{
		`10.0.0.7 192.0.2.4 "192.0.2.3" 192.0.2.2 192.0.2.1`:    "192.0.2.1",
		`10.0.0.7 192.0.2.4 "192.0.2.3" 192.0.2.2 -`:            "192.0.2.2",
		`10.0.0.7 192.0.2.4 "192.0.2.3" - -`:                    "192.0.2.3",
		`10.0.0.7 192.0.2.4 "-" - junk`:                         "192.0.2.4",
		`10.0.0.7 - "-" - -`:                                    "10.0.0.7",
		`203.0.113.9 192.0.2.4 "192.0.2.3" 192.0.2.2 192.0.2.1`: "203.0.113.9",
	} {
		check(t, o, "1709632800 /a "+fields, "addr="+want)
	}
	check(t, Options{}, `{"ts":1709632800,"status":200,"request":{"remote_ip":"172.64.0.1","uri":"/a","headers":{"Cf-Connecting-Ip":["192.0.2.1"]}}}`, "addr=192.0.2.1")
}

func TestApachesStatusesAndPaths(t *testing.T) {
	const at = `[05/Mar/2024:10:00:00 +0000] `
	for _, c := range []struct{ format, line, want string }{
		{`%t "%r" %s %>s`, at + `"GET /a HTTP/1.1" 302 200`, "status=200"},
		{`%t "%r" %>s %<s`, at + `"GET /a HTTP/1.1" 200 302`, "status=200"},
		{`%t %m %U %>s %b`, at + `GET /my old page 200 15`, "request=/my old page ¦ status=200 ¦ bytes=15"},
		{`%t %U%q %>s "%{User-Agent}i"`, at + `/a b?c=d 200 "Demo 1"`, "request=/a b?c=d ¦ agent=Demo 1"},
		{`%t "%m %U%q %H" %>s`, at + `"GET /a b HTTP/1.1" 200`, "request=/a b"},
		{`%t %U %s %>s`, at + `/a b 302 200`, "request=/a b ¦ status=200"},
		{`%t %>s %U`, at + `200 /a b`, "request=/a b"},
		{`%t %U %>s`, at + `/a b`, "reject=the status ¦ at=32"},
	} {
		check(t, Options{Format: c.format}, c.line, c.want)
	}
}

func TestHeadersAndDurations(t *testing.T) {
	const headers = "content-type=text/html; charset=utf-8 ¦ sec-purpose=prefetch ¦ sec-fetch-dest=empty ¦ x-requested-with=NULL ¦ "
	const logged = `text/html; charset=utf-8 "prefetch" empty - `
	for format, want := range map[string]string{
		`$msec $uri $sent_http_content_type "$http_sec_purpose" $http_sec_fetch_dest $http_x_requested_with $request_time`: "duration=1500",
		`%{sec}t %U %{Content-Type}o "%{Sec-Purpose}i" %{Sec-Fetch-Dest}i %{X-Requested-With}i %D`:                         "duration=0.0015",
		`%{sec}t %U %{Content-Type}o "%{Sec-Purpose}i" %{Sec-Fetch-Dest}i %{X-Requested-With}i %{ms}T`:                     "duration=1.5",
		`%{sec}t %U %{Content-Type}o "%{Sec-Purpose}i" %{Sec-Fetch-Dest}i %{X-Requested-With}i %T`:                         "duration=1500",
	} {
		check(t, Options{Format: format}, "1709632800 /a "+logged+"1.5", headers+want)
	}
	f := checker(t, Options{})
	const ingress = ` 89 0.029 [default-web-80] [] 10.1.0.5:80 59 0.000 200 5f0c`
	f(lines(base+ingress, base, base+` "-" rt=0.25`, base+" 0.25"), "duration=29", "duration=NULL", "duration=250", "duration=NULL")
	f(lines(albLine, strings.Replace(albLine, "0.002 0.003", "-1 -1", 1)), "duration=6", "duration=NULL")
	f(traefikLine, "duration=1.25 ¦ content-type=text/html")
	f(`{"ts":1709632800,"status":200,"duration":9.5e-05,"request":{"remote_ip":"192.0.2.1","uri":"/a","headers":{"X-Requested-With":["XMLHttpRequest"]}},`+
		`"resp_headers":{"Content-Type":["application/json"]}}`, "duration=0.095 ¦ content-type=application/json ¦ x-requested-with=XMLHttpRequest")
	for member, want := range map[string]string{
		`"duration":12`: "12", `"latency":"1.5s"`: "1500", `"request_time":"0.004"`: "4", `"duration":"slow"`: "NULL", `"duration":1e300`: "NULL",
	} {
		f(`{"ts":1709632800,"url":"/a","status":200,`+member+`}`, "duration="+want)
	}
}

const traefikLine = `{"ClientHost":"192.0.2.1","DownstreamStatus":200,"RequestPath":"/a","StartUTC":"2024-03-05T10:00:00Z","Duration":1250000,"downstream_Content-Type":"text/html"}`

func TestDevicesAndIDs(t *testing.T) {
	f := checker(t, Options{})
	f(lines("ts,url,user_id,username,anonymous_id,event_id", "1709632800,/a,,,d1,e1", "1709632800,/a,-,jo,,"), "user= ¦ device=d1 ¦ id=e1", "user=jo ¦ device= ¦ id=NULL")
	f(`{"ts":1709632800,"url":"/a","user_id":"","username":"jo","deviceId":"d1","insert_id":"e1"}`, "user=jo ¦ device=d1 ¦ id=e1 ¦ properties=NULL")

	o := Options{Fields: map[string]string{"device": "cookie:sid"}}
	check(t, o, lines("#Fields: date time cs-uri-stem cs(Cookie)", "2024-03-05 10:00:00 /a x=1;+sid=7"), "device=7")
	check(t, o, lines("ts,url,cookie,device_id", "1709632800,/a,sid=7,d1"), "device=7")
	check(t, o, base, "device=NULL ¦ status=200")
	o.Format = customFormat
	check(t, o, `2024-03-05T10:00:00+00:00|192.0.2.1|7|200|GET /a HTTP/1.1|0.1|Demo`, "device=7")
	check(t, Options{Format: `$msec $uri $http_x_device`, Fields: map[string]string{"device": "X-Device"}}, "1709632800 /a d1", "device=d1")
	check(t, Options{Fields: map[string]string{"page": "request", "user": "client"}}, albLine, "request=/a?b=c ¦ user=NULL")
}

func TestHostsOfEvents(t *testing.T) {
	for url, want := range map[string]string{"https://App.example.com:8443/#/home": "app.example.com", "/a?to=https://example.com": "NULL"} {
		check(t, Options{}, lines("ts,url", "1709632800,"+url), "request="+url+" ¦ host="+want)
	}
}

func TestProperties(t *testing.T) {
	f := checker(t, Options{})
	for members, want := range map[string]string{
		`"user":null,"ip":""`: "NULL",
		`"n":1,"properties":{"revenue":19.9,"path":"/b","x":[1,{"y":null}]}`: `{"n":1,"properties":{"path":"/b","x":[1,{"y":null}]}} ¦ revenue=19.9`,
		`"context":{"ip":"192.0.2.1","page":{"referrer":"/c"}},"z":true`:     `{"z":true}`,
		`"revenue":"19,90 €"`:                          `{"revenue":"19,90 €"} ¦ revenue=NULL`,
		`"country":"DE"`:                               `{"country":"DE"} ¦ country=DE`,
		`"action":{"a":1}`:                             `{"action":{"a":1}}`,
		`"a" : [ 1, "b c" ] , "d": NaN, "e":007`:       `{"a":[1,"b c"],"d":null,"e":"007"}`,
		`"a\x22":"\x22\n` + "\t\xff" + `"`:             `{"a\\x22":"\\x22\n\u0009\\xFF"}`,
		`"` + strings.Repeat("k", maxKeySize) + `":""`: `{"` + strings.Repeat("k", maxKeySize) + `":""}`,
	} {
		line := `{"ts":1709632800,"url":"/a",` + members + `}`
		f(lines(line, line), times(2, "properties="+want)...)
	}
	f(lines(",ts,url,Item ID,note,revenue", `0,1709632800,/a,7,"a ""b""",5`, `1,1709632800,/a,,,`), `properties={"Item ID":"7","note":"a \"b\""} ¦ revenue=5`, "properties=NULL")
	f(`{"common":{"mid":"m","ab":"x"},"page":{"page_id":"home"},"actions":[{"item":"1"}],"ts":1709632800,"v":2}`, `properties={"common":{"ab":"x"},"v":2}`)
}

func TestPropertiesAreWhatWasLogged(t *testing.T) {
	value := rapid.OneOf(rapid.String().AsAny(), rapid.Float64Range(-1e30, 1e30).AsAny(), rapid.Bool().AsAny(), rapid.SliceOf(rapid.String().AsAny()).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]any{"x": rapid.MapOf(rapid.String(), value).Draw(t, "x"), "properties": map[string]any{"y": value.Draw(t, "y")}}
		line, err := json.Marshal(map[string]any{"ts": 1709632800, "url": "/a", "x": want["x"], "properties": want["properties"]})
		if err != nil {
			t.Fatal(err)
		}
		results, _ := readAll(t, Options{}, string(line))
		var got map[string]any
		if err := json.Unmarshal([]byte(results[0]["properties"]), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %q, %v", line, results, err)
		}
	})
}

func TestKeptFields(t *testing.T) {
	const nested = `{"ts":1709632800,"url":"/a","status":200,"cache":"HIT","tls":{"version":"1.3","cipher":"x"}}`
	for _, c := range []struct{ format, keep, line, want string }{
		{"", "", nested, "NULL"},
		{"", "*", nested, `{"cache":"HIT","tls":{"version":"1.3","cipher":"x"}}`},
		{"", "tls.version status", nested, `{"status":200,"tls":{"version":"1.3"}}`},
		{"", "tls", nested, `{"tls":{"version":"1.3","cipher":"x"}}`},
		{"", "trace_id ssl_cipher", albLine, `{"trace_id":"Root=1-2"}`},
		{"", "*", base, "NULL"},
		{"", "req_id", base + ` 89 0.029 [web] [] 10.1.0.5:80 59 0.000 200 5f0c`, `{"req_id":"5f0c"}`},
		{`$msec $uri $upstream_cache_status "$http_x_variant"`, "X-Variant", `1709632800 /a HIT "b\"c"`, `{"http_x_variant":"b\\\"c"}`},
	} {
		check(t, Options{Format: c.format, KeptFields: strings.Fields(c.keep)}, c.line, "properties="+c.want)
	}
}

func TestOneAmbiguousDateIsOneReject(t *testing.T) {
	const good, odd = `{"time":"2024-03-05T10:00:00Z","url":"/a"}` + "\n", `{"time":"03/04/2024 10:00:00","url":"/a"}` + "\n"
	for _, before := range []int{0, 3, 50} {
		wants := append(append(times(before, "request=/a"), "reject=could be swapped"), times(50-before, "request=/a")...)
		check(t, Options{}, strings.Repeat(good, before)+odd+strings.Repeat(good, 50-before), wants...)
	}
	check(t, Options{}, good+odd+odd, "request=/a", "refuse=--time-format", "refuse=--time-format")
}

func TestLinesFromTheFutureAreRejected(t *testing.T) {
	in := func(hours int) string {
		return baseWith("05/Mar/2024:10:00:00 +0000", time.Now().Add(time.Duration(hours)*time.Hour).Format("02/Jan/2006:15:04:05 -0700"))
	}
	f := checker(t, Options{})
	f(lines(in(49), in(47), base), "reject=more than two days ¦ format=combined", "status=200", "status=200")
	f(lines(in(49)), "reject=more than two days ¦ format=combined")
	const event = `{"anonymousId":"d1","type":"page","timestamp":"2087-01-01T00:00:00Z","receivedAt":"%d-03-05T10:00:00Z"}`
	f(lines(fmt.Sprintf(event, 2024), fmt.Sprintf(event, 2087)), "received=2024-03-05T10:00:00Z", "reject=more than two days")
}

func TestOtherTextIsNotCalledATable(t *testing.T) {
	for _, line := range []string{
		"2024-03-05 10:00:00,123 INFO started",
		"2024-03-05 10:00:00,123 [main] INFO  a.b.C - read a, b",
		"10:00 192.0.2.1 GET /a 200 Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0",
		`2024/03/05 10:00:00 [error] 7#7: *1 open() failed (2: No such file), client: 192.0.2.1, server: shop, host: "shop"`,
		"SELECT a, b, c",
		"<p>a, b</p>",
		"Dear all, the logs are attached; please have a look at them.",
	} {
		check(t, Options{}, lines(line, line, line), times(3, "reject=the format is not known ¦ format=unknown")...)
	}
}

// Each of these files is refused with advice, which must be all that is needed.
func TestFollowingTheAdvice(t *testing.T) {
	const want = "kind=access ¦ status=404 ¦ request=/a ¦ time=2024-03-05T10:00:00(epoch)"
	when := Options{Fields: map[string]string{"time": "when"}}
	for _, c := range []struct {
		file, advice string
		options      Options
	}{
		{`{"when":1709632800,"path":"/a","status":404}`, "--field time=NAME", when},
		{lines("when,path,status", "1709632800,/a,404"), "--field time=NAME", when},
		{`{"ts":1709632800,"pfad":"/a","status":404}`, "--field page=NAME", Options{Fields: map[string]string{"page": "pfad"}}},
		{lines("ts,pfad,status", "1709632800,/a,404"), "--field page=NAME", Options{Fields: map[string]string{"page": "pfad"}}},
		{lines("1709632800,192.0.2.1,GET,/a,404"), "--columns time,ip,method,url,status", Options{Columns: []string{"time,ip,method,url,status"}}},
		{lines("1709632800 192.0.2.1 /a 404"), "--log-format", Options{Format: "$msec $remote_addr $uri $status"}},
	} {
		check(t, Options{}, c.file, times(max(1, strings.Count(c.file, "\n")), "reject="+c.advice)...)
		check(t, c.options, c.file, want)
	}
}
