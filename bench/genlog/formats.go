package main

import (
	"fmt"
	"io"
	"math/rand/v2"
)

// A logWriter writes hits to one file.
type logWriter struct {
	write  func(*rand.Rand, hit)
	finish func()
}

// formats are ways to log the same hits.
var formats = map[string]func(io.Writer) logWriter{
	"combined":   textFormat("", writeCombined),
	"cri":        textFormat("", writeCRI),
	"alb":        textFormat("", writeALB),
	"custom":     textFormat("", writeCustom),
	"cloudflare": textFormat("", writeCloudflare),
	"csv":        textFormat("event_time,user_id,event_type,url,referrer,ip,user_agent\n", writeCSV),
	"json":       textFormat("", writeJSON),
	"segment":    textFormat("", writeSegment),
	"snowplow":   textFormat("", writeSnowplow),
	"parquet":    newParquetWriter,
	"app":        textFormat("", writeApp),
}

func textFormat(header string, writeLine func(io.Writer, *rand.Rand, hit)) func(io.Writer) logWriter {
	return func(w io.Writer) logWriter {
		printf(w, "%s", header)
		return logWriter{write: func(r *rand.Rand, h hit) { writeLine(w, r, h) }, finish: func() {}}
	}
}

func printf(w io.Writer, format string, args ...any) {
	_, err := fmt.Fprintf(w, format, args...)
	check(err)
}
