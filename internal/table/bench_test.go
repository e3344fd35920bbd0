package table

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	detail = declare("valid remote_addr remote_user time_local daystr timestr month day hour request status body_bytes_sent " +
		"http_referer ref_host ref_path ref_query ref_query_id http_user_agent uid page method host event")
	origin    = declare("valid remote_addr remote_user time_local request status body_bytes_sent http_referer http_user_agent")
	pageViews = declare("session remote_addr remote_user time_local request visit_step page_staylong http_referer " +
		"http_user_agent body_bytes_sent status uid page")
)

func declare(columns string) *Schema {
	numbers := map[string]Type{"status": Int, "visit_step": Int, "body_bytes_sent": BigInt, "page_staylong": BigInt}
	s := &Schema{Name: "sample"}
	for name := range strings.FieldsSeq(columns) {
		s.Columns = append(s.Columns, Column{Name: name, Type: numbers[name]})
	}
	return s
}

// sampleRows returns n rows of visits to a busy site, one visit after another.
func sampleRows(schema *Schema, n int) [][]Value {
	r := rand.New(rand.NewPCG(1, 2))
	pages, agents := rand.NewZipf(r, 1.15, 2, 50_000), rand.NewZipf(r, 1.1, 50, 5000)
	values := map[string]Value{}
	var texts []byte // side by side, as in a block of a shard
	set := func(name, format string, args ...any) {
		start := len(texts)
		texts = fmt.Appendf(texts, format, args...)
		values[name] = Value{Text: texts[start:]}
	}
	rows := make([][]Value, 0, n)
	for len(rows) < n {
		at, visitor, agent := time.Unix(1781913600+r.Int64N(80_000), 0).UTC(), r.Uint32(), agents.Uint64()
		clear(values)
		set("session", "%x", md5.Sum(fmt.Append(nil, visitor)))
		set("remote_addr", "%d.%d.%d.%d", visitor>>24, byte(visitor>>16), byte(visitor>>8), byte(visitor))
		set("remote_user", "-")
		set("http_referer", "-")
		set("method", "GET")
		set("http_user_agent", "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "+
			"Chrome/%d.0.%d.%d Safari/537.36", 120+agent%24, 6000+agent%24*53, agent/24)
		values["uid"] = values["remote_addr"]
		for step := int64(1); step == 1 || r.IntN(8) > 0; step++ {
			stay := int64(r.ExpFloat64() * 40)
			for _, clock := range [][2]string{{"time_local", time.DateTime}, {"daystr", time.DateOnly}, {"timestr", time.TimeOnly}, {"month", "01"}, {"day", "02"}, {"hour", "15"}} {
				set(clock[0], "%s", at.Format(clock[1]))
			}
			set("valid", "%t", r.IntN(2) == 0)
			set("page", "/item/%d.html", pages.Uint64())
			values["request"] = values["page"]
			if r.IntN(10) == 0 {
				set("request", "%s?spm=%x&page=%d", values["page"].Text, r.Uint64(), r.IntN(9))
			}
			values["status"], values["body_bytes_sent"] = Value{Number: []int64{200, 304}[r.IntN(10)/9]}, Value{Number: 200 + r.Int64N(60_000)}
			values["visit_step"], values["page_staylong"] = Value{Number: step}, Value{Number: stay}

			row := make([]Value, len(schema.Columns))
			for i, column := range schema.Columns {
				row[i] = values[column.Name]
			}
			rows = append(rows, row)

			at, values["ref_path"] = at.Add(time.Duration(stay)*time.Second), values["page"]
			set("ref_host", "www.example.com")
			set("http_referer", "https://www.example.com%s", values["page"].Text)
		}
	}
	return rows[:n]
}

func detailRows(n int) [][]Value { return sampleRows(detail, n) }

func writeAll(t testing.TB, f Format, memory int, rows [][]Value, outputs ...Output) {
	w := NewWriter(f, memory, outputs...)
	for _, row := range rows {
		w.Write(row)
	}
	if n, err := w.Close(); err != nil || n != int64(len(rows)) {
		t.Fatalf("Close() = %d, %v; want %d rows", n, err, len(rows))
	}
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func benchmarkWrite(b *testing.B, rows [][]Value, schemas ...*Schema) {
	for _, f := range append(slices.Clip(formats), Fragment) {
		b.Run(f.Name+"-"+f.Compression, func(b *testing.B) {
			var written byteCounter
			var outputs []Output
			for _, s := range schemas {
				outputs = append(outputs, Output{Schema: s, To: &written})
			}
			b.ReportAllocs()
			for b.Loop() {
				writeAll(b, f, 32<<20, rows, outputs...)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(rows)), "ns/row")
			b.ReportMetric(float64(written)/float64(b.N*len(rows)), "bytes/row")
		})
	}
}

func BenchmarkDetailAndOrigin(b *testing.B) { benchmarkWrite(b, detailRows(200_000), detail, origin) }
func BenchmarkPageViews(b *testing.B)       { benchmarkWrite(b, sampleRows(pageViews, 200_000), pageViews) }
func BenchmarkSixRows(b *testing.B)         { benchmarkWrite(b, detailRows(6), detail, origin) }

func BenchmarkUnpack(b *testing.B) {
	rows := sampleRows(pageViews, 200_000)
	fragment := write(b, Fragment, pageViews, rows)
	for _, f := range []Format{plain, snappy} {
		b.Run(f.Name, func(b *testing.B) {
			for b.Loop() {
				w := NewWriter(f, 32<<20, Output{Schema: pageViews, To: io.Discard})
				unpackErr := Unpack(bytes.NewReader(fragment), pageViews, w)
				if _, err := w.Close(); err != nil || unpackErr != nil {
					b.Fatal(unpackErr, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(rows)), "ns/row")
		})
	}
}
