package redact

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
)

func newRedactor() *Redactor {
	return New(&settings.Settings{Redact: []string{"card-no"}, UID: []string{"query:member+addr", "query:auth"}})
}

// A case marks each secret as <secret>, and wants Mark there.
func split(marked string) (input, want string) {
	for i, part := range strings.Split(strings.ReplaceAll(marked, ">", "<"), "<") {
		input += part
		if i%2 == 1 {
			part = Mark
		}
		want += part
	}
	return input, want
}

var urlCases = []string{
	"/reset?token=<abc123>&email=<jo%40example.com>",
	"/a?token_count=3&my_token=1&token=&key=2&q=a%3Db&x=100%",
	"/a?API-Key=<a;b=c?d>&Card_No=<4111>#access_token=<x>&state=1",
	"/a?user%5Bpassword%5D=<x>&user[name]=jo&amp;%74oken=<y>&a=1;pwd=<z>",
	"/cart;jsessionid=<1F>/x?a=1",
	"/#/reset?token=<x>",
	"https://<jo:p@ss>@example.com/a@b.com/@jo",
	"/a?<jo@example.com>&to=<jo.b+x@mail.example.co.uk>,<al@example.org>&img=logo@2x.png&v=react@18.2.0",
	"/login?next=/reset?token=<x>",
	"/login?next=%2Freset%3Fa%3D1%26token%3D<x>%26b%3D2&c=3",
	"/login?next=%252Freset%253Ftoken%253D<x>&to=<jo%2540example.com>",
	"/go?url=https%3A%2F%2F<jo%3Apw>%40example.com%2F",
	"/a?data=%7B%22password%22%3A%22<x>%22%7D",
	"/a?member=jo@example.com&auth=7",
}

func TestRequestsAndReferers(t *testing.T) {
	for _, marked := range urlCases {
		input, want := split(marked)
		logged := []byte(input)
		record := model.Record{Request: logged, Referer: logged}
		newRedactor().Record(&record)
		if string(record.Request) != want || string(record.Referer) != want || string(logged) != input {
			t.Errorf("%s became %s and %s, want %s", logged, record.Request, record.Referer, want)
		}
	}
}

func redactProperties(r *Redactor, properties []byte) []byte {
	record := model.Record{Attributes: model.Attributes{}.Add(model.Properties, properties).Add(model.City, []byte("Oslo"))}
	r.Record(&record)
	if string(record.Attributes.Get(model.City)) != "Oslo" {
		return nil
	}
	return record.Attributes.Get(model.Properties)
}

func TestProperties(t *testing.T) {
	for input, want := range map[string]string{
		`{"a":"token","token_count":3,"email":"jo@example.com","token":null}`: "",
		`{"Password":"a\"b","n":1}`:                          `{"Password":"REDACTED","n":1}`,
		`{"l":[{"otp":123456}],"cookie":{"a":["}"]},"z":2}`:  `{"l":[{"otp":"REDACTED"}],"cookie":"REDACTED","z":2}`,
		`{"cs(Cookie)":"a=1","http_authorization":"Basic"}`:  `{"cs(Cookie)":"REDACTED","http_authorization":"REDACTED"}`,
		`{"url":"https:\/\/a.example\/?x=1\u0026token=abc"}`: `{"url":"https://a.example/?x=1&token=REDACTED"}`,
		`{"search":"?email=jo%40example.com"}`:               `{"search":"?email=REDACTED"}`,
		`{"body":"{\"secret\":\"x\"}","form":"a=1&pwd=x"}`:   `{"body":"{\"secret\":\"REDACTED\"}","form":"a=1&pwd=REDACTED"}`,
	} {
		if want == "" {
			want = input
		}
		if got := redactProperties(newRedactor(), []byte(input)); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

var pairCases = []string{
	`{"headers":[{"name":"Host","value":"a"},{"name":"Authorization","value":"<Bearer x>"}]}`,
	`{"key":"password","value":"<x>","n":1}`,
	`{"l":[{"Value":"<x>","a":{"value":1},"Name":"X-Api-Key"},{"k":"otp","v":"<1>"}]}`,
	`{"field": "user[password]", "old_value": "<a>" , "newValue": "<b>"}`,
	`{"l":[["a","b"], [ "token","<x>"]]}`,
	`{"rawHeaders":["Host","a","Cookie","<a=1>"]}`,
	`{"body":"[{\"name\":\"pwd\",\"value\":\"<x>\"}]"}`,
}

func TestPairs(t *testing.T) {
	cases := map[string]string{
		`{"key":"token","value":{"string_value":"x"},"z":1}`: `{"key":"token","value":"REDACTED","z":1}`,
		`{"name":"cookie","values":["a","b"]}`:               `{"name":"cookie","values":"REDACTED"}`,
	}
	for _, marked := range append([]string{
		`{"headers":["Cookie: <a=1; b=2>","Host: a","Authorization: <Bearer x>"]}`,
		`{"request_headers":"Host: a\r\nAuthorization: <Bearer x>\r\nAccept: b"}`,
		`{"name":"token_count","value":3,"tags":["auth","web"],"title":"Cookies: a recipe"}`,
		`{"l":[{"name":"token"},{"value":1},{"name":"token","value":null}]}`,
	}, pairCases...) {
		input, want := split(marked)
		cases[input] = want
	}
	for input, want := range cases {
		if got := redactProperties(newRedactor(), []byte(input)); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, marked := range pairCases {
		input, _ := split(marked)
		if got := newRedactor().Line([]byte(input[:len(input)-1]), nil); string(got) != Mark {
			t.Errorf("the rejected line is %s", got)
		}
	}
}

func TestReplaceMembersOffersPairs(t *testing.T) {
	input, want := split(`{"ip":"<1>","l":[{"name":"ip","value":"<2>"},["ip","<3>"],{"name":"id","value":"4"}]}`)
	got := ReplaceMembers(nil, []byte(input), func(name, _ []byte) []byte {
		return map[string][]byte{"ip": []byte(Mark)}[string(name)]
	})
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLines(t *testing.T) {
	for _, marked := range append([]string{
		`192.0.2.1 - - [05/Mar/2024:10:00 "GET /reset?token=<abc>&email=<jo%40example.com> HTTP/1.1" "https://<a:b>@example.com/"`,
		`{"url":"/a","token_count": 3, "password": "<a\"b c>", "api_key":"<cut sho>`,
		`{"log":"{\"secret\":\"<a b>\",\"n\":1}"}`,
		`{"event":"auth","name":"jo","n":`,
		`{"headers":{"Cookie":<["a=1; b=2"]}}>`,
		`1,"{""token"":""<a b>""}",3`,
		`{'token': '<x>'} password="<a b>" pwd=<x> n=1 "Authorization: <Bearer x>" 7`,
	}, urlCases...) {
		input, want := split(marked)
		if got := newRedactor().Line([]byte(input), []string{"time", "url"}); string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got := newRedactor().Line([]byte(`{"u":"/?a=1\u0026token=x"`), nil); string(got) != `{"u":"/?a=1&token=REDACTED"` {
		t.Errorf("got %s", got)
	}
	if got := newRedactor().Line([]byte("jo,hunter2"), []string{"user", "Password"}); string(got) != Mark {
		t.Errorf("got %s", got)
	}
}

// FuzzRedactor checks that redacting again changes nothing, as a rebuild needs, and that text stays clean and JSON valid.
func FuzzRedactor(f *testing.F) {
	for _, marked := range slices.Concat(urlCases, pairCases) {
		input, _ := split(marked)
		f.Add([]byte(input))
	}
	f.Add([]byte(`{"token":[1],"u":"/?a=%7B%22pwd%22:1%7D\n"}`))
	r := newRedactor()
	f.Fuzz(func(t *testing.T, text []byte) {
		r.Line(text, nil)
		text = model.AppendClean(nil, text)
		record := model.Record{Request: text}
		r.Record(&record)
		once := bytes.Clone(record.Request)
		record.Request = once
		r.Record(&record)
		if !bytes.Equal(once, record.Request) || !bytes.Equal(once, model.AppendClean(nil, once)) {
			t.Errorf("%q became %q, and then %q", text, once, record.Request)
		}
		if json.Valid(text) && !json.Valid(redactProperties(r, text)) {
			t.Errorf("%s became %s", text, redactProperties(r, text))
		}
	})
}

func TestTheManualHasEveryName(t *testing.T) {
	manual, err := os.ReadFile("../../docs/personal-data.md")
	if err != nil {
		t.Fatal(err)
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if !strings.Contains(oneLine(string(manual)), "`"+oneLine(secretNames)+"`") {
		t.Errorf("docs/personal-data.md lacks `%s`", oneLine(secretNames))
	}
}
