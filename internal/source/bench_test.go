package source

import "testing"

// BenchmarkRead shows what each layer adds to reading and parsing a line.
func BenchmarkRead(b *testing.B) {
	const lines = 100_000
	log, _ := numberedLog(lines)
	for _, c := range []struct{ name, data string }{
		{"plain", log},
		{"gzip", gzipped(log)},
		{"CRI", wrapAll(wrappings["CRI"], log)},
		{"Docker", wrapAll(wrappings["Docker json-file"], log)},
		{"syslog", wrapAll(wrappings["syslog: RFC 3164"], log)},
	} {
		b.Run(c.name, func(b *testing.B) {
			split := Split{File: save(b, "log", c.data)}
			reader := newTestReader()
			for b.Loop() {
				_, err := reader.Read(b.Context(), split, func(*Line) error { return nil })
				must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
