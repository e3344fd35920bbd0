//go:build integration && unix

package integration

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/clickmill/clickmill/internal/rig"
)

const (
	// headersFormat also logs the headers that say what a request was for.
	headersFormat = `log_format headers '$remote_addr [$time_local] "$request" $status $body_bytes_sent "$http_user_agent" ` +
		`"$http_x_forwarded_for" "$sent_http_content_type" "$http_sec_purpose" "$http_sec_fetch_dest"';`

	originConfig = `daemon off; master_process off; pid DIR/pid; error_log stderr; events {}
http {
  client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
  types { text/html html php; text/css css; text/javascript js; image/svg+xml svg; application/zip zip; }
  default_type application/json;
  log_format main '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" "$http_x_forwarded_for"';
  ` + headersFormat + `
  access_log DIR/main.log main; access_log DIR/headers.log headers;
  server { listen ORIGIN; root DIR/site; }
}`

	// The proxy has an address of its own, and checks the home page twice a second.
	proxyConfig = `defaults
  mode http
  timeout client 30s
  timeout connect 30s
  timeout server 30s
listen site
  bind PROXY
  option forwardfor
  option httpchk GET /
  server origin ORIGIN source 127.0.0.5 check inter 500ms fall 100
`

	// Headless Chromium says so in its agent, and is rightly taken for a bot.
	chromeAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

func writeSite(t *testing.T, dir string) {
	page := `<!doctype html><title>Shop</title><link rel="stylesheet" href="/style.css"><link rel="icon" href="/logo.svg">
<script src="/app.js"></script><img src="/logo.svg"><a id="guide" href="/guide.zip">Guide</a>` + strings.Repeat("<p>Text</p>", 30)
	for name, text := range map[string]string{
		"index.html": page, "about/index.html": page, "item.php": page, "next.html": page, "part.html": page,
		"live.html": page + `<link rel="prefetch" href="/next.html"><script>fetch("/part.html"); fetch("/stock")</script>`,
		"app.js":    `fetch("/api/cart"); fetch("/seen?page=" + location.pathname, {cache: "no-store"})`,
		"style.css": "p { color: teal }", "logo.svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`, "guide.zip": strings.Repeat("PK", 500),
		"api/cart": `{"items":[]}` + strings.Repeat(" ", 500), "stock": `{"left":3}`, "seen": "{}",
	} {
		write(t, dir+"/"+name, text)
	}
}

func TestChromiumBehindAProxyGivesThePagesThatItWasSentTo(t *testing.T) {
	dir, origin, proxy := t.TempDir(), rig.FreeAddr(t), rig.FreeAddr(t)
	writeSite(t, dir+"/site")
	fill := strings.NewReplacer("DIR", dir, "ORIGIN", origin, "PROXY", proxy).Replace
	nginx := rig.Start(t, exec.Command(rig.Debian(t, "nginx", "nginx-light"), "-e", "stderr", "-c", write(t, dir+"/nginx.conf", fill(originConfig))))
	nginx.AwaitURL("http://" + origin + "/")
	haproxy := rig.Start(t, exec.Command(rig.Debian(t, "haproxy", "haproxy"), "-db", "-f", write(t, dir+"/haproxy.cfg", fill(proxyConfig))))
	haproxy.AwaitURL("http://" + proxy + "/")

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(rig.Debian(t, "chromium", "chromium")), chromedp.UserAgent(chromeAgent),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()

	// check waits until a log has some texts, and compares the page views in a copy of it.
	check := func(name string, awaited, wantPages []string, flags ...string) {
		t.Helper()
		var log string
		nginx.Await(func() bool {
			text, _ := os.ReadFile(dir + "/" + name)
			log = string(text[:strings.LastIndexByte(string(text), '\n')+1])
			return !slices.ContainsFunc(awaited, func(text string) bool { return !strings.Contains(log, text) })
		})
		var pages []string
		for _, row := range tablesOf(t, load(t, write(t, t.TempDir()+"/"+name, log), flags...))["ods_click_pageviews"] {
			values := strings.Split(row, "|")
			if uid := values[12]; uid != "127.0.0.1" {
				t.Errorf("%s: the visitor is %s, not the browser's address", name, uid)
			}
			pages = append(pages, values[13])
		}
		slices.Sort(pages)
		if !slices.Equal(pages, wantPages) {
			t.Errorf("got the pages %q, want %q, from\n%s", pages, wantPages, log)
		}
	}

	for _, request := range []string{"/?utm_source=mail", "/about/", "/item.php?id=1&ref=about", "/item.php?id=2"} {
		must(t, chromedp.Do(tab, chromedp.Navigate("http://"+proxy+request)))
	}
	_, err := chromedp.Call(tab, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: t.TempDir(),
	})
	must(t, err)
	_, err = chromedp.Run(tab, chromedp.Evaluate[bool](`document.getElementById("guide").click(), true`))
	must(t, err)
	pages := []string{"/", "/about/", "/item.php?id=1", "/item.php?id=2"}
	check("main.log", []string{"/style.css", "/api/cart", "/seen?", "/guide.zip", "GET / HTTP/1.0"}, pages)

	// Only the headers tell these calls from pages.
	must(t, chromedp.Do(tab, chromedp.Navigate("http://"+proxy+"/live.html")))
	check("headers.log", []string{"/next.html", "/part.html", "/stock"}, append(pages, "/live.html"), "--log-format", headersFormat)
}
