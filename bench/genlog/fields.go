package main

import (
	"fmt"
	"math/rand/v2"
)

const site = "https://www.example.com"

var (
	sections     = []string{"item", "category", "blog", "help", "shop", "topic"}
	topPages     = []string{"/", "/search", "/cart", "/checkout", "/pay/done", "/login"}
	assetEndings = []string{"js", "css", "png", "JPG", "woff2", "svg"}
	systems      = []string{
		"Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64",
		"Linux; Android 14; SM-S9180", "Linux; Android 13; Pixel 7", "iPhone; CPU iPhone OS 17_5 like Mac OS X",
	}
	crawlerAgents = []string{
		"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		`probe/1.0 (\"uptime\" check)`,
	}
)

// hash gives a visitor or a page lasting random traits, each from other bits of the result.
func hash(n int32) uint32 {
	x := uint32(n) * 0x9E3779B1
	x ^= x >> 15
	return x * 0x85EBCA6B
}

func pagePath(page int32) string {
	if int(page) < len(topPages) {
		return topPages[page]
	}
	return fmt.Sprintf("/%s/%d.html", sections[(hash(page)>>8)%6], page)
}

// address is IPv6 for one visitor in ten.
func (h hit) address() string {
	bits := hash(h.visitor)
	if h.visitor >= 0 && (bits>>5)%10 == 0 {
		return fmt.Sprintf("2001:db8:%x::%x", bits>>16, bits&0xffff)
	}
	return fmt.Sprintf("%d.%d.%d.%d", 1+(bits>>24)%223, byte(bits>>16), byte(bits>>8), byte(bits))
}

// account is shared by two visitors, who stand for one person's devices.
func (h hit) account() string { return fmt.Sprint("u", h.visitor/2) }

// remoteUser is set for one visitor in 25.
func (h hit) remoteUser() string {
	if h.visitor >= 0 && (hash(h.visitor)>>9)%25 == 0 {
		return h.account()
	}
	return "-"
}

// isLoggedIn is true of one visitor in three, from the third page of each visit.
func (h hit) isLoggedIn() bool { return h.visitor >= 0 && (hash(h.visitor)>>11)%3 == 0 && h.step >= 2 }

// deviceID is a UUID.
func (h hit) deviceID() string {
	a, b := hash(h.visitor), hash(^h.visitor)
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", a, b>>16, b&0xfff, a&0xfff, uint64(b)<<16|uint64(a>>16))
}

func (h hit) agent() string {
	if h.visitor < 0 {
		return crawlerAgents[-1-h.visitor]
	}
	if *varied {
		return variedAgent(h.visitor)
	}
	bits := hash(h.visitor)
	release := (bits >> 7) % 24
	return fmt.Sprintf("Mozilla/5.0 (%s) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.%d.%d Safari/537.36",
		systems[(bits>>3)%6], 120+release, 6000+release*53, (bits>>13)%40)
}

// request returns a method and a target. One in a thousand has neither.
func (h hit) request(r *rand.Rand) (method, target string) {
	if h.isAsset {
		return "GET", fmt.Sprintf("/static/%x.%s?v=%d", hash(h.page), assetEndings[h.page%6], h.page%7)
	}
	path := pagePath(h.page)
	switch n := r.IntN(1000); {
	case n == 0:
		return "", ""
	case n < 10:
		return "HEAD", path
	case n < 50:
		return "POST", path
	case n < 200:
		return "GET", fmt.Sprintf("%s?spm=%x&page=%d", path, r.Uint64(), r.IntN(9))
	case *varied && h.previous == outside && n < 600:
		return "GET", path + campaignQuery(r)
	default:
		return "GET", path
	}
}

func (h hit) requestLine(r *rand.Rand) string {
	method, target := h.request(r)
	if method == "" {
		return "-"
	}
	return method + " " + target + " HTTP/1.1"
}

// otherStatuses are the 14 in a hundred that are not 200.
var otherStatuses = []int{304, 304, 304, 304, 304, 304, 304, 301, 302, 206, 404, 404, 403, 502}

func status(r *rand.Rand) int {
	if n := r.IntN(100); n < len(otherStatuses) {
		return otherStatuses[n]
	}
	return 200
}

func bodySize(r *rand.Rand) int { return 200 + r.IntN(60000) }

func (h hit) referer(r *rand.Rand) string {
	switch {
	case h.visitor < 0:
		return "-"
	case *varied:
		return h.variedReferer(r)
	case h.previous != outside:
		return site + pagePath(h.previous)
	}
	switch r.IntN(8) {
	case 0, 1:
		return "https://www.google.com/"
	case 2:
		return fmt.Sprintf("https://www.baidu.com/link?url=%x&wd=%%E6%%97%%A5%%E5%%BF%%97", r.Uint64())
	case 3:
		return fmt.Sprintf("http://news%d.example.org:8080/read.php?uid=9&id=%d#c", r.IntN(300), r.IntN(100_000))
	default:
		return "-"
	}
}

// event returns what a tracker logs for the hit. An asset becomes an event on its page.
func (h hit) event() (name, page string) {
	if h.isAsset {
		return []string{"click", "scroll", "click", "cart"}[h.page%4], pagePath(h.previous)
	}
	return "page_view", pagePath(h.page)
}
