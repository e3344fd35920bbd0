package enrich

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/rig"
)

const (
	webKit       = " AppleWebKit/537.36 (KHTML, like Gecko) "
	chrome       = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit + "Chrome/128.0.0.0 Safari/537.36"
	chromePhone  = "Mozilla/5.0 (Linux; Android 14; K)" + webKit + "Chrome/128.0.0.0 Mobile Safari/537.36"
	iPhoneWebKit = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
)

// people maps agents to their browser, its version, system, its version and device.
var people = map[string]string{
	chrome:                    "Chrome|128.0|Windows|10|desktop",
	chrome + " Edg/127.1.0.0": "Edge|127.1|Windows|10|desktop",
	chrome + " OPR/112.0.0.0": "Opera|112.0|Windows|10|desktop",
	chromePhone:               "Chrome|128.0|Android|14|phone",
	chromePhone + " (Ecosia android@150.0.0.0)":                          "Ecosia||Android|14|phone",
	chromePhone + " MicroMessenger/8.0.49":                               "WeChat|8.0|Android|14|phone",
	chromePhone + " Instagram 340.0 Android (34/14; CUBOT; P80)":         "Instagram|340.0|Android|14|phone",
	strings.Replace(chromePhone, "; K)", "; Robot Scanner 5)", 1):        "Chrome|128.0|Android|14|phone",
	strings.Replace(chromePhone, "Mobile ", "", 1):                       "Chrome|128.0|Android|14|tablet",
	strings.Replace(chromePhone, "Chrome", "SamsungBrowser/25.0 C", 1):   "Samsung Internet|25.0|Android|14|phone",
	strings.ReplaceAll(chrome, " ", "+"):                                 "Chrome|128.0|Windows|10|desktop",
	strings.ReplaceAll(chrome, " ", "%20"):                               "Chrome|128.0|Windows|10|desktop",
	strings.ReplaceAll(chrome, " ", "%2520"):                             "Chrome|128.0|Windows|10|desktop",
	iPhoneWebKit + "Version/17.5 Mobile/15E148 Safari/604.1":             "Safari|17.5|iOS|17.5|phone",
	iPhoneWebKit + "CriOS/128.0.6613.98 Mobile/15E148 Safari/604.1":      "Chrome|128.0|iOS|17.5|phone",
	iPhoneWebKit + "Mobile/15E148 [FBAN/FBIOS;FBAV/470.0.0;FBDV/iPhone]": "Facebook|470.0|iOS|17.5|phone",

	"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0":               "Firefox|128.0|Linux||desktop",
	"Mozilla/5.0 (Android 14; Tablet; rv:128.0) Gecko/128.0 Firefox/128.0":                 "Firefox|128.0|Android|14|tablet",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Version/17.6 Safari/605": "Safari|17.6|macOS|10.15|desktop",
	"Mozilla/5.0 (iPad; CPU OS 16_6 like Mac OS X)" + webKit + "Version/16.6 Mobile/15E":   "Safari|16.6|iOS|16.6|tablet",
	"Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + webKit + "Chrome/128.0.0.0 Safari/537":    "Chrome|128.0|ChromeOS||desktop",
	"Mozilla/5.0 (SMART-TV; Linux; Tizen 6.0)" + webKit + "SamsungBrowser/4.0 TV Safari":   "Samsung Internet|4.0|Tizen|6.0|other",
	"Mozilla/5.0 (Windows NT 6.3; Trident/7.0; Abbott; rv:11.0) like Gecko":                "Internet Explorer|11.0|Windows|8.1|desktop",
	"Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; .NET CLR 2.0; Tablet PC 2.0)":      "Internet Explorer|8.0|Windows|7|desktop",
	"Opera/9.80 (Windows NT 5.1) Presto/2.12.388 Version/12.16":                            "Opera|12.16|Windows|XP|desktop",
	"Lynx/2.9.0 libwww-FM/2.14 SSL-MM/1.4.1":                                               "Lynx|2.9|||other",
}

func TestBrowsers(t *testing.T) {
	for agent, want := range people {
		a := ParseAgent([]byte(agent))
		got := strings.Join([]string{a.Browser, a.BrowserVersion, a.OS, a.OSVersion, a.Device}, "|")
		if got != want || a != ParseEventAgent([]byte(agent)) {
			t.Errorf("%s: got %+v, want %s in every kind of log", agent, a, want)
		}
	}
}

var bots = []struct {
	agent, name, kind string
	inEventLogs       bool
}{
	{"ELB-HealthChecker/2.0", "ELB-HealthChecker", MonitorBot, true},
	{"kube-probe/1.31", "kube-probe", MonitorBot, true},
	{"Prometheus/2.50.0", "Prometheus", MonitorBot, true},
	{"DNSPod-Monitor/1.0", "DNSPod-Monitor", MonitorBot, true},
	{"Mozilla/5.0+(compatible;+UptimeRobot/2.0)", "UptimeRobot", MonitorBot, true},
	{"GoogleOther", "GoogleOther", SearchBot, true},
	{chromePhone + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "Googlebot", SearchBot, true},
	{"anthropic-ai", "anthropic-ai", AIBot, true},
	{"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)", "GPTBot", AIBot, true},
	{"Feedly/1.0 (like FeedFetcher-Google)", "Feedly", FeedBot, true},
	{strings.Replace(chrome, "Chrome", "HeadlessChrome", 1), "HeadlessChrome", OtherBot, true},

	// Made-up bots, which no list of names could hold.
	{chrome + " WombatBot/3.1", "WombatBot", OtherBot, true},
	{chrome + " (compatible; Quokka/1.0)", "Quokka", OtherBot, false},
	{chrome + " (+https://numbat.example/about)", "numbat.example", OtherBot, false},
	{"Bilby Feed Fetcher 2.0 (3 subscribers)", "Bilby Feed Fetcher", FeedBot, false},
	{"Demo/1.0", "Demo", OtherBot, false},

	{"", "(no agent)", OtherBot, false},
	{"-", "(no agent)", OtherBot, false},
	{"Mozilla/4.0", "Mozilla", OtherBot, false},
	{"Mozilla/4.0 (compatible; MSIE 6.0; Windows NT 5.1; SV1;)", "Mozilla", OtherBot, false},
	{"curl/8.5.0", "curl", OtherBot, false},
	{"okhttp/4.12.0", "okhttp", OtherBot, false},
	{"analytics-node/6.2.0", "analytics-node", OtherBot, false},
	{"Stripe/1.0 (+https://stripe.com/docs/webhooks)", "Stripe", OtherBot, false},
	{"BabyMonitor/12 CFNetwork/1496.0.7 Darwin/23.5.0", "BabyMonitor", MonitorBot, false},
}

func TestBots(t *testing.T) {
	for _, bot := range bots {
		want := Agent{Device: BotDevice, BotName: bot.name, BotKind: bot.kind}
		if got := ParseAgent([]byte(bot.agent)); got != want {
			t.Errorf("%q: got %+v, want %+v", bot.agent, got, want)
		}
		if got := IsCrawler([]byte(bot.agent)); got != bot.inEventLogs {
			t.Errorf("%q: a bot in event logs: %v, want %v", bot.agent, got, bot.inEventLogs)
		}
	}
}

func TestAnAppsLibraryNamesItsSystem(t *testing.T) {
	got := ParseEventAgent([]byte("Dalvik/2.1.0 (Linux; U; Android 13; Pixel 7 Build/TQ3A)"))
	if want := (Agent{OS: "Android", OSVersion: "13", Device: Phone}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// The agents were labelled by the contributors of github.com/matomo-org/device-detector.
func TestAccuracyOnLabelledAgents(t *testing.T) {
	file, err := os.Open(rig.RealLogs(t, "agents.tsv.gz"))
	must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(t, err)
	text, err := io.ReadAll(unzipped)
	must(t, err)

	right, total := map[string]float64{}, map[string]float64{}
	score := func(measure string, isRight bool) {
		total[measure]++
		if isRight {
			right[measure]++
		}
	}
	for _, line := range strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")[1:] {
		fields := strings.Split(line, "\t")
		got := ParseAgent([]byte(fields[0]))
		if fields[3] == BotDevice {
			score("bots found", got.Device == BotDevice)
			continue
		}
		score("browsers kept", got.Device != BotDevice)
		score("browser", got.Browser == fields[1])
		score("os", got.OS == fields[2])
		score("device", got.Device == fields[3])
	}
	for measure, least := range map[string]float64{"bots found": 96, "browsers kept": 99.5, "browser": 95, "os": 97, "device": 87} {
		percent := 100 * right[measure] / total[measure]
		t.Logf("%s: %.0f of %.0f, %.2f%%", measure, right[measure], total[measure], percent)
		if total[measure] == 0 || percent < least {
			t.Errorf("%s: want at least %v%%", measure, least)
		}
	}
}

func FuzzAgent(f *testing.F) {
	for agent := range people {
		f.Add([]byte(agent))
	}
	for _, bot := range bots {
		f.Add([]byte(bot.agent))
	}
	f.Fuzz(func(t *testing.T, agent []byte) {
		a := ParseAgent(agent)
		isBot := IsBot(agent)
		if isBot != (a.Device == BotDevice) || isBot != (a.BotName != "") || !utf8.ValidString(a.BotName) {
			t.Errorf("IsBot is %v for %+v", isBot, a)
		}
		if ParseEventAgent(agent).Device == BotDevice && !isBot {
			t.Error("a bot in event logs is no bot in access logs")
		}
	})
}

func BenchmarkParseAgent(b *testing.B) {
	var agent []byte
	for i := 0; b.Loop(); i++ {
		agent = fmt.Appendf(agent[:0], "%s Build/%d", chromePhone, i)
		ParseAgent(agent)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
