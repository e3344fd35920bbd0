package logformat

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// A hit is what the lines of the benchmarks vary in.
type hit struct {
	at                time.Time
	addr, page, agent string
	user              int
}

var benchmarks = []struct {
	name    string
	options Options
	header  string
	line    func(h hit) string
}{
	{"combined", Options{}, "", func(h hit) string {
		return fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" 200 %d "https://www.example.com/cart" "%s"`,
			h.addr, h.at.Format("02/Jan/2006:15:04:05 -0700"), h.page, h.user, h.agent)
	}},
	{"alb", Options{}, "", func(h hit) string {
		at := h.at.Format("2006-01-02T15:04:05.000000Z")
		return fmt.Sprintf(`h2 %s app/shop/0f1e2d3c4b5a6978 %s:50100 10.0.1.20:80 0.001 0.012 0.000 200 200 310 %d `+
			`"GET https://shop.example.com:443%s HTTP/2.0" "%s" TLS_AES_128_GCM_SHA256 TLSv1.3 `+
			`arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/shop/8796a5b4c3d2e1f0 "Root=1-6a365712-%024x" `+
			`"shop.example.com" "session-reused" 0 %s "forward" "-" "-" "10.0.1.20:80" "200" "-" "-"`, at, h.addr, h.user, h.page, h.agent, h.user, at)
	}},
	{"custom", Options{Format: customFormat, Extra: []string{"cookie:sid"}}, "", func(h hit) string {
		return fmt.Sprintf(`%s|%s|%x|200|GET %s HTTP/1.1|0.012|%s`, h.at.Format(time.RFC3339), h.addr, h.user, h.page, h.agent)
	}},
	{"csv", Options{}, "user_id,event_time,event_type,url,ip,user_agent\n", func(h hit) string {
		return fmt.Sprintf(`%d,%s,page_view,%s,%s,"%s"`, h.user, h.at.Format("2006-01-02 15:04:05.000"), h.page, h.addr, h.agent)
	}},
	{"json", Options{}, "", func(h hit) string {
		return fmt.Sprintf(`{"event":"page_view","user_id":"%d","ts":%d,"url":%q,"ip":%q,"user_agent":%q,"properties":{"plan":"free","width":1280}}`,
			h.user, h.at.UnixMilli(), h.page, h.addr, h.agent)
	}},
	{"app", Options{}, "", func(h hit) string {
		displays := strings.Repeat(`,{"display_type":"query","item":"26","item_type":"sku_id","order":2,"pos_id":3}`, 1+h.user%7)
		return fmt.Sprintf(`{"common":{"ar":"310000","ba":"Acme","ch":"store","is_new":"1","md":"Acme One","mid":"mid_%d","os":"Android 14",`+
			`"uid":"%[1]d","vc":"v3.2.0"},"page":{"during_time":7045,"item":"5","item_type":"sku_id","last_page_id":"home","page_id":"good_detail"},`+
			`"displays":[%s],"ts":%d}`, h.user, displays[1:], h.at.UnixMilli())
	}},
}

// busyLog returns a log of about twenty lines a second.
func busyLog(header string, line func(hit) string) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	log := bytes.NewBufferString(header)
	at := time.Date(2026, 6, 20, 9, 0, 0, 0, time.UTC)
	for range 2000 {
		at = at.Add(time.Duration(random.IntN(100_000)) * time.Microsecond)
		log.WriteString(line(hit{
			at: at, user: random.IntN(60000), page: fmt.Sprintf("/item/%d.html", random.IntN(5000)),
			addr:  fmt.Sprintf("203.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256)),
			agent: fmt.Sprintf("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/133.0.6689.%d Safari/537.36", random.IntN(40)),
		}) + "\n")
	}
	return log.Bytes()
}

// lineByLine returns a function that cuts and parses the next line of a log, round and round.
func lineByLine(t testing.TB, o *Options, header string, log []byte) func() {
	p, err := Detect(log, o)
	if err != nil {
		t.Fatal(err)
	}
	var r model.Record
	for line := range Records([]byte(header), p.End) {
		if err := p.Parse(line, &r); !errors.Is(err, ErrSkip) {
			t.Fatalf("%q is no header: %v", line, err)
		}
	}
	var rest []byte
	return func() {
		if len(rest) == 0 {
			rest = log[len(header):]
		}
		n := p.End(rest, false)
		if err := p.Parse(rest[:n], &r); err != nil {
			t.Fatal(err)
		}
		rest = rest[n+1:]
	}
}

func BenchmarkParse(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			log := busyLog(c.header, c.line)
			next := lineByLine(b, &c.options, c.header, log)
			b.SetBytes(int64(len(log) / bytes.Count(log, []byte("\n"))))
			for b.Loop() {
				next()
			}
		})
	}
}

// repeatedRecord is lineByLine for the one full-width record of a producer.
func repeatedRecord(t testing.TB, name string) func() {
	file := fullRecord(t, name, "")
	header := file[:strings.LastIndexByte(file[:len(file)-1], '\n')+1]
	return lineByLine(t, &Options{}, header, []byte(file))
}

func BenchmarkProducers(b *testing.B) {
	for _, name := range fullRecordNames(b) {
		b.Run(name, func(b *testing.B) {
			next := repeatedRecord(b, name)
			for b.Loop() {
				next()
			}
		})
	}
}

func BenchmarkDetect(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			log := busyLog(c.header, c.line)
			for b.Loop() {
				if _, err := Detect(log, &c.options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	logs := map[string]func(){}
	for _, c := range benchmarks {
		logs[c.name] = lineByLine(t, &c.options, c.header, busyLog(c.header, c.line))
	}
	for _, name := range fullRecordNames(t) {
		logs[name] = repeatedRecord(t, name)
	}
	for name, next := range logs {
		allocations := testing.AllocsPerRun(1, func() {
			for range 2000 {
				next()
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations in 2000 lines", name, allocations)
		}
	}
}
