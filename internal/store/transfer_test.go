//go:build integration && unix

package store_test

import (
	"io"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// BenchmarkTransfer moves an object of 256 MiB. Its CPU time leaves MinIO's out.
func BenchmarkTransfer(b *testing.B) {
	m := rig.MinIO(b)
	m.Setenv(b)
	b.Run("local", func(b *testing.B) { benchmarkTransfer(b, b.TempDir()) })
	b.Run("minio", func(b *testing.B) { benchmarkTransfer(b, m.Bucket(b)) })
	b.Run("distant", func(b *testing.B) { // here only the speed means anything: the proxy's CPU is counted
		proxy := storetest.NewProxy(b, m.URL, func(*http.Request) storetest.Fault { return storetest.Distant })
		b.Setenv("AWS_ENDPOINT_URL", proxy.URL)
		benchmarkTransfer(b, m.Bucket(b))
	})
}

func benchmarkTransfer(b *testing.B, location string) {
	const size = 256 << 20
	s := storetest.Open(b, location)
	block := storetest.Noise(1 << 20)
	write := func() {
		w, err := s.Create(b.Context(), "a")
		must(b, err)
		for range size / len(block) {
			_, err := w.Write(block)
			must(b, err)
		}
		_, err = w.Finish()
		must(b, err)
	}
	read := func() {
		r, err := s.Read(b.Context(), "a", "", 0, size)
		must(b, err)
		defer r.Close()
		for range size / len(block) {
			_, err := io.ReadFull(r, block)
			must(b, err)
		}
	}
	write()
	b.Run("write", func(b *testing.B) { measure(b, size, write) })
	b.Run("read", func(b *testing.B) { measure(b, size, read) })
	must(b, s.Delete(b.Context(), "a"))
}

func measure(b *testing.B, size int64, transfer func()) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	b.SetBytes(size)
	b.ReportAllocs()
	start := cpu()
	for b.Loop() {
		transfer()
	}
	b.ReportMetric((cpu()-start).Seconds()/(float64(size)*float64(b.N)/1e9), "CPU-s/GB")
}
