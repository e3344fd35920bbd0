package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/urls"
)

const browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

func newRules(t testing.TB, change func(*settings.Settings)) *Rules {
	t.Helper()
	s := settings.Default()
	if change != nil {
		change(&s)
	}
	if err := s.Normalize(); err != nil {
		t.Fatal(err)
	}
	r, err := New(&s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// get returns a person's request, as an access log has it.
func get(request string) *model.Record {
	return &model.Record{
		HasMethod: true, Method: []byte("GET"), Status: 200, Bytes: 5120,
		Addr: []byte("192.0.2.1"), User: []byte("-"), Request: []byte(request), Referer: []byte("-"), Agent: []byte(browser),
	}
}

func with(record *model.Record, attribute model.Attribute, text string) *model.Record {
	record.Attributes = record.Attributes.Add(attribute, []byte(text))
	return record
}

func expectReason(t *testing.T, r *Rules, record *model.Record, want string) {
	t.Helper()
	r.Apply(record)
	if got := string(ReasonText(record)); got != want || record.Valid != (want == "") {
		t.Errorf("%s with %q from %q: got reason %q, want %q", record.Request, record.Attributes, record.Agent, got, want)
	}
}

func TestReasonsByRequest(t *testing.T) {
	r := newRules(t, nil)
	for want, requests := range map[string]string{
		"": `/ /css /a.html /index.php?id=1 /api /api/ /api/users/ /api/index.html /apiary/bees /tags/graphql /metrics/q3 /health
			/feedback /search?q=a.pdf /a#b.css /my-wp-admin/ /?feed=mine /about?x_rsc=1`,
		"asset": `/a.CSS?v=1 /a.js;jsessionid=7 /a%2Epng /robots.txt /blog/feed/ /?feed=rss2 /WebResource.axd?d=1 /site.webmanifest
			/_next/image?url=x /_next/a.pdf /api/a.json https://example.com/a.js`,
		"download": `/guide.pdf /a.tar.gz /a.JAR /notes.txt /.env /api/export.csv /.well-known/security.txt`,
		"background": `/api/cart /API/cart?x=/ /graphql /graphql/ /metrics /healthz /about?_rsc=k3 /a?x=1&_rsc /wp-admin/ /wp-admin/post.php
			/blog/wp-json/wp/v2/posts /xmlrpc.php /wp-login.php?action=register /.well-known/acme-challenge/x /?wc-ajax=cart`,
	} {
		for request := range strings.FieldsSeq(requests) {
			expectReason(t, r, get(request), want)
		}
	}
}

func TestReasonsByHeader(t *testing.T) {
	r := newRules(t, nil)
	for _, c := range []struct {
		request     string
		header      model.Attribute
		value, want string
	}{
		{"/tags/node.js", model.ContentType, "text/html", ""},
		{"/a.pdf", model.ContentType, "Text/HTML;%20charset=utf-8", ""},
		{"/a", model.ContentType, "application/xhtml+xml", ""},
		{"/a.js", model.ContentType, "-", "asset"},
		{"/a", model.ContentType, "application/json; charset=utf-8", "asset"},
		{"/a", model.ContentType, "application/rss+xml", "asset"},
		{"/avatar/7", model.ContentType, "image/png", "asset"},
		{"/_next/a", model.ContentType, "text/html", "asset"},
		{"/a", model.ContentType, "application/vnd.openxmlformats-officedocument.wordprocessingml.document", "download"},
		{"/a.js", model.ContentType, "application/pdf", "download"},
		{"/xmlrpc.php", model.ContentType, "text/html", "background"},
		{"/a", model.SecPurpose, "prefetch;prerender", "background"},
		{"/a", model.SecFetchDest, "empty", "background"},
		{"/a", model.SecFetchDest, "document", ""},
		{"/a", model.RequestedWith, "XMLHttpRequest", "background"},
		{"/a", model.RequestedWith, "com.facebook.katana", ""},
	} {
		expectReason(t, r, with(get(c.request), c.header, c.value), c.want)
	}
}

func TestATinyAnswerToAQueryIsBackground(t *testing.T) {
	r := newRules(t, nil)
	for _, c := range []struct {
		request       string
		status, bytes int64
		want          string
	}{
		{"/a?x=1", 200, 1, "background"}, {"/a?x=1", 200, 199, "background"},
		{"/a?x=1", 200, 200, ""}, {"/a?x=1", 200, 0, ""}, {"/a?x=1", 304, 150, ""}, {"/a", 200, 150, ""},
	} {
		record := get(c.request)
		record.Status, record.Bytes = c.status, c.bytes
		expectReason(t, r, record, c.want)
	}
}

func TestTheFirstFailedTestIsTheReason(t *testing.T) {
	r := newRules(t, func(s *settings.Settings) {
		s.UID = []string{"user"}
		s.ExcludeAddr = []string{"192.0.2.1"}
	})
	record := get("/api/a.pdf.css")
	record.Method, record.Status, record.Agent = []byte("POST"), 404, []byte("-")
	for _, step := range []struct {
		want string
		mend func()
	}{
		{"method", func() { record.Method = []byte("GET") }},
		{"status", func() { record.Status = 200 }},
		{"asset", func() { record.Request = []byte("/api/a.pdf") }},
		{"download", func() { record.Request = []byte("/api/a") }},
		{"background", func() { record.Request = []byte("/a") }},
		{"bot", func() { record.Agent = nil }},
		{"excluded", func() { record.Addr = nil }},
		{"no_visitor", func() { record.User = []byte("jo") }},
	} {
		expectReason(t, r, record, step.want)
		step.mend()
	}
	expectReason(t, r, record, "")
}

func TestEventsAreBotsOnlyByName(t *testing.T) {
	r := newRules(t, nil)
	for _, c := range []struct{ event, request, agent, want string }{
		{"page_view", "/a.pdf", "python-requests/2.31", ""},
		{"purchase", "/api/order", "", ""},
		{"page_view", "/a", "Googlebot/2.1", "bot"},
		// With no type, a line is any request.
		{"", "/a", "python-requests/2.31", "bot"},
		{"", "/a.css", browser, "asset"},
	} {
		record := &model.Record{Kind: model.EventLog, User: []byte("jo"), Request: []byte(c.request), Agent: append([]byte{}, c.agent...)}
		if c.event != "" {
			record.Event = []byte(c.event)
		}
		expectReason(t, r, record, c.want)
	}
}

func TestPages(t *testing.T) {
	r := newRules(t, func(s *settings.Settings) { s.PageParams = []string{"sku"} })
	for request, want := range map[string]string{
		"/a?id=1#top":                          "/a",
		"/?utm_source=x":                       "/",
		"/?id=&p=12":                           "/?p=12",
		"/index.php?title=A%5fb&x=1&amp;cat=3": "/index.php?cat=3&title=A_b",
		"/Show.ASPX?ID=4":                      "/Show.ASPX?ID=4",
		"/?page=about":                         "/?page=about",
		"/?page=2":                             "/",
		"/item?id=1&sku=7":                     "/item?sku=7",
		"/a%2fb%7E%41%zz%4":                    "/a%2Fb~A%zz%4",
		"/%2541":                               "/%2541",
		"/a;JSESSIONID=1F/b;v=2":               "/a/b;v=2",
		"/shop.do;jsessionid=1F?id=3":          "/shop.do?id=3",
		"https://Example.com:8443":             "/",
		"https://example.com?p=1#/a":           "/?p=1#/a",
		"/app?utm_source=x#!/cart?x=1&sku=2":   "/app#!/cart?sku=2",
		"/go?to=https://example.com/":          "/go",
		"good_detail":                          "good_detail",
		"?x=1":                                 "",
	} {
		if got := r.Page(get(request)); string(got) != want || got == nil {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
	onIIS := with(get("/Shop/Caf%c3%a9%41.aspx?ID=Ab"), model.CaseInsensitivePath, "1")
	if got := string(r.Page(onIIS)); got != "/shop/caf%C3%A9a.aspx?id=Ab" {
		t.Errorf("on IIS: got %q", got)
	}
}

// FuzzPage checks that naming a page leaves the request alone, and keeps clean text clean.
func FuzzPage(f *testing.F) {
	f.Add("https://a@b:1/%41%0a;jsessionid=1/x.php?id=%&amp;p=1#!/%7e?sku=1")
	r := newRules(f, func(s *settings.Settings) { s.PageParams = []string{"sku"} })
	f.Fuzz(func(t *testing.T, request string) {
		request = string(model.AppendClean(nil, []byte(request)))
		record := get(request)
		page := r.Page(record)
		if string(record.Request) != request || string(model.AppendClean(nil, page)) != string(page) || len(page) > len(request) {
			t.Errorf("%q became %q, with the page %q", request, record.Request, page)
		}
		r.Apply(record)
	})
}

func TestVisitors(t *testing.T) {
	r := newRules(t, nil)
	const addr = "192.0.2.1"
	for _, c := range []struct{ user, device, want string }{
		{"jo", "d1", "jo"}, {"", "d1", "d1"}, {`""`, "d1", "d1"}, {"NaN", "d1", "d1"}, {`\N`, "d1", "d1"}, {"Anonymous", "d1", "d1"},
		{"[object Object]", "00000000-0000-0000-0000-000000000000", addr}, {"nil", "NULL", addr},
		{"0", "d1", "d1"}, {"0.0", "d1", "d1"}, {"0", "none", "0"},
		{"1001.0", "", "1001"}, {"", "1000.00", "1000"}, {"1000", "", "1000"}, {"1001.50", "", "1001.50"}, {"v1.0", "", "v1.0"},
		{"svc:cloudfront.amazonaws.com", "", addr}, {"AmazonS3", "", addr},
		{"arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1", "", addr},
		{"arn:aws:iam::123456789012:user/jo", "", "arn:aws:iam::123456789012:user/jo"},
	} {
		record := get("/")
		record.User, record.Device = []byte(c.user), []byte(c.device)
		r.Apply(record)
		if string(record.UID) != c.want {
			t.Errorf("%+v: got %q", c, record.UID)
		}
	}
	if user := User(&model.Record{User: []byte("7.0"), Device: []byte("7")}); user != nil {
		t.Errorf("the device id was taken for the user %q", user)
	}
}

func TestInternalReferers(t *testing.T) {
	r := newRules(t, func(s *settings.Settings) { s.Sites = []string{"https://www.Example.org/"} })
	for _, c := range []struct {
		referer, host string
		want          bool
	}{
		{"https://Blog.Example.co.uk/a", "www.example.co.uk", true},
		{"https://other.co.uk/", "www.example.co.uk", false},
		{"https://a.github.io/", "b.github.io", false},
		{"https://shop.example.org/", "", true},
		{"https://example.org.evil.example/", "", false},
		{"-", "-", false},
	} {
		host := urls.LowerHost([]byte(c.referer))
		if r.IsInternal(host, []byte(c.host)) != c.want || string(host) != strings.ToLower(string(host)) {
			t.Errorf("%+v: wrong, with the host %q", c, host)
		}
	}
}

func TestRepeatsOfEvents(t *testing.T) {
	event := func(id, properties string) *model.Record {
		return with(with(&model.Record{Event: []byte("add")}, model.EventID, id), model.Properties, properties)
	}
	for _, c := range []struct {
		a, b *model.Record
		want bool
	}{
		{event("1", `{"x":1}`), event("1", `{"x":2}`), true},
		{event("1", `{}`), event("2", `{}`), false},
		{event("null", `{"x":1}`), event("null", `{"x":2}`), false},
		{event("", `{"x":1,"y":2}`), event("", `{"y":2,"x":1}`), true},
		{event("", `{"x":1,"y":2}`), event("", `{"x":2,"y":1}`), false},
		{event("", `{"sentAt":1,"c":{"client_ts":1,"TIME":1}}`), event("", `{"sentAt":2,"c":{"client_ts":2,"TIME":2}}`), true},
		{event("", `{"c":{"format":1}}`), event("", `{"c":{"format":2}}`), false},
		{event("", `{"points":1}`), event("", `{"points":2}`), false},
	} {
		if got := RepeatKey(c.a) == RepeatKey(c.b); got != c.want {
			t.Errorf("%q and %q: got %v", c.a.Attributes, c.b.Attributes, got)
		}
	}
}

func TestTheManualHasEveryList(t *testing.T) {
	manual, err := os.ReadFile("../../docs/counting.md")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(string(manual)), " ")
	for _, list := range []string{
		assetEndings, assetFolders, downloadEndings, backgroundPaths, backgroundFolders, wordPressEndings, wordPressFolders,
		backgroundParameters, strings.Join(scriptEndings, " "), strings.Join(contentParameters, " "),
	} {
		list = strings.Join(strings.Fields(list), " ")
		if !strings.Contains(text, "`"+list+"`") {
			t.Errorf("docs/counting.md lacks `%s`", list)
		}
	}
}

func BenchmarkApplyAndPage(b *testing.B) {
	r := newRules(b, nil)
	records := []*model.Record{get("/item/1234.html"), get("/static/9f3a.css?v=3"), get("/blog/a-long-title-of-a-post/?utm_source=x"), get("/")}
	for i := 0; b.Loop(); i++ {
		record := records[i%len(records)]
		r.Apply(record)
		r.Page(record)
	}
}
