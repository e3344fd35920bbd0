package logformat

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// sample returns the text of a real log.
func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(rig.RealLogs(t, name))
	var from io.Reader = bytes.NewReader(data)
	switch ext := filepath.Ext(name); {
	case err == nil && ext == ".bz2":
		from = bzip2.NewReader(from)
	case err == nil && ext == ".gz":
		from, err = gzip.NewReader(from)
	}
	if err == nil {
		data, err = io.ReadAll(from)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRealAccessLogs(t *testing.T) {
	const (
		july     = "time=2018-07-02T22:22:48.364Z ¦ "
		november = "time=2018-11-30T22:22:48.364Z ¦ addr=192.168.131.39 ¦ "
		site     = "addr=192.168.131.39 ¦ host=www.example.com ¦ request=/ ¦ status=200 ¦ "
		h2       = july + "addr=10.0.1.252 ¦ host=10.0.2.105 ¦ bytes=257"
		ws       = july + "addr=10.0.0.140 ¦ status=101 ¦ agent=- ¦ "
		vhost    = "time=2012-02-10T16:42:07-05:00 ¦ addr=1.2.3.4 ¦ host=www.example.com ¦ method=GET ¦ bytes=368 ¦ "
		ingress  = "format=ingress-nginx ¦ addr=192.168.64.1 ¦ referer=- ¦ "
		caddy    = "addr=1.2.3.4 ¦ host=example.com ¦ status=200 ¦ "
		nginx    = "time=2013-10-10T16:52:00+02:00 ¦ addr=1.2.3.4 ¦ host=www.piwik.org ¦ status=200 ¦ bytes=192 ¦ referer=http://clearcode.cc/"
	)
	for name, wants := range map[string][]string{
		"alb.log": {
			july + site + "bytes=366", july + site + "bytes=57", h2, ws + "bytes=587", ws + "bytes=786",
			november + "status=200", november + "status=502", november + "request=- ¦ host=www.example.com", november + "request=- ¦ host=NULL",
			h2, july + site + "bytes=57", ws + "bytes=587", ws + "bytes=786",
		},
		"amazon_cloudfront_web.log": {"time=2014-05-23T01:13:11Z ¦ addr=192.0.2.10 ¦ request=/view/my/file.html ¦ host=example.com ¦ bytes=182"},
		"caddy_json.log":            {caddy + "request=/beta/ ¦ time=2023-12-23T23:17:54.8155608(epoch)", caddy + "referer=https://example.com/beta/", caddy + "bytes=217912"},
		"common.log.bz2":            {"addr=1.2.3.7 ¦ user=theboss ¦ method=POST ¦ bytes=444 ¦ agent=NULL"},
		"common_complete.log":       {vhost + "user=theuser ¦ status=301 ¦ referer=-"},
		"common_encoding_big5.log":  {vhost + "status=301"},
		"common_vhost.log":          {vhost + "referer=NULL"},
		"elb.log":                   {"addr=1.2.3.4 ¦ request=/path/index.html ¦ host=www.example.com ¦ bytes=57", "request=- ¦ status=- ¦ bytes=305"},
		"iis.log":                   {"time=2012-04-01T00:00:13Z ¦ addr=1.2.3.4 ¦ user=theuser ¦ request=/foo/bar?topCat1=divinity&submit=Search ¦ host=example.com ¦ bytes=27028"},
		"ingress-nginx.log": {
			ingress + "method=POST", ingress + "request=/products/42", ingress + "method=DELETE", ingress + "method=PATCH",
			ingress + "status=400", ingress + "method=geti", ingress + "agent=Wget/1.20.3 (darwin18.6.0)", ingress + "time=2020-02-07T11:55:57Z",
		},
		"nginx_json.log":   {nginx, nginx},
		"s3.log":           {vhost + "request=/index ¦ status=200"},
		"traefik_json.log": {"time=2023-08-11T11:39:21.773360139Z ¦ addr=1.2.3.4 ¦ status=200 ¦ bytes=15 ¦ host=localhost ¦ agent=Prometheus/2.40.5"},
	} {
		check(t, Options{}, sample(t, "formats/"+name), wants...)
	}
}

func TestRealEventLog(t *testing.T) {
	o := Options{Columns: []string{"user_id", "page", "category", "behavior", "ts"}}
	results, _ := readAll(t, o, sample(t, "userbehavior/UserBehavior.csv.gz"))
	views := 0
	for _, r := range results {
		if r["event"] == "pv" && r["time"][:13] == "2017-11-26T01" {
			views++
		}
	}
	if len(results) != 110300 || views != 41890 {
		t.Errorf("got %d rows, and %d page views in the first hour", len(results), views)
	}
}
