// Genshop writes the logs of the bundled example: two weeks of a made-up shop.
// Unlike genlog, which makes load, it makes a story that is worth a report.
//
//	go run ./bench/genshop examples/logs
package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	days     = 14
	servers  = 2
	rotation = 6*time.Hour + 25*time.Minute
	site     = "https://www.example.com"
)

var start = time.Date(2026, 6, 9, 0, 0, 0, 0, time.FixedZone("", 8*3600))

// A line is a line of a log file.
type line struct {
	at   time.Time
	file string
	text string
}

// A shop collects the lines of its logs.
type shop struct {
	random   *rand.Rand
	lines    []line
	visitors []client
	orders   int
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: genshop FOLDER")
	}
	s := &shop{random: rand.New(rand.NewPCG(1, 1))}
	for day := range days {
		s.addVisits(day)
		s.addBots(day)
	}
	if err := s.write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// request logs a request on one of the servers. Their logs are rotated every
// morning, and named after the day of the rotation.
func (s *shop) request(c client, at time.Time, method, target string, status int, referer string) {
	rotated := at.Add(24*time.Hour - rotation)
	file := fmt.Sprintf("web%02d-access-%s.log", 1+s.random.IntN(servers), rotated.Format("20060102"))
	text := fmt.Sprintf(`%s - - [%s] "%s %s HTTP/1.1" %d %d "%s" "%s"`,
		c.addr, at.Format("02/Jan/2006:15:04:05 -0700"), method, target, status, 2000+s.random.IntN(30)*1000, referer, c.agent)
	s.lines = append(s.lines, line{at, file, text})
}

// order logs a purchase, as the shop's own code would.
func (s *shop) order(c client, at time.Time) {
	s.orders++
	text := fmt.Sprintf(`{"timestamp":%q,"event":"purchase","event_id":"order-%d","ip":%q,"path":"/pay/done","revenue":%d.90}`,
		at.Format(time.RFC3339), 1000+s.orders, c.addr, 14+s.random.IntN(70))
	s.lines = append(s.lines, line{at, "orders.jsonl", text})
}

// write compresses all files but the orders and one access log, to keep the repository small.
func (s *shop) write(folder string) error {
	end := start.AddDate(0, 0, days)
	slices.SortStableFunc(s.lines, func(a, b line) int { return a.at.Compare(b.at) })
	files := map[string][]byte{}
	for _, l := range s.lines {
		if l.at.Before(end) {
			files[l.file] = fmt.Appendln(files[l.file], l.text)
		}
	}
	for name, content := range files {
		if name != "orders.jsonl" && name != "web01-access-"+end.Format("20060102")+".log" {
			var zipped bytes.Buffer
			writer := gzip.NewWriter(&zipped)
			_, err := writer.Write(content)
			if err := cmp.Or(err, writer.Close()); err != nil {
				return err
			}
			name += ".gz"
			content = zipped.Bytes()
		}
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
