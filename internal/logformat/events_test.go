package logformat

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	first  = "kind=event ¦ user=1 ¦ time=2024-03-25T10:00:00 ¦ request=/a ¦ status=NULL ¦ method=NULL ¦ event=NULL"
	second = "user=2 ¦ time=2024-03-25T10:01:00 ¦ request=/b"
)

func TestUntidyTables(t *testing.T) {
	const head, a, b = "uid,event_time,url", "1,2024-03-25 10:00:00,/a", "2,2024-03-25 10:01:00,/b"
	clean := lines(head, a, b)
	for _, file := range []string{
		clean,
		strings.TrimSpace(clean),
		strings.ReplaceAll(clean, ",", ";"),
		strings.ReplaceAll(clean, ",", "\t"),
		strings.ReplaceAll(clean, ",", "\x01"),
		strings.ReplaceAll(clean, ",", " , "),
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "\n", ",,\n"),
		lines("sep=,", head, a, b),
		lines("Visits, by time", "Exported,05/03/2024,", ",,", "", head, a, ",,", `"","",""`, b, ",,"),
		lines("Columns: user, time, page", head, a, b),
		lines("\"A title\non two lines\",,", head, a, b),
		lines("# exported", "# "+head, a, "# the rest", b),
		lines("User ID,Event Time,URL", a, b),
		lines(`"uid","event_time","url"`, `"1","2024-03-25 10:00:00","/a"`, `2, "2024-03-25 10:01:00" ,/b`),
		lines(head+",note", a, b+",x"),
		lines(",uid,event_time,url", "0,"+a, "1,"+b),
		lines(head, a, byteOrderMark+head, b),
		lines(head, a, "url;ts;user", "/b;2024-03-25 10:01:00;2"),
		lines(a, head, b),
		lines("| uid | time | url |", "|---|:--|---|", "| 1 | 2024-03-25 10:00:00 | /a |", "| 2 | 2024-03-25 10:01:00 | /b |"),
		lines("uid,date,time,url", "1,2024-03-25,10:00:00,/a", "2,2024-03-25 00:00:00,10:01 AM,/b"),
		lines("uid,date,url", a, b),
	} {
		check(t, Options{}, file, first, second)
	}
	columns := Options{Columns: []string{"user_id", "ts", "page"}}
	for _, file := range []string{
		lines(a, b), strings.ReplaceAll(lines(a, b), ",", "\t"), lines("Visits 2024", a, b), lines("wer,wann,wo", a, b), clean,
		lines("page,user_id,ts", "/a,1,2024-03-25 10:00:00", "/b,2,2024-03-25 10:01:00"),
	} {
		check(t, columns, file, first, second)
	}
	check(t, columns, lines("1,2024-02-30 10:00:00,/a", b), "reject=the time", second)
	check(t, columns, lines(base), "kind=access")
	check(t, columns, lines("1,2,3", "4,5,6"), times(2, "reject=--columns")...)
}

func TestFieldsOfRows(t *testing.T) {
	f := func(rows string, wants ...string) {
		t.Helper()
		check(t, Options{}, "uid,ts,url,event\n"+strings.ReplaceAll(rows, "@", "1711360800"), wants...)
	}
	f(`1,@,"/a,""b""",pv`, `request=/a,"b" ¦ event=pv`)
	f("1,@,\"/a\r\n\n\",\"p\nv\"\r\n2,@,/b,pv", "request=/a\r\n\n ¦ event=p\nv", "request=/b")
	f(`1,@,/a?size=8",pv`, `request=/a?size=8"`)
	f(`1,@,"8" slate,pv`, `request="8" slate`)
	f(`,@," /a ",`, "user= ¦ request= /a  ¦ event=")
	f("1,@,\"/a,pv\n2,@,/b,pv\n3,@,\"/c\",pv\n", "reject=does not close ¦ at=13", "request=/b", "request=/c")
	f("1,@,\"/a,pv\n2,@,/b,pv\n", "reject=does not close", "request=/b")
	f(`1,@,/a,b,pv`, "reject=more fields")
	f(`1,@`, "reject=fewer fields")
	f(`1,,/a,pv`, "reject=the time is missing")
	f(`Total,,2,`, "reject=the time is missing")
	check(t, Options{}, "uid\tts\turl\n1\t1711360800\t\"a\n", `request="a`)
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a,;\t\"\n|é")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator")
		rows := [][]string{{"user", "ts", "page"}}
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			rows = append(rows, []string{text.Draw(t, "user"), "1711360800", text.Draw(t, "page")})
		}
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		results, _ := readAll(t, Options{}, file.String())
		got := rows[:1:1]
		for _, r := range results {
			got = append(got, []string{r["user"], "1711360800", r["request"]})
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", rows) {
			t.Fatalf("%q: got %q", file.String(), results)
		}
	})
}

func TestDayAndMonth(t *testing.T) {
	table := func(dates ...string) string {
		return "uid,url,time\n1,/a," + strings.Join(dates, " 10:00\n1,/a,") + " 10:00\n"
	}
	f := checker(t, Options{})
	f(table("05/03/2024"), "refuse=--time-format")
	f(table("05/03/2024", "25/03/2024"), "time=2024-03-05T10:00:00", "time=2024-03-25T10:00:00")
	f(table("05/03/2024", "05/25/2024"), "time=2024-05-03T10:00:00", "time=2024-05-25T10:00:00")
	f(table("05/03/2024", "05/25/2024", "25/05/2024"), "refuse=05/03/2024", "time=2024-05-25T10:00:00", "time=2024-05-25T10:00:00")
	check(t, Options{TimeFormat: "%m/%d/%Y"}, table("05/03/2024", "25/03/2024"), "time=2024-05-03T10:00:00", "reject=the time")
}

func TestFields(t *testing.T) {
	o := Options{Extra: []string{"device"}, Fields: map[string]string{
		"time": "Zeit", "user": "who.id", "page": "type", "session": "sid", "received": "got",
	}}
	const want = "time=2024-03-25T10:00:00 ¦ user=7 ¦ request=/a ¦ event=NULL ¦ session=s ¦ received=2024-03-25T10:00:00(epoch) ¦ device=d"
	check(t, o, lines("zeit,who.id,uid,type,sid,got,Device", "2024-03-25 10:00,7,8,/a,s,1711360800,d"), want)
	check(t, o, `{"Zeit":"2024-03-25 10:00","who":{"id":7},"uid":8,"type":"/a","sid":"s","got":1711360800,"device":"d"}`, want)
	check(t, o, lines("zeit,uid,type,sid,got", "2024-03-25 10:00,8,/a,s,"), times(2, `reject=no column "who.id"`)...)
	check(t, o, `{"ts":1711360800,"type":"/a"}`, `reject=no key "Zeit"`)
	f := checker(t, Options{})
	f(lines("uid,ts,url,session,received", "1,1711360800,/a,s,1711360800"), "session=NULL ¦ received=NULL")
	f(lines("uid,ts", "1,1711360800"), "user=1 ¦ request=NULL")
	f(lines("uid,date,uhrzeit,url", "1,2024-03-25,10:00,/a"), "reject=--field time=NAME")
}

func TestJSONEvents(t *testing.T) {
	const a, b = `{"uid":1,"time":"2024-03-25 10:00:00","url":"/a"}`, `{"URL":"\/b","x":[{"url":1}],"Event_Time":"2024-03-25 10:01","userId":"2"}`
	f := checker(t, Options{})
	for _, file := range []string{lines(a, b), a + "\r" + b, lines("[", "  "+a+",", "  "+b, "]"), lines("["+a+",", b+"]"), lines("// events", strings.ReplaceAll(a, `":`, `" : `), b)} {
		f(file, first, second)
	}
	for members, want := range map[string]string{
		`"user":"","ip":"192.0.2.1","url":"/a"`:            "user= ¦ addr=192.0.2.1",
		`"user":"-","url":"/a"`:                            "user=-",
		`"user":null,"url":"/a"`:                           "user=NULL",
		`"userId":null,"anonymousId":"x","type":"page"`:    "user=NULL ¦ device=x ¦ event=page ¦ request=NULL",
		`"type":"track","event":"buy"`:                     "event=buy",
		`"user":{"id":7},"page":{"path":"/a"}`:             "user=7 ¦ request=/a",
		`"user_id":12345678901234567890,"url":"/a"`:        "user=12345678901234567890",
		`"\u0075rl":"a\r\n\u0001\\N\ud83d\ude00\ud83d"`:    "request=a\r\n\x01\\N😀\uFFFD",
		`"url":"/a","x":NaN,"y":-Infinity`:                 "request=/a",
		`"uid":1,"pagina":"/a"`:                            "reject=--field page=NAME",
		`"url":"/a`:                                        "reject=not one whole JSON object",
		`"url":/a`:                                         "reject=not one whole JSON object ¦ at=23",
		`"url":"/a"}{"url":"/b"`:                           "reject=not one whole JSON object",
		`"url":"/a","x":[1,}`:                              "reject=not one whole JSON object",
		`"url":"/a","x":` + nested(maxDepth-1):             "request=/a",
		`"url":"/a","x":` + nested(maxDepth):               "reject=nested more than 64",
		`"url":"/a","x":` + strings.Repeat("[", MaxLine/2): "reject=nested more than 64",
	} {
		f(lines(a, `{"ts":1711360800,`+members+`}`), first, want)
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }

func TestWhatEncodingJSONWritesIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := rapid.String().Draw(t, "page")
		line, err := json.Marshal(map[string]any{"ts": 1711360800, "url": page, "x": rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "x")})
		if results, _ := readAll(t, Options{}, string(line)); err != nil || len(results) != 1 || results[0]["request"] != page {
			t.Fatalf("%s: got %q, %v", line, results, err)
		}
	})
}

func TestKeysThatNeverRepeatAreForgotten(t *testing.T) {
	c, err := new(Options).compiled()
	if err != nil {
		t.Fatal(err)
	}
	p := c.formatOf(otherEventLog).newParser().(*jsonParser)
	for i := range 3 * maxKeys {
		if !p.hasNeededKeys(fmt.Appendf(nil, `{"a%d":1,"b%[1]d":1,"ts":1711360800,"url":"/a"}`, i)) || len(p.root.children) > maxKeys {
			t.Fatalf("line %d is not read, or %d keys are kept", i, len(p.root.children))
		}
	}
}

func TestAppLines(t *testing.T) {
	const common = `"common":{"mid":"m","uid":"7","sid":"s"},`
	line := func(members string) string { return `{` + members + `,"ts":1711360800250}` }
	home := line(common + `"page":{"page_id":"home"}`)
	for members, want := range map[string]string{
		common + `"page":{"page_id":"home"}`:                "kind=app ¦ time=2024-03-25T10:00:00.25(epoch) ¦ user=7 ¦ event=page_view ¦ request=home ¦ session=NULL",
		common + `"page":{"item":5,"page_id":"p"},"err":{}`: "event=page_view ¦ request=p?item=5",
		common + `"start":{},"err":{},"page":null`:          "event=start ¦ request=NULL",
		common + `"err":{"msg":"x"}`:                        "event=error",
		common + `"actions":[{}]`:                           "event=action",
		`"common":{"mid":"m"},"start":{}`:                   "user=NULL ¦ device=m",
		`"common":{"mid":"m","uid":""},"start":{}`:          "user= ¦ device=m",
		`"common":{"mid":"m","uid":null},"start":{}`:        "user=NULL ¦ device=m",
		common + `"actions":[]`:                             "reject=none of page",
		common + `"page":"home"`:                            "reject=are objects",
		common + `"start":{},"displays":{}`:                 "reject=arrays of objects",
		`"page":{"page_id":"home"}`:                         "reject=no common",
	} {
		check(t, Options{}, lines(home, line(members)), "format=app log", want)
	}
	check(t, Options{}, lines(home, `{`+common+`"start":{}}`), "kind=app", "reject=the time is missing")
	o := Options{Extra: []string{"mid"}, Fields: map[string]string{"session": "common.sid", "time": "when"}}
	check(t, o, home, "kind=app ¦ session=s ¦ mid=m")
}
