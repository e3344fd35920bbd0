// Genlog writes a seeded, synthetic set of logs: one file
// per server and day, rotated at 06:25 so that no file lines up with midnight.
//
//	go run ./bench/genlog -out "$PWD/logs" -lines 10000000
package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

var (
	out     = flag.String("out", "", "folder to write (an absolute path)")
	lines   = flag.Int("lines", 1_000_000, "about how many lines")
	days    = flag.Int("days", 3, "days of traffic, from 2026-06-20")
	servers = flag.Int("servers", 2, "web servers, each with its own files")
	pages   = flag.Uint64("pages", 50_000, "distinct pages")
	hot     = flag.Float64("hot", 0.03, "share of the lines sent by three crawlers that never pause")
	seed    = flag.Uint64("seed", 1, "random seed")
	zip     = flag.Bool("gzip", false, "compress the files")
	format  = flag.String("format", "combined", "combined, alb, custom, csv, json or app")
	shop    = flag.Bool("shop", false, "visitors come mostly by day, and follow a shop's links toward /pay/done")
)

const (
	day      = 86400
	rotation = 6*3600 + 25*60
	crawlers = 3
)

var start = time.Date(2026, 6, 20, 0, 0, 0, 0, time.FixedZone("", 8*3600))

// A hit is one line. Its visitor is negative for a crawler; from is the
// previous page, or negative for an arrival from outside.
type hit struct {
	at, written, visitor, page, from int32
	asset                            bool
}

func (h hit) time() time.Time { return start.Add(time.Duration(h.at) * time.Second) }

func main() {
	flag.Parse()
	if !filepath.IsAbs(*out) {
		log.Fatal("-out needs an absolute path")
	}
	if formats[*format].write == nil {
		log.Fatalf("there is no -format %s", *format)
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		log.Fatal(err)
	}
	r := rand.New(rand.NewPCG(*seed, 7))
	hits := traffic(r)
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.written, b.written) })
	for n := int32(0); len(hits) > 0; n++ {
		end, _ := slices.BinarySearchFunc(hits, n*day+rotation, func(h hit, t int32) int { return cmp.Compare(h.written, t) })
		writeDay(r, int(n), hits[:end])
		hits = hits[end:]
	}
}

func traffic(r *rand.Rand) []hit {
	span := int32(*days * day)
	hits := make([]hit, 0, *lines+1000)
	add := func(h hit) {
		if h.at < span {
			h.written = h.at + int32(r.ExpFloat64()*0.7) // slow requests are logged out of order
			hits = append(hits, h)
		}
	}
	for range int(float64(*lines) * *hot) {
		add(hit{at: r.Int32N(span), visitor: -1 - r.Int32N(crawlers), page: int32(r.Uint64N(*pages)), from: -1})
	}
	visitors := rand.NewZipf(r, 1.05, 2000, uint64(*lines/8+10))
	popular := rand.NewZipf(r, 1.15, 2, *pages-1)
	for len(hits) < *lines {
		h := hit{at: r.Int32N(span), visitor: int32(visitors.Uint64()), page: int32(popular.Uint64()), from: -1}
		if *shop {
			h.at = shoppingTime(r)
		}
		for {
			add(h)
			if r.IntN(50) == 0 { // a client's retry
				add(h)
			}
			for range r.IntN(3) {
				add(hit{at: h.at + r.Int32N(2), visitor: h.visitor, page: r.Int32N(400), from: h.page, asset: true})
			}
			if r.IntN(5) == 0 {
				break
			}
			h.at += pause(r)
			h.from = h.page
			switch {
			case *shop && r.IntN(8) > 0:
				h.page = shopLink(r, h.page)
			case r.IntN(3) == 0:
				h.page = int32(popular.Uint64())
			default:
				h.page = int32((uint64(h.page)*3 + r.Uint64N(6)) % *pages)
			}
		}
	}
	return hits
}

func pause(r *rand.Rand) int32 {
	if r.IntN(60) == 0 {
		return 1799 + r.Int32N(3) // either side of the 30-minute gap
	}
	return int32(r.ExpFloat64() * 70)
}

func writeDay(r *rand.Rand, n int, hits []hit) {
	files := make([]*bufio.Writer, *servers)
	for s := range files {
		name := fmt.Sprintf("web%02d-access-%s.log", s+1, start.AddDate(0, 0, n).Format("20060102"))
		w, done := create(filepath.Join(*out, name))
		defer done()
		files[s] = w
		printf(w, "%s", formats[*format].header)
	}
	for _, h := range hits {
		formats[*format].write(files[r.IntN(len(files))], r, h)
	}
}

func create(path string) (w *bufio.Writer, done func()) {
	if *zip {
		path += ".gz"
	}
	f, err := os.Create(path)
	check(err)
	var sink io.WriteCloser = f
	if *zip {
		sink = gzip.NewWriter(f)
	}
	w = bufio.NewWriterSize(sink, 1<<20)
	return w, func() {
		check(w.Flush())
		check(sink.Close())
		if *zip {
			check(f.Close())
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
