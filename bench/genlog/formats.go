package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"
)

// formats are ways to log the same hits.
var formats = map[string]struct {
	header string
	write  func(io.Writer, *rand.Rand, hit)
}{
	"combined": {write: writeCombined},
	"alb":      {write: writeALB},
	"custom":   {write: writeCustom},
	"csv":      {"event_time,user_id,event_type,url,referrer,ip,user_agent\n", writeCSV},
	"json":     {write: writeJSON},
	"app":      {write: writeApp},
}

func printf(w io.Writer, format string, args ...any) {
	_, err := fmt.Fprintf(w, format, args...)
	check(err)
}

func writeALB(w io.Writer, r *rand.Rand, h hit) {
	addr, _, agent := client(h.visitor)
	at, code := h.time().UTC().Add(time.Duration(r.IntN(1e9))).Format("2006-01-02T15:04:05.000000Z"), status(r)
	printf(w, `h2 %[1]s app/shop/50dc6c495c0c9188 %s 10.0.1.%[3]d:8080 0.000 0.%03d 0.000 %[5]d %[5]d %d %d "%s" "%s" ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2 `+
		`arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/shop/73e2d6bc24d8a067 "Root=1-%08x-%024x" "www.example.com" `+
		`"arn:aws:acm:eu-west-1:123456789012:certificate/12345678-1234-1234-1234-123456789012" 1 %[1]s "forward" "-" "-" "10.0.1.%[3]d:8080" "%[5]d" "-" "-"`+"\n",
		at, net.JoinHostPort(addr, strconv.Itoa(1024+r.IntN(60000))), r.IntN(8), r.IntN(400), code, 300+r.IntN(500), 200+r.IntN(60000),
		strings.Replace(request(r, h), " /", " https://www.example.com:443/", 1), agent, h.time().Unix(), r.Uint64())
}

// writeCustom follows this nginx format:
//
//	$time_iso8601|$remote_addr|$cookie_sid|$status|$body_bytes_sent|$request|$request_time|$http_referer|$http_user_agent
func writeCustom(w io.Writer, r *rand.Rand, h hit) {
	addr, _, agent := client(h.visitor)
	printf(w, "%s|%s|%08x%08x|%d|%d|%s|0.%03d|%s|%s\n", h.time().Format(time.RFC3339), addr, mix(h.visitor), mix(^h.visitor),
		status(r), 200+r.IntN(60000), request(r, h), r.IntN(400), referer(r, h), agent)
}

// event makes what would be an asset an event on its page.
func event(h hit) (kind, page string) {
	if h.asset {
		return []string{"click", "scroll", "click", "cart"}[h.page%4], pagePath(h.from)
	}
	return "page_view", pagePath(h.page)
}

func writeCSV(w io.Writer, r *rand.Rand, h hit) {
	addr, _, agent := client(h.visitor)
	kind, page := event(h)
	printf(w, "%s,u%d,%s,%s,%s,%s,\"%s\"\n", h.time().Format(time.DateTime), h.visitor, kind, page, referer(r, h), addr, strings.ReplaceAll(agent, `"`, `""`))
}

func writeJSON(w io.Writer, r *rand.Rand, h hit) {
	addr, _, agent := client(h.visitor)
	kind, page := event(h)
	printf(w, `{"event_id":"%016x","timestamp":"%s.%03dZ","user_id":"u%d","event":%q,"url":%q,"referrer":%q,"ip":%q,"user_agent":%q,`+
		`"properties":{"screen":"1920x1080","locale":"en-GB","load_ms":%d}}`+"\n",
		r.Uint64(), h.time().UTC().Format("2006-01-02T15:04:05"), r.IntN(1000), h.visitor, kind, page, referer(r, h), addr, agent, r.IntN(3000))
}

func writeApp(w io.Writer, r *rand.Rand, h hit) {
	pages := []string{"home", "good_list", "good_detail", "good_detail", "cart", "trade", "payment", "search", "mine"}
	m, millis := mix(h.visitor), h.time().UnixMilli()+r.Int64N(1000)
	list := func(key string, n int, element func(i int)) {
		for i := range n {
			if i == 0 {
				printf(w, `,%q:[`, key)
			} else {
				printf(w, ",")
			}
			if element(i); i == n-1 {
				printf(w, "]")
			}
		}
	}
	printf(w, `{"common":{"ar":"%d0000","ba":"Brand%d","ch":%q,"is_new":"%d","md":"Model %d","mid":"mid_%d","os":"Android %d.0","sid":"%08x","uid":"%d","vc":"v2.1.%d"}`,
		11+m%34, m>>4%6, []string{"web", "store", "oem"}[m>>7%3], m>>9%2, m>>10%40, h.visitor, 9+m>>15%6, m^uint32(h.at/3600), h.visitor, 130+m>>18%5)
	if h.from < 0 {
		printf(w, `,"start":{"entry":"icon","loading_time":%d,"open_ad_id":%d,"open_ad_ms":%d,"open_ad_skip_ms":0}`, r.IntN(20000), r.IntN(20), r.IntN(9000))
	} else {
		printf(w, `,"page":{"during_time":%d,"item":"%d","item_type":"sku_id","last_page_id":%q,"page_id":%q,"source_type":"query"}`,
			r.IntN(20000), h.page, pages[int(h.from)%len(pages)], pages[int(h.page)%len(pages)])
		list("actions", r.IntN(5)/3, func(int) {
			printf(w, `{"action_id":"cart_add","item":"%d","item_type":"sku_id","ts":%d}`, h.page, millis+r.Int64N(9000))
		})
		list("displays", r.IntN(2)*(4+r.IntN(8)), func(i int) {
			printf(w, `{"display_type":%q,"item":"%d","item_type":"sku_id","order":%d,"pos_id":%d}`, []string{"query", "promotion", "recommend"}[r.IntN(3)], r.IntN(5000), i+1, 1+r.IntN(5))
		})
	}
	if r.IntN(50) == 0 {
		printf(w, `,"err":{"error_code":%d,"msg":"java.net.SocketTimeoutException at com.example.shop.Client.call(Client.java:%d)"}`, 1000+r.IntN(3000), r.IntN(400))
	}
	printf(w, ",\"ts\":%d}\n", millis)
}
