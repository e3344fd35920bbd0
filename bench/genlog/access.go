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

func writeCombined(w io.Writer, r *rand.Rand, h hit) {
	line := fmt.Sprintf(`%s - %s [%s] "%s" %d %d "%s" "%s"`, h.address(), h.remoteUser(), h.time().Format("02/Jan/2006:15:04:05 -0700"),
		h.requestLine(r), status(r), bodySize(r), h.referer(r), h.agent())
	if r.IntN(50_000) == 0 { // a write cut short
		line = line[:r.IntN(25)+5]
	}
	printf(w, "%s\n", line)
}

// writeCRI writes a combined line as containerd stores it.
func writeCRI(w io.Writer, r *rand.Rand, h hit) {
	printf(w, "%s stdout F ", h.preciseTime(r).Format(time.RFC3339Nano))
	writeCombined(w, r, h)
}

func (h hit) preciseTime(r *rand.Rand) time.Time {
	return h.time().UTC().Add(time.Duration(r.IntN(1e9)))
}

func writeALB(w io.Writer, r *rand.Rand, h hit) {
	at := h.preciseTime(r).Format("2006-01-02T15:04:05.000000Z")
	code := status(r)
	client := net.JoinHostPort(h.address(), strconv.Itoa(1024+r.IntN(60000)))
	target := fmt.Sprintf("10.0.1.%d:8080", r.IntN(8))
	printf(w, "h2 %s app/shop/50dc6c495c0c9188 %s %s 0.000 0.%03d 0.000 %d %d %d %d ", at, client, target, r.IntN(400), code, code, 300+r.IntN(500), bodySize(r))
	printf(w, `"%s" "%s" ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2 `, strings.Replace(h.requestLine(r), " /", " "+site+":443/", 1), h.agent())
	printf(w, `arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/shop/73e2d6bc24d8a067 "Root=1-%08x-%024x" "www.example.com" `, h.time().Unix(), r.Uint64())
	printf(w, `"arn:aws:acm:eu-west-1:123456789012:certificate/12345678-1234-1234-1234-123456789012" 1 %s "forward" "-" "-" "%s" "%d" "-" "-"`+"\n", at, target, code)
}

// writeCustom follows this nginx format:
//
//	$time_iso8601|$remote_addr|$cookie_sid|$status|$body_bytes_sent|$request|$request_time|$http_referer|$http_user_agent
func writeCustom(w io.Writer, r *rand.Rand, h hit) {
	printf(w, "%s|%s|%08x%08x|%d|%d|%s|0.%03d|%s|%s\n", h.time().Format(time.RFC3339), h.address(), hash(h.visitor), hash(^h.visitor),
		status(r), bodySize(r), h.requestLine(r), r.IntN(400), h.referer(r), h.agent())
}

// writeCloudflare writes Logpush's default fields, and the few that people add for analytics.
func writeCloudflare(w io.Writer, r *rand.Rand, h hit) {
	method, target := h.request(r)
	if method == "" { // it logs only whole requests
		method, target = "OPTIONS", "/"
	}
	began := h.preciseTime(r).UnixNano()
	country := []string{"us", "de", "gb", "br", "jp"}[hash(h.visitor)%5]
	printf(w, `{"CacheCacheStatus":"dynamic","ClientCountry":%q,"ClientIP":%q,"ClientRequestHost":"www.example.com","ClientRequestMethod":%q,`, country, h.address(), method)
	printf(w, `"ClientRequestProtocol":"HTTP/2","ClientRequestReferer":%q,"ClientRequestURI":%q,"ClientRequestUserAgent":%q,`, h.trackedReferer(r), target, h.agent())
	printf(w, `"EdgeEndTimestamp":%d,"EdgeResponseBytes":%d,"EdgeResponseStatus":%d,"EdgeStartTimestamp":%d,"RayID":"%016x"}`+"\n",
		began+r.Int64N(400e6), bodySize(r), status(r), began, r.Uint64())
}
