package logformat

import (
	"strings"
	"testing"
)

func TestCombined(t *testing.T) {
	f := checker(t, Options{})
	f(base, "format=combined ¦ kind=access ¦ time=2024-03-05T10:00:00Z ¦ addr=192.0.2.1 ¦ user=- ¦ method=GET ¦ request=/a ¦ status=200 ¦ bytes=10 ¦ referer=- ¦ agent=Demo/1.0 ¦ host=NULL ¦ event=NULL")
	f(baseWith(` "-" "Demo/1.0"`, ``), "format=common ¦ bytes=10 ¦ referer=NULL ¦ agent=NULL")
	f(lines(base, baseWith(` "-" "Demo/1.0"`, ``)), "agent=Demo/1.0", "agent=NULL")
	f(baseWith(`"-"`, `""`), "referer= ¦ agent=Demo/1.0")
	f(baseWith(`"Demo/1.0"`, `""`), "referer=- ¦ agent=")
	f(baseWith(`200 10`, `- -`), "status=- ¦ bytes=0")
	f(baseWith(`+0000`, `+0530`), "time=2024-03-05T10:00:00+05:30")
	f(baseWith(`+0000`, `-0930`), "time=2024-03-05T10:00:00-09:30")
	f("  "+base+"  ", "addr=192.0.2.1 ¦ agent=Demo/1.0")
	f(lines("# a comment", base), "request=/a")
	f(base+` 0.012 "x y" z=1`, "agent=Demo/1.0 ¦ addr=192.0.2.1")
	f("Shop.Example.com:443 "+base, "format=combined with virtual host ¦ host=shop.example.com ¦ addr=192.0.2.1 ¦ user=-")
	f("192.0.2.80 "+base, "host=192.0.2.80 ¦ addr=192.0.2.1")
	f(baseWith(`192.0.2.1 -`, `192.0.2.1 - [192.0.2.1] -`, ` - [05`, ` bob [05`), "format=ingress-nginx ¦ addr=192.0.2.1")
	f(base+` 89 0.001 [default-web-80] [] 10.1.0.5:80, 10.1.0.6:80 0, 59 0.000, 0.001 502, 200 5f0c`, "format=ingress-nginx ¦ status=200")
	f(baseWith("/a", "/a?"+strings.Repeat("q", 70<<10)), "status=200 ¦ agent=Demo/1.0")
}

func TestRequestLines(t *testing.T) {
	for request, want := range map[string]string{
		``:                                "method=NULL ¦ request=",
		`-`:                               "method=NULL ¦ request=-",
		`\x16\x03\x01`:                    `method=NULL ¦ request=\x16\x03\x01`,
		"\x16\x03\x01":                    "method=NULL ¦ request=\x16\x03\x01",
		`GET /a`:                          "method=GET ¦ request=/a",
		`GET /a HTTP/2`:                   "method=GET ¦ request=/a",
		`GET /a b HTTP/1.0`:               "method=GET ¦ request=/a b",
		`GET /a HTTP/1.10`:                "method=GET ¦ request=/a HTTP/1.10",
		`GET HTTP/1.1`:                    "method=GET ¦ request=",
		`GET /a?q=\"b\" HTTP/1.1`:         `request=/a?q=\"b\"`,
		`GET /a%20b#c HTTP/1.1`:           "request=/a%20b#c",
		`GET http://x.example/a HTTP/1.1`: "request=http://x.example/a ¦ host=x.example",
	} {
		check(t, Options{}, baseWith("GET /a HTTP/1.1", request), want+" ¦ status=200")
	}
}

func TestQuotesInAgents(t *testing.T) {
	for _, agent := range []string{`Slate 8\" v2`, `Demo\\`, `Slate 8" v2`, `Slate 8"`, `"Demo"`, `Demo ("x" y)`, `a "b" "c" d`, `\"`, `a\\\"b`} {
		for _, trailing := range []string{``, ` "-"`, ` 0.012`} {
			check(t, Options{}, baseWith("Demo/1.0", agent)+trailing, "agent="+agent+" ¦ referer=-")
		}
	}
	f := checker(t, Options{})
	f(baseWith(`" "`, `""`), "referer=- ¦ agent=Demo/1.0")
	f(baseWith(`" 200`, `"200`), "request=/a ¦ status=200")
	f(baseWith("192.0.2.1", "10.0.0.7")+`"203.0.113.5"`, "agent=Demo/1.0 ¦ addr=203.0.113.5")
}

func TestUsers(t *testing.T) {
	for _, user := range []string{`""`, `test user 7`, `a [b] c`, `bob@example.com`, `CORP\\bob`, `"GET`} {
		check(t, Options{}, baseWith("- [", user+" ["), "user="+user+" ¦ status=200 ¦ addr=192.0.2.1")
	}
}

func TestClients(t *testing.T) {
	for _, c := range []struct{ logged, trailing, want string }{
		{"192.0.2.1:50001", "", "192.0.2.1"},
		{"[2001:db8::7]:50003", "", "2001:db8::7"},
		{"[2001:db8::7]", "", "2001:db8::7"},
		{"2001:db8::7", "", "2001:db8::7"},
		{"2001:db8::7:80", "", "2001:db8::7:80"},
		{"203.0.113.9.pool.example.net", "", "203.0.113.9.pool.example.net"},
		{"203.0.113.5, 10.0.0.7", "", "203.0.113.5"},
		{"203.0.113.5,10.0.0.7", "", "203.0.113.5"},
		{"198.51.100.1, 203.0.113.5, 10.0.0.7", "", "203.0.113.5"},
		{"unknown, 203.0.113.5", "", "203.0.113.5"},
		{"10.0.0.8, 10.0.0.7", "", "10.0.0.8"},
		{"10.0.0.7", ` "203.0.113.5"`, "203.0.113.5"},
		{"10.0.0.7", ` 203.0.113.5`, "203.0.113.5"},
		{"127.0.0.1", ` "198.51.100.1, 203.0.113.5:4711, 172.16.0.1"`, "203.0.113.5"},
		{"::1", ` "2001:db8::7"`, "2001:db8::7"},
		{"::ffff:10.0.0.7", ` "203.0.113.5"`, "203.0.113.5"},
		{"unix:", ` "203.0.113.5"`, "203.0.113.5"},
		{"10.0.0.7", ` "-"`, "10.0.0.7"},
		{"10.0.0.7", ` "shop.example.com"`, "10.0.0.7"},
		{"192.0.2.1", ` "203.0.113.5"`, "192.0.2.1"},
	} {
		check(t, Options{}, baseWith("192.0.2.1", c.logged)+c.trailing, "addr="+c.want+" ¦ host=NULL ¦ user=-")
	}
	f := checker(t, Options{TrustedProxies: []string{"192.0.2.0/24", "198.51.100.1"}})
	f(base+` "203.0.113.5, 198.51.100.1"`, "addr=203.0.113.5")
	f(base, "addr=192.0.2.1")
}

func TestRejectsSayWhyAndWhere(t *testing.T) {
	for line, want := range map[string]string{
		baseWith("Mar", "Mär"):       "reject=the time ¦ at=15",
		baseWith("05/Mar", "30/Feb"): "reject=the time ¦ at=15",
		baseWith("2024", "1970"):     "reject=outside the years",
		baseWith("2024", "2100"):     "reject=outside the years",
		baseWith("10:00:", "24:00:"): "reject=the time",
		baseWith("200", "OK"):        "reject=the status ¦ at=61",
		baseWith("200", "2000"):      "reject=the status",
		baseWith(" 10 ", " 1k "):     "reject=the size",
		base[:12]:                    "reject=lacks",
		base[:50]:                    "reject=lacks request ¦ at=44",
		base[:len(base)-1]:           "reject=lacks http_user_agent",
		"Mar 5 10:00:00 web " + base: "reject=more fields before the time",
	} {
		check(t, Options{}, lines(base, line), "status=200", want)
	}
}

const (
	elbLine = `2024-03-05T10:00:01.5Z shop 192.0.2.1:2817 10.0.0.1:80 0.001 0.002 0.003 200 502 34 366 "GET https://Shop.example.com:443/a?b=c HTTP/1.1" "Demo/1.0" - -`
	albLine = `h2 ` + elbLine + ` arn:x "Root=1-2" "shop.example.com" "-" 0 2024-03-05T10:00:00.25Z "forward" "-" "-"`
	s3Line  = `5c0e shop [05/Mar/2024:10:00:00 +0000] 192.0.2.1 - 7A11 REST.GET.OBJECT a "GET /a HTTP/1.1" 200 - 10 99 14 13 "-" "Demo/1.0" -`
)

func TestAWS(t *testing.T) {
	f := checker(t, Options{})
	with := func(line, old, now string) string { return strings.Replace(line, old, now, 1) }
	f(albLine, "format=AWS ALB ¦ time=2024-03-05T10:00:00.25Z ¦ addr=192.0.2.1 ¦ user=NULL ¦ request=/a?b=c ¦ host=shop.example.com ¦ status=200 ¦ bytes=366 ¦ referer=NULL ¦ agent=Demo/1.0")
	f("h2 "+elbLine+` arn:x "Root=1-2"`, "format=AWS ALB ¦ time=2024-03-05T10:00:01.5Z")
	f(with(albLine, "2024-03-05T10:00:00.25Z", "-"), "time=2024-03-05T10:00:01.5Z")
	f(with(albLine, `"-" 0`, `"-"0`), "time=2024-03-05T10:00:00.25Z")
	f(albLine+strings.Repeat(` "new field"`, 20), "time=2024-03-05T10:00:00.25Z")
	f(with(albLine, "192.0.2.1", "2001:db8::7"), "addr=2001:db8::7")
	f(with(albLine, "192.0.2.1", "[2001:db8::7]"), "addr=2001:db8::7")
	f(with(albLine, "Demo/1.0", `Slate 8" v2`), `agent=Slate 8" v2 ¦ time=2024-03-05T10:00:00.25Z`)
	f(with(albLine, "GET https://Shop.example.com:443/a?b=c HTTP/1.1", "- http://shop.example.com:80- -"), "request=- ¦ host=shop.example.com")
	f(with(albLine, "/a?b=c", "/a-"), "request=/a-")
	f(lines(albLine, albLine[:len(albLine)-1]), "status=200", "reject=cut short")
	f(elbLine, "format=AWS classic ELB ¦ time=2024-03-05T10:00:01.5Z ¦ request=/a?b=c ¦ agent=Demo/1.0")
	f(with(elbLine, ` "Demo/1.0" - -`, ""), "request=/a?b=c ¦ agent=NULL")
	f(with(elbLine, `200 502 34 366 "GET https://Shop.example.com:443/a?b=c HTTP/1.1"`, `- - 34 366 "- - - "`), "request=- ¦ status=- ¦ host=NULL")
	f(s3Line, "format=S3 access log ¦ addr=192.0.2.1 ¦ user=- ¦ request=/a ¦ bytes=10 ¦ referer=- ¦ agent=Demo/1.0 ¦ host=shop")
	f(s3Line+" aG9zdA== SigV4 - - shop.s3.example.com TLSv1.3", "host=shop.s3.example.com")
	f(with(s3Line, `"Demo/1.0"`, `""Demo/1.0""`), `agent="Demo/1.0"`)
	f(with(s3Line, `"GET /a HTTP/1.1" 200 - 10 99 14 13 "-" "Demo/1.0"`, `- 200 - - 99 - - - -`), "request=- ¦ method=NULL ¦ bytes=0 ¦ agent=-")
	check(t, Options{Extra: []string{"trace_id"}}, albLine, "trace_id=Root=1-2")
}

func TestW3C(t *testing.T) {
	f := checker(t, Options{Extra: []string{"cookie:sid"}})
	const fields = "#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query sc-status cs(User-Agent) cs(Cookie)"
	const line = "2024-03-05 10:00:00 192.0.2.1 GET /a b=c 200 Demo+1.0 x=1;+sid=7"
	f(lines("#Version: 1.0", fields, line), "time=2024-03-05T10:00:00Z ¦ request=/a?b=c ¦ agent=Demo 1.0 ¦ cookie:sid=7 ¦ referer=NULL ¦ bytes=NULL")
	f(lines(fields, strings.ReplaceAll(line, " ", "\t")+" "), "request=/a?b=c ¦ cookie:sid=7")
	f(lines(fields, strings.Replace(line, "b=c", "-", 1)), "request=/a")
	f(lines(fields, strings.Replace(line, "x=1;+sid=7", `"x=1; sid=7"`, 1)), "cookie:sid=7")
	f(lines(fields, strings.Replace(line, "Demo", `"Demo`, 1)), `agent="Demo 1.0 ¦ cookie:sid=7`)
	f(lines(fields, line, byteOrderMark+"#Fields: cs-uri-stem time date", "/b 10:01:00 2024-03-05"), "request=/a?b=c", "request=/b ¦ time=2024-03-05T10:01:00Z ¦ addr=NULL")
	f(lines(fields, line+" more", line[:30]), "reject=more or fewer", "reject=more or fewer")
	f(lines("#Fields: date time c-ip", "2024-03-05 10:00:00 192.0.2.1"), "reject=names no request")
	f(lines("#Fields: date time c-ip cs-uri-stem X-Forwarded-For", "2024-03-05 10:00:00 10.0.0.7 /a 203.0.113.5,+10.0.0.8"), "addr=203.0.113.5")
	f(lines(fields))
	check(t, Options{Format: "iis"}, line, "reject=no #Fields: line")
}

func TestJSONAccess(t *testing.T) {
	f := checker(t, Options{Extra: []string{"cookie:sid", "X-Device"}})
	const caddy = `{"ts":1709632800.25,"request":{"remote_ip":"10.0.0.7","method":"GET","host":"Shop.example:8443","uri":"/a?b=\u0026","headers":` +
		`{"X-Forwarded-For":["203.0.113.5","10.0.0.8"],"Cookie":["x=1","sid=7"],"X-Device":["d1"],"User-Agent":["Slate 8\""]}},"size":10,"status":200}`
	f(caddy, `format=Caddy JSON ¦ time=2024-03-05T10:00:00.25(epoch) ¦ addr=203.0.113.5 ¦ request=/a?b=& ¦ host=shop.example ¦ agent=Slate 8" ¦ cookie:sid=7 ¦ X-Device=d1`)
	f(lines(`{"ts":1709632799,"msg":"serving","url":"/"}`, caddy, caddy, `{"ts":1709632801,"msg":"bye"}`), "status=-", "status=200", "status=200", "reject=no request")
	f(`{"ClientHost":"192.0.2.1","OriginStatus":504,"DownstreamStatus":200,"RequestPath":"/a","StartLocal":"2024-03-05T10:00:00+01:00","time":"2024-03-05T10:00:09+01:00"}`,
		"format=Traefik JSON ¦ time=2024-03-05T10:00:00+01:00 ¦ status=200")
	f(`{"time_local":"05/Mar/2024:10:00:00 +0000","remote_addr":"192.0.2.1","request":"GET /a HTTP/1.1","status":"200","http_referer":"","cookie_sid":"7"}`,
		"kind=access ¦ method=GET ¦ request=/a ¦ referer= ¦ cookie:sid=7")
	f(`{"msec":"1709632800.5","remote_addr":"192.0.2.1","uri":"/a","args":"b=c","status":200.0,"http_user_agent":"a\x22b"}`, `request=/a?b=c ¦ status=200 ¦ method=NULL ¦ agent=a\x22b`)
	const usual = `{"when":"2024-03-05T10:00:00Z","ip":"192.0.2.1","url":"https://shop.example/a","status":200}`
	f(usual, "reject=--field time=NAME")
	when := map[string]string{"time": "when"}
	check(t, Options{Fields: when}, usual, "kind=access ¦ request=/a")
	check(t, Options{Fields: when, Format: "json-events"}, usual, "kind=event ¦ request=https://shop.example/a")
	check(t, Options{Fields: when, Format: "json-access"}, usual, "kind=access ¦ request=/a ¦ host=shop.example")
	f(`{"ts":1709632800,"ip":"192.0.2.1","url":"/a","status":"paid"}`, "kind=event")
}

func TestFormatStrings(t *testing.T) {
	const all = "time=2024-03-05T10:00:00Z ¦ addr=192.0.2.1 ¦ method=GET ¦ request=/a ¦ status=200"
	for _, c := range []struct{ format, line, want string }{
		{`$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`, base, "agent=Demo/1.0"},
		{"log_format main '$remote_addr - $remote_user [$time_local] '\n  # why\n  '\"$request\" $status $body_bytes_sent';", base, "bytes=10 ¦ agent=NULL"},
		{`'$remote_addr - $remote_user [$time_local] "$request" ' '$status'`, base, "bytes=NULL"},
		{`log_format x "$remote_addr - - [$time_local] \"$request\" $status";`, base, "user=NULL"},
		{customFormat, `2024-03-05T10:00:00+00:00|192.0.2.1|7|200|GET /a HTTP/1.1|0.1|Demo 1|0`, "cookie:sid=7 ¦ agent=Demo 1|0"},
		{`$time_local $remote_addr $request $status`, `05/Mar/2024:10:00:00 +0000 192.0.2.1 GET /a HTTP/1.1 200`, "user=NULL"},
		{`$time_iso8601\t$remote_addr\t$request_method\t${host}$uri$is_args$args\t$status`, "2024-03-05T10:00:00Z\t192.0.2.1\tGET\tshop.example/a\t200", "host=shop.example"},
		{`$http_x_forwarded_for [$time_local] "$request" $upstream_addr $status "$http_cookie"`, `192.0.2.1, 10.0.0.7 [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" a:80, b:80 : c:80 200 "xsid=1; sid=7"`, "cookie:sid=7"},
		{`$time_iso8601 $remote_addr "$request" $http_user_agent $status`, `2024-03-05T10:00:00Z 192.0.2.1 "GET /a HTTP/1.1" Demo 1 (x) 200`, "agent=Demo 1 (x)"},
		{`log_format j escape=json '{"t":"$time_iso8601","a":"$remote_addr","r":"$request","s":$status,"u":"$http_user_agent"}';`, `{"t":"2024-03-05T10:00:00Z","a":"192.0.2.1","r":"GET /a HTTP/1.1","s":200,"u":"8\" v"}`, `agent=8" v`},
		{`%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-agent}i"`, base, "referer=- ¦ agent=Demo/1.0"},
		{`LogFormat "%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\" %{sid}C" vhost`, "shop.example:80 " + base + " 7", "host=shop.example ¦ bytes=10 ¦ cookie:sid=7"},
		{`%h %l %u %t \"%r\" %>s %b`, base, "bytes=10"},
		{`%a [%{%d/%m/%Y %T}t.%{msec_frac}t %{%z}t] %m %U%q %s %D`, `192.0.2.1 [05/03/2024 10:00:00.000 +0000] GET /a 200 15`, "bytes=NULL"},
		{`%{c}a %{X-Forwarded-For}i %t "%r" %s 100%%`, `10.0.0.7 192.0.2.1 [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 100%`, "host=NULL"},
	} {
		check(t, Options{Format: c.format, Extra: []string{"cookie:sid"}}, c.line, all+" ¦ "+c.want)
	}
	check(t, Options{Format: `%{sec}t.%{msec_frac}t %U`}, "1709632800.250 /a", "time=2024-03-05T10:00:00.25(epoch)")
	check(t, Options{Format: `$msec $uri $http_x_device $uid_got`, Extra: []string{"X-Device", "uid_got"}}, "1709632800 /a d\x01 u", `X-Device=d\x01 ¦ uid_got=u`)
	check(t, Options{Format: customFormat}, base, "reject=lacks time_iso8601 ¦ at=0")
}
