// Genlog writes a seeded, synthetic set of logs: one file for each server and
// day, rotated at 06:25 so that no file lines up with midnight.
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
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	out        = flag.String("out", "", "folder to write (an absolute path)")
	lines      = flag.Int("lines", 1_000_000, "about how many lines")
	days       = flag.Int("days", 3, "days of traffic")
	firstDay   = flag.String("from", "2026-06-20", "the first day; clickmill rejects lines of the future")
	servers    = flag.Int("servers", 2, "web servers, each with its own files")
	pages      = flag.Uint64("pages", 50_000, "distinct pages")
	hot        = flag.Float64("hot", 0.03, "share of the lines sent by three crawlers that never pause")
	seed       = flag.Uint64("seed", 1, "random seed")
	compress   = flag.Bool("gzip", false, "compress the files")
	formatName = flag.String("format", "combined", "one of "+strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	shop       = flag.Bool("shop", false, "visitors come mostly by day, and follow a shop's links toward /pay/done")
	varied     = flag.Bool("varied", false, "the variety of real traffic: up to 200,000 agents, campaign parameters and long referers")
)

// rotation is the second of the day at which a new file begins.
const rotation = 6*3600 + 25*60

func main() {
	flag.Parse()
	if !filepath.IsAbs(*out) {
		log.Fatal("-out needs an absolute path")
	}
	if formats[*formatName] == nil {
		log.Fatalf("there is no -format %s", *formatName)
	}
	var err error
	start, err = time.ParseInLocation(time.DateOnly, *firstDay, zone)
	check(err)
	check(os.MkdirAll(*out, 0o755))
	r := rand.New(rand.NewPCG(*seed, 7))
	hits := traffic(r)
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.written, b.written) })
	for day := 0; len(hits) > 0; day++ {
		rotatedAt := int32(day*secondsPerDay + rotation)
		end, _ := slices.BinarySearchFunc(hits, rotatedAt, func(h hit, second int32) int { return cmp.Compare(h.written, second) })
		writeDay(r, day, hits[:end])
		hits = hits[end:]
	}
}

// writeDay spreads hits over the servers' files of one day.
func writeDay(r *rand.Rand, day int, hits []hit) {
	logs := make([]logWriter, *servers)
	for server := range logs {
		name := fmt.Sprintf("web%02d-access-%s.log", server+1, start.AddDate(0, 0, day).Format("20060102"))
		file, closeFile := create(filepath.Join(*out, name))
		defer closeFile()
		logs[server] = formats[*formatName](file)
		defer logs[server].finish()
	}
	for _, h := range hits {
		logs[r.IntN(len(logs))].write(r, h)
	}
}

func create(path string) (w io.Writer, closeFile func()) {
	if *compress {
		path += ".gz"
	}
	file, err := os.Create(path)
	check(err)
	var sink io.WriteCloser = file
	if *compress {
		sink = gzip.NewWriter(file)
	}
	buffer := bufio.NewWriterSize(sink, 1<<20)
	return buffer, func() {
		check(buffer.Flush())
		check(sink.Close())
		if *compress {
			check(file.Close())
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
