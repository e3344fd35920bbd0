package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

const isoMillis = "2006-01-02T15:04:05.000Z"

// trackedReferer is empty where a web server logs a dash.
func (h hit) trackedReferer(r *rand.Rand) string { return strings.TrimPrefix(h.referer(r), "-") }

func randomUUID(r *rand.Rand) string {
	digits := fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64())
	return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]
}

func writeCSV(w io.Writer, r *rand.Rand, h hit) {
	name, page := h.event()
	agent := strings.ReplaceAll(h.agent(), `"`, `""`)
	printf(w, "%s,u%d,%s,%s,%s,%s,\"%s\"\n", h.time().Format(time.DateTime), h.visitor, name, page, h.referer(r), h.address(), agent)
}

func writeJSON(w io.Writer, r *rand.Rand, h hit) {
	name, page := h.event()
	printf(w, `{"event_id":"%016x","timestamp":"%s.%03dZ",`, r.Uint64(), h.time().UTC().Format("2006-01-02T15:04:05"), r.IntN(1000))
	printf(w, `"user_id":"u%d","event":%q,"url":%q,"referrer":%q,"ip":%q,"user_agent":%q,`, h.visitor, name, page, h.referer(r), h.address(), h.agent())
	printf(w, `"properties":{"screen":"1920x1080","locale":"en-GB","load_ms":%d}}`+"\n", r.IntN(3000))
}

// writeSegment writes the page and track calls of analytics.js. Some visitors log in during their visits.
func writeSegment(w io.Writer, r *rand.Rand, h hit) {
	name, path := h.event()
	at := h.preciseTime(r)
	user := "null"
	if h.isLoggedIn() {
		user = `"` + h.account() + `"`
	}
	page := fmt.Sprintf(`{"path":%q,"referrer":%q,"search":"","title":"Example shop","url":%q}`, path, h.trackedReferer(r), site+path)
	printf(w, `{"anonymousId":%q,"context":{"ip":%q,"library":{"name":"analytics.js","version":"next-1.70.0"},"locale":"en-GB","page":%s,"userAgent":%q},`,
		h.deviceID(), h.address(), page, h.agent())
	if h.isAsset {
		printf(w, `"event":%q,"properties":{"element":"e%d","position":%d},"type":"track",`, name, h.page, r.IntN(20))
	} else {
		printf(w, `"properties":%s,"type":"page",`, page)
	}
	printf(w, `"messageId":"ajs-next-%s","receivedAt":%q,"sentAt":%[3]q,"timestamp":%[3]q,"userId":%s}`+"\n",
		randomUUID(r), at.Add(80*time.Millisecond).Format(isoMillis), at.Format(isoMillis), user)
}

// writeSnowplow writes an enriched event, whose 131 fields are known by their places.
func writeSnowplow(w io.Writer, r *rand.Rand, h hit) {
	name, path := h.event()
	at := h.preciseTime(r).Format("2006-01-02 15:04:05.000")
	fields := [131]string{
		0: "shop", 1: "web", 2: at, 3: at, 4: at, 5: "page_view", 6: randomUUID(r), // app_id to event_id
		8: "sp", 9: "js-3.24.0", 10: "ssc-3.2.0-kinesis", 11: "snowplow-enrich-kinesis-4.2.0", // name_tracker to v_etl
		13: h.address(), 15: h.deviceID(), 16: "1", 17: h.deviceID(), // user_ipaddress to network_userid
		29: site + path, 30: "Example shop", 31: h.trackedReferer(r), // page_url to page_referrer
		32: "https", 33: "www.example.com", 34: "443", 35: path, // page_urlscheme to page_urlpath
		77: h.agent(), 83: "en-GB", 119: at, // useragent, br_lang, dvce_sent_tstamp
		124: at, 125: "com.snowplowanalytics.snowplow", 126: "page_view", 127: "jsonschema", 128: "1-0-0", // derived_tstamp to event_version
	}
	const userID, event, seCategory, seAction, eventVendor, eventName = 12, 5, 53, 54, 125, 126
	if h.isLoggedIn() {
		fields[userID] = h.account()
	}
	if h.isAsset {
		fields[event] = "struct"
		fields[seCategory] = "page"
		fields[seAction] = name
		fields[eventVendor] = "com.google.analytics"
		fields[eventName] = "event"
	}
	printf(w, "%s\n", strings.Join(fields[:], "\t"))
}

// A parquetEvent has the columns of writeCSV, with dictionaries where most writers use them.
type parquetEvent struct {
	Time     time.Time `parquet:"event_time,timestamp(microsecond)"`
	User     string    `parquet:"user_id,dict"`
	Type     string    `parquet:"event_type,dict"`
	URL      string    `parquet:"url,dict"`
	Referrer string    `parquet:"referrer,optional,dict"`
	IP       string    `parquet:"ip,dict"`
	Agent    string    `parquet:"user_agent,dict"`
}

func newParquetWriter(w io.Writer) logWriter {
	file := parquet.NewGenericWriter[parquetEvent](w, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<17))
	return logWriter{
		write: func(r *rand.Rand, h hit) {
			name, page := h.event()
			_, err := file.Write([]parquetEvent{{h.time(), fmt.Sprint("u", h.visitor), name, page, h.trackedReferer(r), h.address(), h.agent()}})
			check(err)
		},
		finish: func() { check(file.Close()) },
	}
}
