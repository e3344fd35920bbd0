package main

import (
	"io"
	"math/rand/v2"
)

var (
	appPages     = []string{"home", "good_list", "good_detail", "good_detail", "cart", "trade", "payment", "search", "mine"}
	appChannels  = []string{"web", "store", "oem"}
	displayTypes = []string{"query", "promotion", "recommend"}
)

// writeApp writes a line of an app log: a start where a visit begins, and otherwise a page.
func writeApp(w io.Writer, r *rand.Rand, h hit) {
	bits := hash(h.visitor)
	millis := h.time().UnixMilli() + r.Int64N(1000)
	printf(w, `{"common":{"ar":"%d0000","ba":"Brand%d","ch":%q,"is_new":"%d","md":"Model %d",`,
		11+bits%34, (bits>>4)%6, appChannels[(bits>>7)%3], (bits>>9)%2, (bits>>10)%40)
	printf(w, `"mid":"mid_%d","os":"Android %d.0","sid":"%08x","uid":"%d","vc":"v2.1.%d"}`,
		h.visitor, 9+(bits>>15)%6, bits^uint32(h.second/3600), h.visitor, 130+(bits>>18)%5)
	if h.previous == outside {
		printf(w, `,"start":{"entry":"icon","loading_time":%d,"open_ad_id":%d,"open_ad_ms":%d,"open_ad_skip_ms":0}`, r.IntN(20000), r.IntN(20), r.IntN(9000))
	} else {
		writeAppPage(w, r, h, millis)
	}
	if r.IntN(50) == 0 {
		printf(w, `,"err":{"error_code":%d,"msg":"java.net.SocketTimeoutException at com.example.shop.Client.call(Client.java:%d)"}`, 1000+r.IntN(3000), r.IntN(400))
	}
	printf(w, ",\"ts\":%d}\n", millis)
}

func writeAppPage(w io.Writer, r *rand.Rand, h hit, millis int64) {
	printf(w, `,"page":{"during_time":%d,"item":"%d","item_type":"sku_id","last_page_id":%q,"page_id":%q,"source_type":"query"}`,
		r.IntN(20000), h.page, appPages[int(h.previous)%len(appPages)], appPages[int(h.page)%len(appPages)])
	if r.IntN(5) >= 3 {
		printf(w, `,"actions":[{"action_id":"cart_add","item":"%d","item_type":"sku_id","ts":%d}]`, h.page, millis+r.Int64N(9000))
	}
	hasDisplays := r.IntN(2) == 1
	displays := 4 + r.IntN(8)
	if !hasDisplays {
		return
	}
	separator := `,"displays":[`
	for i := range displays {
		printf(w, `%s{"display_type":%q,"item":"%d","item_type":"sku_id","order":%d,"pos_id":%d}`, separator, displayTypes[r.IntN(3)], r.IntN(5000), i+1, 1+r.IntN(5))
		separator = ","
	}
	printf(w, "]")
}
