//go:build integration

package integration

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/clickmill/clickmill/internal/rig"
)

// layoutFaults lists labels that overlap or are cut, and what is wider than the window.
const layoutFaults = `(() => {
  document.querySelectorAll("details").forEach(d => d.open = true);
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map(e => [e.textContent, e.getBoundingClientRect()]).filter(([, r]) => r.width);
    labels.forEach(([text, a], i) => {
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1) faults.push("cut: " + text);
      for (const [other, b] of labels.slice(0, i))
        if (a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1) faults.push(text + " overlaps " + other);
    });
  }
  for (const cell of document.querySelectorAll("td, th, dd"))
    if (cell.scrollWidth > cell.clientWidth + 1) faults.push("overflows: " + cell.textContent);
  document.querySelectorAll("script, img, iframe, a, [onerror], [onmouseover]").forEach(e => faults.push("markup: " + e.outerHTML));
  return faults;
})()`

var hostileNames = []string{
	"</script><img src=x onerror=alert(1)>", `" onmouseover="alert(1)`, "</title></svg><iframe src=x>", "{{.}}]]>&amp;",
	"/商品/" + strings.Repeat("很长的名字", 30), "/" + strings.Repeat("W", 3000),
}

func TestReportInChromium(t *testing.T) {
	var hostile string
	for user := range 40 {
		for step := range 4 {
			name := hostileNames[(user+step*step)%len(hostileNames)]
			hostile += fmt.Sprintf(`{"time":"2026-06-20T10:0%d:00Z","user":"u%d","url":%q,"referrer":%q}`+"\n", step, user, name, "http://<img src=x onerror=alert(1)>/")
			hostile += fmt.Sprintf(`{"time":"2026-06-20T11:00:00Z","user":"c%d","url":%q,"event":%q}`+"\n", user, "/?utm_source=x&utm_campaign="+url.QueryEscape(name), name)
		}
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(rig.Debian(t, "chromium", "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()

	for name, c := range map[string]struct {
		logs         func(*testing.T) string
		funnel, text string
		flags        []string
	}{
		"example": {func(t *testing.T) string { return example(t, "logs") }, "/,/cart,/checkout,/pay/done", "Visits are up", []string{"--from", "2026-06-16", "--goal", "event:purchase"}},
		"blog":    {func(t *testing.T) string { return rig.RealLogs(t, "course/access.log.gz") }, "/,/hadoop-family-roadmap/", "biggest drop-off", nil},
		"hostile": {func(t *testing.T) string { return write(t, t.TempDir()+"/log", hostile) }, strings.Join(hostileNames[:2], ","), hostileNames[0], []string{"--goal", hostileNames[0]}},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "report.html")
			clickmill(t, append([]string{"report", load(t, c.logs(t)), "--html", file, "--funnel", c.funnel}, c.flags...)...)
			browser, stop := chromedp.NewContext(allocator)
			defer stop()
			var mu sync.Mutex
			var events []string
			must(t, chromedp.Listen(browser, func(event any) {
				mu.Lock()
				defer mu.Unlock()
				switch event := event.(type) {
				case *network.EventRequestWillBeSent:
					events = append(events, event.Request.URL)
				case *log.EventEntryAdded:
					events = append(events, event.Entry.Text)
				case *runtime.EventExceptionThrown, *page.EventJavascriptDialogOpening:
					events = append(events, fmt.Sprintf("%+v", event))
				}
			}))
			must(t, chromedp.Do(browser, chromedp.Navigate("file://"+file)))
			for _, width := range []int64{1280, 820, 360} {
				must(t, chromedp.Do(browser, chromedp.EmulateViewport(width, 800)))
				faults, err := chromedp.Run(browser, chromedp.Evaluate[[]string](layoutFaults))
				must(t, err)
				text, err := chromedp.Run(browser, chromedp.Evaluate[string]("document.body.innerText"))
				must(t, err)
				if len(faults) > 0 || !strings.Contains(text, c.text) {
					t.Errorf("%d wide: %q; it shows %q: %v", width, faults, c.text, strings.Contains(text, c.text))
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if len(events) != 1 || events[0] != "file://"+file {
				t.Errorf("want one request, for the page, and no error: %q", events)
			}
		})
	}
}
