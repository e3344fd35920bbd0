package logformat

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// What the full-width records below have in common.
const (
	firefox    = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	aRequest   = "kind=access ¦ addr=203.0.113.7 ¦ method=GET ¦ request=/cart?x=1 ¦ status=200 ¦ properties=NULL ¦ "
	withAgent  = "agent=" + firefox + " ¦ "
	withHost   = "host=shop.example.com ¦ "
	viaSearch  = "referer=https://www.example.org/ ¦ "
	anEvent    = "kind=event ¦ user=1001 ¦ host=shop.example.com ¦ "
	atCart     = "request=https://shop.example.com/cart?x=1 ¦ "
	inBerlin   = "region=Berlin ¦ city=Berlin ¦ "
	fromSpring = "source=news ¦ medium=email ¦ campaign=spring ¦ "

	utcMillis   = "2024-03-05T10:00:00.25Z"
	utcSeconds  = "2024-03-05T10:00:00Z"
	epochMillis = "2024-03-05T10:00:00.25(epoch)"
	epochWhole  = "2024-03-05T10:00:00(epoch)"
)

// fullRecords has an entry for each file in testdata/producers. A file has one record
// of its producer, with TIME in place of the time, which is tried in each form that the producer offers.
var fullRecords = map[string]struct {
	times map[string]string // as logged, and as read
	want  string
}{
	"akamai.json": {
		map[string]string{"1709632800": epochWhole, "1709632800.250": epochMillis},
		aRequest + withAgent + withHost + viaSearch + inBerlin + "format=Akamai DataStream JSON ¦ bytes=5120 ¦ duration=136 ¦ content-type=text/html ¦ country=DE",
	},
	"api-gateway.json": {
		map[string]string{`"requestTime":"05/Mar/2024:10:00:00 +0000"`: utcSeconds, `"requestTimeEpoch":"1709632800250"`: epochMillis},
		strings.Replace(aRequest, "?x=1", "", 1) + withAgent + withHost + "format=API Gateway JSON ¦ bytes=5120 ¦ duration=12 ¦ id=NULL",
	},
	"azure-application-gateway.json": {
		map[string]string{`"timeStamp":"2024-03-05T10:00:00+00:00"`: utcSeconds, `"time":"2024-03-05T10:00:00.2500000Z"`: utcMillis},
		aRequest + withAgent + withHost + "format=Azure Application Gateway JSON ¦ bytes=5120 ¦ duration=34",
	},
	"azure-application-gateway-v1.json": {
		map[string]string{"2024-03-05T10:00:00Z": utcSeconds},
		strings.Replace(aRequest, "?x=1", "", 1) + withAgent + withHost + "format=Azure Application Gateway v1 JSON ¦ duration=205",
	},
	"azure-front-door.json": {
		map[string]string{"2024-03-05T10:00:00.2500000Z": utcMillis},
		aRequest + withAgent + withHost + viaSearch + "format=Azure Front Door JSON ¦ bytes=5120 ¦ duration=598 ¦ country=Germany",
	},
	"cloudflare.json": {
		map[string]string{
			"1709632800250000000": epochMillis, "1709632800": epochWhole,
			`"2024-03-05T10:00:00Z"`: utcSeconds, `"2024-03-05T10:00:00.250Z"`: utcMillis, `"2024-03-05T10:00:00.250000000Z"`: utcMillis,
		},
		aRequest + withAgent + withHost + viaSearch + "format=Cloudflare JSON ¦ bytes=5120 ¦ duration=82 ¦ content-type=text/html; charset=utf-8 ¦ " +
			"country=de ¦ city=Berlin ¦ sec-fetch-dest=document",
	},
	"cloudfront.json": {
		map[string]string{
			`"date":"2024-03-05","time":"10:00:00"`: utcSeconds, `"timestamp":"1709632800"`: epochWhole,
			`"date":"2024-03-05","time":"10:00:00","timestamp(ms)":"1709632800250"`: epochMillis,
		},
		aRequest + withAgent + withHost + viaSearch + "format=CloudFront JSON ¦ duration=12 ¦ content-type=text/html ¦ country=DE ¦ ignores-case=NULL",
	},
	"cloudfront.log": {
		map[string]string{"2024-03-05\t10:00:00": utcSeconds},
		aRequest + withAgent + withHost + viaSearch + "format=CloudFront ¦ duration=12 ¦ content-type=text/html ¦ ignores-case=NULL",
	},
	"ecs.json": {
		map[string]string{"2024-03-05T10:00:00.250Z": utcMillis},
		aRequest + withAgent + viaSearch + inBerlin + "format=Elastic ECS JSON ¦ host=NULL ¦ user=- ¦ bytes=5120 ¦ duration=12.5 ¦ country=DE",
	},
	"envoy.json": {
		map[string]string{"2024-03-05T10:00:00.250Z": utcMillis, "1709632800.250": epochMillis},
		aRequest + withAgent + withHost + "format=Envoy JSON ¦ bytes=5120 ¦ duration=3",
	},
	"envoy.log": {
		map[string]string{"2024-03-05T10:00:00.250Z": utcMillis},
		aRequest + withAgent + withHost + "format=Envoy ¦ bytes=5120 ¦ duration=3",
	},
	"fluent-bit.json": {
		map[string]string{`"2024-03-05T10:00:00.250000Z"`: utcMillis, "1709632800.25": epochMillis, "1709632800": epochWhole},
		aRequest + withAgent + viaSearch + "format=Fluent Bit JSON ¦ host=NULL ¦ bytes=5120",
	},
	"google-cloud.json": {
		map[string]string{"2024-03-05T10:00:00.250000Z": utcMillis, "2024-03-05 10:00:00.250000 UTC": utcMillis},
		aRequest + withAgent + withHost + viaSearch + "format=Google Cloud JSON ¦ bytes=5120 ¦ duration=12.345",
	},
	"haproxy.log": {
		map[string]string{"05/Mar/2024:10:00:00.250": "2024-03-05T10:00:00.25"},
		aRequest + withAgent + withHost + viaSearch + "format=HAProxy ¦ bytes=5120 ¦ duration=109",
	},
	"heroku.log": {
		map[string]string{"2024-03-05T10:00:00.250000+00:00": utcMillis},
		aRequest + withHost + "format=Heroku router ¦ agent=NULL ¦ bytes=5120 ¦ duration=19",
	},
	"iis-advanced.log": {
		map[string]string{"2024-03-05 10:00:00.250": "2024-03-05T10:00:00.25"},
		aRequest + withAgent + withHost + viaSearch + "format=W3C (IIS) ¦ duration=15 ¦ ignores-case=1",
	},
	"istio.log": {
		map[string]string{"2024-03-05T10:00:00.250Z": utcMillis},
		aRequest + withAgent + withHost + "format=Istio ¦ bytes=5120 ¦ duration=3",
	},
	"logstash.json": {
		map[string]string{"05/Mar/2024:10:00:00 +0000": utcSeconds},
		aRequest + withAgent + viaSearch + inBerlin + "format=Logstash JSON ¦ host=NULL ¦ bytes=5120 ¦ country=DE",
	},
	"nginx-proxy-manager.log": {
		map[string]string{"05/Mar/2024:10:00:00 +0000": utcSeconds},
		aRequest + withAgent + withHost + viaSearch + "format=Nginx Proxy Manager ¦ bytes=5120",
	},

	"amplitude.json": {
		map[string]string{"2024-03-05 10:00:00.250000": utcMillis, "2024-03-05 10:00:00": utcSeconds},
		anEvent + atCart + viaSearch + inBerlin + fromSpring + "format=Amplitude JSON ¦ event=[Amplitude] Page Viewed ¦ device=d1 ¦ id=e1 ¦ addr=203.0.113.7 ¦ " +
			"received=2024-03-05T10:00:01Z ¦ revenue=19.9 ¦ browser=Firefox ¦ os=Linux ¦ device-type=NULL ¦ country=Germany",
	},
	"ga4.json": {
		map[string]string{`"1709632800250000"`: epochMillis, "1709632800250000": epochMillis},
		anEvent + atCart + viaSearch + inBerlin + fromSpring + "format=GA4 JSON ¦ event=purchase ¦ device=d1 ¦ revenue=19.9 ¦ " +
			"browser=Firefox ¦ os=Linux ¦ device-type=desktop ¦ country=Germany",
	},
	"mixpanel.json": {
		map[string]string{"1709632800": epochWhole, "1709632800250": epochMillis, "1709632800.25": epochMillis},
		anEvent + atCart + viaSearch + inBerlin + fromSpring + "format=Mixpanel JSON ¦ event=$mp_web_page_view ¦ device=d1 ¦ id=e1 ¦ " +
			"received=2024-03-05T10:00:01(epoch) ¦ revenue=19.9 ¦ browser=Firefox ¦ os=Linux ¦ country=DE",
	},
	"posthog.json": {
		map[string]string{"2024-03-05T10:00:00.250000+00:00": utcMillis, "2024-03-05 10:00:00.250": utcMillis},
		anEvent + atCart + viaSearch + inBerlin + fromSpring + withAgent + "format=PostHog JSON ¦ event=$pageview ¦ device=d1 ¦ id=e1 ¦ addr=203.0.113.7 ¦ " +
			"received=2024-03-05T10:00:01Z ¦ revenue=19.9 ¦ browser=Firefox ¦ os=Linux ¦ device-type=Desktop ¦ country=DE",
	},
	"posthog.csv": {
		map[string]string{"2024-03-05 10:00:00.250": utcMillis},
		anEvent + atCart + `format=PostHog CSV ¦ event=$pageview ¦ device=d1 ¦ id=e1 ¦ properties={"team_id":"7","properties":{"plan":"free"}}`,
	},
	"rudderstack.json": {
		map[string]string{"2024-03-05T10:00:00.250Z": utcMillis},
		anEvent + atCart + viaSearch + withAgent + "format=Segment JSON ¦ event=page ¦ device=d1 ¦ id=e1 ¦ addr=203.0.113.7 ¦ received=2024-03-05T10:00:01Z",
	},
	"segment.json": {
		map[string]string{"2024-03-05T10:00:00.250Z": utcMillis, "2024-03-05T11:00:00+01:00": "2024-03-05T11:00:00+01:00"},
		anEvent + atCart + viaSearch + fromSpring + withAgent + "format=Segment JSON ¦ event=Order Completed ¦ device=d1 ¦ id=e1 ¦ addr=203.0.113.7 ¦ " +
			"received=2024-03-05T10:00:01Z ¦ revenue=19.9",
	},
	"segment-pages.csv": {
		map[string]string{"2024-03-05 10:00:00.250 UTC": utcMillis},
		anEvent + atCart + viaSearch + fromSpring + withAgent + "format=Segment CSV ¦ event=NULL ¦ device=d1 ¦ id=e1 ¦ addr=203.0.113.7",
	},
	"snowplow.tsv": {
		map[string]string{"2024-03-05 10:00:00.250": utcMillis},
		anEvent + atCart + viaSearch + inBerlin + fromSpring + withAgent + "format=Snowplow enriched TSV ¦ event=page_view ¦ device=d1 ¦ id=e1 ¦ " +
			"addr=203.0.113.7 ¦ received=2024-03-05T10:00:01Z ¦ revenue=19.90 ¦ browser=Firefox ¦ os=Linux ¦ device-type=Computer ¦ country=DE",
	},
	"snowplow.csv": {
		map[string]string{"2024-03-05 10:00:00.250": utcMillis, "2024-03-05T10:00:00.250Z": utcMillis},
		anEvent + atCart + viaSearch + inBerlin + fromSpring + withAgent + "format=Snowplow CSV ¦ event=page_view ¦ device=d1 ¦ id=e1 ¦ country=DE",
	},
	"umami.csv": {
		map[string]string{"2024-03-05 10:00:00": utcSeconds, "2024-03-05 10:00:00.25+00": utcMillis},
		anEvent + viaSearch + fromSpring + "format=Umami CSV ¦ request=/cart?x=1 ¦ event=pageview ¦ device=d1 ¦ id=e1 ¦ " +
			"browser=firefox ¦ os=Linux ¦ device-type=laptop ¦ country=DE ¦ region=DE-BE",
	},
}

func fullRecordNames(t testing.TB) (names []string) {
	entries, err := os.ReadDir("testdata/producers")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// fullRecord returns a file of testdata/producers, with the given time or, if that is empty, with one of its own.
func fullRecord(t testing.TB, name, time string) string {
	data, err := os.ReadFile(filepath.Join("testdata/producers", name))
	if err != nil || len(fullRecords[name].times) == 0 {
		t.Fatalf("%s is not among fullRecords, or can't be read: %v", name, err)
	}
	if time == "" {
		time = slices.Min(slices.Collect(maps.Keys(fullRecords[name].times)))
	}
	return strings.ReplaceAll(string(data), "TIME", time)
}

func TestFullRecordsOfEachProducer(t *testing.T) {
	for _, name := range fullRecordNames(t) {
		check(t, Options{}, fullRecord(t, name, ""), fullRecords[name].want)
		for logged, read := range fullRecords[name].times {
			check(t, Options{}, fullRecord(t, name, logged), "time="+read)
		}
	}
}

func TestEveryProducerIsTestedAndCanBeNamed(t *testing.T) {
	files := map[string]string{}
	for _, name := range fullRecordNames(t) {
		files[name] = fullRecord(t, name, "")
	}
	for _, file := range []string{base, albLine, elbLine, s3Line, example(t, "access/caddy.jsonl"), traefikLine, baseWith(`1 -`, `1 - [192.0.2.1] -`)} {
		files[file] = file
	}
	for _, p := range slices.Concat(accessProducers, eventProducers) {
		tested := false
		for name, file := range files {
			want, info := readAll(t, Options{}, file)
			if !strings.Contains(info.Name, p.name) {
				continue
			}
			flag := strings.Fields(p.flags)[0]
			if got, _ := readAll(t, Options{Format: flag}, file); !slices.EqualFunc(got, want, maps.Equal) {
				t.Errorf("%s with --log-format %s: got %q, want %q", name, flag, got, want)
			}
			tested = true
		}
		if !tested {
			t.Errorf("no file in testdata/producers is read as %s", p.name)
		}
	}
}

func TestDocsNameEveryFormat(t *testing.T) {
	page, err := os.ReadFile("../../docs/inputs.md")
	if err != nil {
		t.Fatal(err)
	}
	for flag := range namedChoices() {
		if !strings.Contains(string(page), "`"+flag+"`") {
			t.Errorf("docs/inputs.md lacks --log-format %s", flag)
		}
	}
}

// varied returns the file of a producer, followed by its last line with some texts replaced.
func varied(t *testing.T, name string, oldNew ...string) string {
	file := fullRecord(t, name, "")
	last := file[strings.LastIndexByte(file[:len(file)-1], '\n')+1:]
	changed := strings.NewReplacer(oldNew...).Replace(last)
	if changed == last {
		t.Fatalf("%s has none of %q", name, oldNew)
	}
	return file + changed
}

func TestOddLinesOfAccessProducers(t *testing.T) {
	f := checker(t, Options{})
	const ok = "status=200"
	f(varied(t, "haproxy.log", "10/0/30/69/109 200 5120", "-1/-1/-1/-1/+5 -1 +0"), ok, "status=- ¦ bytes=0 ¦ duration=5")
	f(varied(t, "haproxy.log", "10.0.0.4:33317", "2001:db8:0::7:33317"), ok, "addr=2001:db8::7")
	f(lines(`192.0.2.1:1 [05/Mar/2024:10:00:00.250] fe fe/<NOSRV> -1/-1/-1/-1/0 400 0 - - PR-- 1/1/0/0/0 0/0 "<BADREQ>"`), "format=HAProxy ¦ status=400 ¦ agent=NULL")
	f(lines("Proxy fe started.", "Server be/s1 is DOWN, reason: Layer4 timeout")+fullRecord(t, "haproxy.log", "")+"torn\n", ok, "reject=lacks")
	f(fullRecord(t, "heroku.log", "")+lines(`time=2024-03-05T10:00:00Z Started GET "/cart"`, `time=2024-03-05T10:00:00Z at=info method=GET`), ok, "reject=lacks path=")
	f(varied(t, "heroku.log", "at=info", `at=error code=H12 desc="Request timeout"`, "connect=1ms", "connect=", "status=200", "status=503"), ok, "status=503 ¦ duration=18")
	f(varied(t, "istio.log", "GET /cart?x=1 HTTP/1.1", "- - -", " 200 ", " 0 ")+"2024-03-05T10:00:00.1Z\tinfo\tads\tready\n", ok)
	f(varied(t, "envoy.json", `"/cart?x=1"`, "null", ":200", ":0"), ok)
	f(varied(t, "cloudflare.json", `"WorkerSubrequest":false`, `"WorkerSubrequest":true`), ok)
	f(varied(t, "azure-front-door.json", `Client":true`, `Client":false`), ok)
	f(varied(t, "akamai.json", `"reqPath":"cart"`, `"reqPath":"-"`, `"x=1"`, `"-"`), ok, "request=/")
	f(varied(t, "api-gateway.json", `"path":"/cart",`, "", `"resourcePath":"/{page}"`, `"routeKey":"GET /pets"`), ok, "request=/pets")
	f(`{"date":1709632800,"host":"192.0.2.1","user":"-","method":"GET","path":"/a","code":"404","size":"1"}`, "addr=192.0.2.1 ¦ host=NULL ¦ status=404")
	f(`[05/Mar/2024:10:00:00 +0000] 301 - GET http shop.example.com "/a" [Client 192.0.2.1] [Length 166] [Gzip -] "Demo/1.0" "-"`,
		"format=Nginx Proxy Manager ¦ status=301 ¦ addr=192.0.2.1 ¦ agent=Demo/1.0")
	f(`192.0.2.1 "-" "-" [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 512`, "format=common ¦ user=-")
	for requester, want := range map[string]string{
		"svc:cloudfront.amazonaws.com": "-", "cloudfront.amazonaws.com": "-", "arn:aws:iam::111122223333:user/jo": "arn:aws:iam::111122223333:user/jo",
	} {
		f(strings.Replace(s3Line, "192.0.2.1 -", "192.0.2.1 "+requester, 1), "user="+want+" ¦ duration=14")
	}
	const fields = "#Fields: date time cs-uri-stem cs(User-Agent) time-taken"
	f(lines(fields, "2024-03-05 10:00:00 /A Mozilla/5.0+(compatible;+Googlebot/2.1;++http://www.google.com/bot.html) 15"),
		"agent=Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html) ¦ request=/A ¦ ignores-case=1 ¦ duration=15")
	f(lines(fields+" x-edge-location", "2024-03-05\t10:00:00\t/A\tDemo%25201.0%2520(a+b)%\t0.5\tFRA"), "agent=Demo 1.0 (a+b)% ¦ duration=500")
	f(lines(fields, "#Software: Apache Tomcat/10.1", "2024-03-05 10:00:00 /A - 0.5"), "format=W3C ¦ ignores-case=NULL ¦ duration=500")
}

func TestOddLinesOfTrackers(t *testing.T) {
	f := checker(t, Options{})
	const ok = "user=1001"
	f(varied(t, "mixpanel.json", `"distinct_id":"1001"`, `"distinct_id":"$device:d1"`, `"$user_id":"1001",`, "", "https://www.example.org/", "$direct"),
		ok, "user=NULL ¦ device=d1 ¦ referer=NULL")
	f(varied(t, "posthog.json", `"$is_identified":true`, `"$is_identified":false`), ok, "user=NULL ¦ device=d1")
	f(varied(t, "amplitude.json", `"Web"`, `"iOS"`, `"Firefox"`, `"ios"`), ok, "browser=NULL ¦ os=ios")
	f(varied(t, "umami.csv", ",1,,", ",2,signup,"), ok, "event=signup")
	f(varied(t, "ga4.json", `"purchase_revenue":19.9`, `"purchase_revenue":null`), ok, "revenue=21.5")
	f(varied(t, "ga4.json", `"purchase_revenue":19.9`, `"purchase_revenue":null`, `"purchase"`, `"add_to_cart"`), ok, "revenue=NULL")
	f(`{"type":"screen","name":"Home","anonymousId":"d1","messageId":"e1","timestamp":"2024-03-05T10:00:00Z"}`, "event=screen ¦ request=Home")
	f(`{"event":"$pageview","distinct_id":"d1","uuid":"e1","timestamp":1709632800,"properties":"{\"$current_url\":\"/a\",\"n\":1}"}`,
		`format=PostHog JSON ¦ request=/a ¦ properties={"properties":{"n":1}}`)

	f(lines("collector_tstamp,derived_tstamp,event,se_action,page_url", `2024-03-05 10:00:00,\N,page_view,\N,/a`), "event=page_view ¦ time=2024-03-05T10:00:00Z ¦ properties=NULL")
	row := strings.Split(strings.TrimSuffix(fullRecord(t, "snowplow.tsv", ""), "\n"), "\t")
	row[slices.Index(strings.Fields(snowplowColumns), "se_action")] = "add_to_cart"
	f(lines(strings.Join(row, "\t"), strings.Join(row[:108], "\t"), strings.Join(row[:50], "\t")), "event=add_to_cart", "event=add_to_cart", "reject=fewer fields")
}

func TestPropertiesOfTrackers(t *testing.T) {
	for name, parts := range map[string][]string{
		"ga4.json":     {`"event_params":{"ga_session_id":1709632000,"page_title":"Cart","value":21.5}`, `"user_properties":{"plan":"free"}`, `"items":[{"item_id":"7"`},
		"segment.json": {`"properties":{"order_id":"o1","currency":"EUR","url":"https://shop.example.com/item/7","products":[{"sku":"7"}]}`},
		"snowplow.tsv": {`"page_title":"Cart"`, `"contexts":{"schema":"iglu:com.snowplowanalytics.snowplow/contexts/jsonschema/1-0-0","data":[{`},
	} {
		results, _ := readAll(t, Options{}, fullRecord(t, name, ""))
		for _, part := range parts {
			if got := results[0]["properties"]; !strings.Contains(got, part) || strings.Contains(got, "1001") {
				t.Errorf("%s: the properties lack %s, or have the user: %s", name, part, got)
			}
		}
	}
}

func TestAnyTableWithAnHTTPStatusIsAnAccessLog(t *testing.T) {
	f := checker(t, Options{})
	f(lines("timestamp,ip,method,url,status,user_agent", "1709632800,192.0.2.1,POST,/a,404,Demo/1.0"), "format=CSV access log ¦ kind=access ¦ method=POST ¦ status=404")
	f(lines("time\trequest\tstatus", "1709632800\t/a\t0", "1709632800\tGET /b HTTP/1.1\t200"), "format=TSV access log ¦ request=/a ¦ method=NULL", "request=/b ¦ method=GET")
	f(lines("timestamp,ip,url,status"))
	f(lines("ts,url,status,bytes", `1709632800,/a,NULL,\N`, "1709632800,/a,200,1"), "status=- ¦ bytes=0", "status=200")
	f(`{"time":1709632800000,"req":{"method":"GET","url":"/a","remoteAddress":"192.0.2.1"},"res":{"statusCode":404},"responseTime":12}`,
		"kind=access ¦ status=404 ¦ addr=192.0.2.1 ¦ duration=12")
	f(`{"ts":1709632800,"path":"/a","statusCode":404}`, "kind=access ¦ status=404")
	f(`{"ts":1709632800,"type":"nginx","ip":"192.0.2.1","method":"GET","path":"/a","status":404}`, "kind=access")
	f(lines("ts,user,url,status", "1709632800,1,/a,paid"), `kind=event ¦ properties={"status":"paid"}`)
	f(lines("ts,user,url,event,status", "1709632800,1,/a,buy,200"), "kind=event ¦ event=buy")
	f(`{"ts":1709632800,"event":"page_view","ip":"192.0.2.1","url":"/a","status":200}`, "kind=event")
	check(t, Options{Columns: []string{"ts", "ip", "url", "status"}}, lines("1709632800,192.0.2.1,/a,404"), "kind=access ¦ status=404")

	o := Options{Fields: map[string]string{
		"status": "st", "method": "m", "host": "h", "bytes": "b", "duration": "took_us", "forwarded": "via", "content-type": "ct",
	}}
	const want = "kind=access ¦ status=404 ¦ method=PUT ¦ host=shop.example ¦ bytes=7 ¦ duration=1.5 ¦ addr=192.0.2.1 ¦ content-type=text/css"
	check(t, o, lines("ts,url,type,ip,st,m,h,b,took_us,via,ct", "1709632800,/a,x,10.0.0.7,404,PUT,shop.example,7,1500,192.0.2.1,text/css"), want)
	check(t, o, `{"ts":1709632800,"url":"/a","st":404,"m":"PUT","h":"shop.example","b":7,"took_us":1500,"via":"192.0.2.1","ct":"text/css"}`, want)
	check(t, o, base, "status=200 ¦ method=GET ¦ bytes=10")
}

func TestNamesThatMatchASignatureByChance(t *testing.T) {
	const want = "time=2024-03-05T10:00:00(epoch) ¦ duration=4 ¦ request=/a"
	check(t, Options{}, `{"time":1709632800,"request_time":0.004,"http_method":"GET","request_id":"r1","path":"/a","status":200}`, want)
	check(t, Options{}, lines("time,request_time,http_method,request_id,path,status", "1709632800,0.004,GET,r1,/a,200"), want)
}

func TestAHeaderOf129KB(t *testing.T) {
	var header, row strings.Builder
	for i := 0; header.Len() < 129<<10; i++ {
		fmt.Fprintf(&header, "c%d,", i)
		row.WriteString(",")
	}
	check(t, Options{}, lines("A title", header.String()+"uid,ts,url", "x"+row.String()+"1,1709632800,/a"), `user=1 ¦ request=/a ¦ properties={"c0":"x"}`)
}
