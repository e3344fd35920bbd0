package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A client is a visitor or a bot.
type client struct{ addr, agent string }

const blink = " AppleWebKit/537.36 (KHTML, like Gecko) "

// In the lists that pick draws from, a likelier choice stands more often.
var agents = []string{
	chromeOnWindows, chromeOnWindows, chromeOnWindows, safariOnPhone, safariOnPhone, safariOnPhone, safariOnPhone,
	chromeOnPhone, chromeOnPhone, chromeOnPhone, chromeOnWindows + " Edg/148.0.0.0",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + blink + "Chrome/148.0.0.0 Safari/537.36",
	"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
	"Mozilla/5.0 (Linux; Android 10; K)" + blink + "SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1",
}

const (
	chromeOnWindows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + blink + "Chrome/148.0.0.0 Safari/537.36"
	chromeOnPhone   = "Mozilla/5.0 (Linux; Android 10; K)" + blink + "Chrome/148.0.0.0 Mobile Safari/537.36"
	safariOnPhone   = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)

// An origin is one way in which visits arrive.
type origin struct {
	referer, landing, query string
	firstDay                int
	visits                  float64 // on a usual day
	fading                  float64 // the share of its visits that it loses each day
	returning               float64 // the share of them that are by earlier visitors
	leaving                 float64 // the chance of leaving at the first page
}

// anyProduct stands for one of the products.
const anyProduct = "/item/"

var origins = []origin{
	{referer: "-", landing: "/", visits: 34, returning: 0.6, leaving: 0.3},
	{referer: "https://www.google.com/", landing: "/", visits: 16, returning: 0.25, leaving: 0.35},
	{referer: "https://www.google.com/", landing: anyProduct, visits: 18, returning: 0.1, leaving: 0.45},
	{referer: "https://www.google.de/", landing: "/blog/brewing-guide", visits: 9, returning: 0.05, leaving: 0.75},
	{referer: "https://www.bing.com/", landing: "/", visits: 5, returning: 0.2, leaving: 0.35},
	{referer: "https://duckduckgo.com/", landing: anyProduct, visits: 3, returning: 0.1, leaving: 0.45},
	{referer: "https://chatgpt.com/", landing: anyProduct, visits: 5, leaving: 0.3},
	{referer: "https://www.youtube.com/", landing: "/blog/brewing-guide", visits: 3, leaving: 0.6},
	{referer: "https://www.reddit.com/", landing: "/blog/brewing-guide", visits: 6, leaving: 0.8},
	{referer: "https://blog.example.org/best-mugs", landing: anyProduct, visits: 5, leaving: 0.4},
	{referer: "https://www.google.com/", landing: anyProduct, query: "?gclid=Cj0K&utm_campaign=mugs", visits: 10, returning: 0.1, leaving: 0.35},
	{referer: "-", landing: "/", query: "?utm_source=newsletter&utm_medium=email&utm_campaign=june-news", firstDay: 2, visits: 25, fading: 0.6, returning: 0.7, leaving: 0.2},
	{referer: "-", landing: "/sale", query: "?utm_source=newsletter&utm_medium=email&utm_campaign=summer-sale", firstDay: 9, visits: 70, fading: 0.5, returning: 0.7, leaving: 0.15},
	{referer: "https://l.instagram.com/", landing: "/sale", query: "?utm_source=instagram&utm_medium=paid_social&utm_campaign=summer-sale", firstDay: 9, visits: 28, fading: 0.1, leaving: 0.6},
}

var products = []string{"mug", "mug", "mug", "teapot", "teapot", "kettle", "kettle", "grinder", "filter", "scale"}

// links says where visitors go from each page. An empty link is leaving.
var links = map[string][]string{
	"/":                   {"/search", "/search", anyProduct, anyProduct, anyProduct, "/cart", "/blog/brewing-guide", ""},
	"/sale":               {anyProduct, anyProduct, anyProduct, "/cart"},
	"/blog/brewing-guide": {anyProduct, "/", "", ""},
	"/search":             {anyProduct, anyProduct, anyProduct, "/", ""},
	anyProduct:            {"/cart", "/cart", anyProduct, "/search", "", "", ""},
	"/cart":               {"/checkout", "/checkout", "/checkout", anyProduct, "", ""},
	"/checkout":           {"/pay/done", "/pay/done", "/pay/done", "/cart", "", ""},
	"/pay/done":           {""},
}

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

func (s *shop) addVisits(day int) {
	earlier := s.visitors
	for _, o := range origins {
		if day < o.firstDay {
			continue
		}
		visits := o.visits * (0.8 + 0.4*s.random.Float64())
		for range day - o.firstDay {
			visits *= 1 - o.fading
		}
		for range int(visits) {
			s.addVisit(s.visitor(earlier, o.returning), s.shoppingTime(day), o)
		}
	}
}

// visitor returns one of the earlier visitors, most often a recent one, or a new one.
func (s *shop) visitor(earlier []client, returning float64) client {
	if len(earlier) > 0 && s.random.Float64() < returning {
		back := int(s.random.ExpFloat64()*300) % len(earlier)
		return earlier[len(earlier)-1-back]
	}
	// The addresses are from the ranges that are set aside for documentation.
	n := len(s.visitors)
	addr := fmt.Sprintf("2001:db8:%x::1", n)
	if n%3 == 0 && n/3 < 500 {
		addr = fmt.Sprintf("%s.%d", []string{"198.51.100", "203.0.113"}[n/3%2], 1+n/6)
	}
	s.visitors = append(s.visitors, client{addr, pick(s.random, agents)})
	return s.visitors[n]
}

// shoppingTime returns a time that is most often near lunch or in the evening.
func (s *shop) shoppingTime(day int) time.Time {
	peak := []float64{12, 20}[s.random.IntN(2)]
	second := int((24+peak+s.random.NormFloat64()*3)*3600) % 86400
	return start.AddDate(0, 0, day).Add(time.Duration(second) * time.Second)
}

func (s *shop) addVisit(c client, at time.Time, o origin) {
	referer, query := o.referer, o.query
	for link := o.landing; link != ""; link = pick(s.random, links[link]) {
		page := link
		if link == anyProduct {
			page += pick(s.random, products)
		}
		s.request(c, at, "GET", page+query, 200, referer)
		isLanding := !strings.HasPrefix(referer, site)
		referer, query = site+page, ""
		s.addFollowingRequests(c, at.Add(time.Second), page, isLanding)
		if isLanding && s.random.Float64() < o.leaving {
			return
		}
		at = at.Add(time.Duration(8+s.random.ExpFloat64()*50) * time.Second)
	}
}

// addFollowingRequests logs what a page view causes besides itself.
func (s *shop) addFollowingRequests(c client, at time.Time, page string, isLanding bool) {
	referer := site + page
	if isLanding {
		s.request(c, at, "GET", "/static/shop.css", 200, referer)
	}
	switch {
	case page == "/item/scale":
		s.request(c, at, "GET", "/static/scale-large.jpg", 404, referer)
	case strings.HasPrefix(page, anyProduct):
		s.request(c, at, "GET", "/static/"+strings.TrimPrefix(page, anyProduct)+".jpg", 200, referer)
	case page == "/blog/brewing-guide" && s.random.IntN(4) == 0:
		s.request(c, at, "GET", "/files/brewing-guide.pdf", 200, referer)
	case page == "/cart":
		s.request(c, at, "POST", "/api/cart", 200, referer)
	case page == "/checkout" && s.random.IntN(20) == 0:
		s.request(c, at, "POST", "/api/payment", 502, referer)
	case page == "/pay/done":
		s.order(c, at)
	}
}

var bots = []struct {
	client
	requests int // on each day
	pages    []string
}{
	{client{"192.0.2.1", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"}, 30, crawledPages},
	{client{"192.0.2.2", "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"}, 12, crawledPages},
	{client{"192.0.2.3", "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)"}, 18, crawledPages},
	{client{"192.0.2.4", "Mozilla/5.0 (compatible; ClaudeBot/1.0)"}, 9, crawledPages},
	{client{"192.0.2.5", "Mozilla/5.0 (compatible; UptimeRobot/2.0)"}, 24, []string{"/"}},
	{client{"192.0.2.6", "python-requests/2.32.3"}, 4, []string{"/wp-login.php", "/.env"}},
}

var crawledPages = []string{"/", "/robots.txt", "/blog/brewing-guide", "/item/mug", "/item/teapot", "/item/kettle"}

func (s *shop) addBots(day int) {
	for _, bot := range bots {
		for range bot.requests {
			at := start.AddDate(0, 0, day).Add(time.Duration(s.random.IntN(86400)) * time.Second)
			page := pick(s.random, bot.pages)
			status := 200
			if page == "/wp-login.php" || page == "/.env" {
				status = 404
			}
			s.request(bot.client, at, "GET", page, status, "-")
		}
	}
}
