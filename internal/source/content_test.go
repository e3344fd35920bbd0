package source

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func encoded(t *testing.T, charset encoding.Encoding, text string) string {
	t.Helper()
	data, err := charset.NewEncoder().String(text)
	must(t, err)
	return data
}

func TestATextHasOneDigestHoweverItIsStored(t *testing.T) {
	log, paths := numberedLog(3)
	_, plain := readData(t, log)
	utf16 := encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), log)
	for _, c := range []struct{ layers, data string }{
		{"gzip", gzipped(log)},
		{"gzip", gzipped(log[:100]) + "\x00\x00\x00" + gzipped(log[100:]) + "\x00"},
		{"zstd", zstded(log[:100]) + zstded(log[100:])},
		{"bzip2", fixture(t, "three.bz2")},
		{"xz", fixture(t, "three.xz")},
		{"lz4", fixture(t, "three.lz4")},
		{"lz4", fixture(t, "three-legacy.lz4")},
		{"lz4", lz4ed(log[:100]) + lz4ed(log[100:])},
		{"gzip zstd xz", gzipped(zstded(fixture(t, "three.xz")))},
		{"UTF-16", utf16},
		{"gzip UTF-16", gzipped(utf16)},
	} {
		outcomes, reading := readData(t, c.data)
		expect(t, c.layers, outcomes, paths)
		expect(t, "layers", strings.Join(reading.Layers, " "), c.layers)
		expect(t, c.layers+" body", reading.Body, plain.Body)
		expect(t, c.layers+" head", reading.Head, plain.Head)
	}
}

func TestJoinedXZStreamsAreAllRead(t *testing.T) {
	outcomes, _ := readData(t, fixture(t, "three.xz")+fixture(t, "three.xz"))
	expect(t, "lines", len(outcomes), 6)
}

func TestEncodingFlag(t *testing.T) {
	log := logLine("/首頁")
	for name, c := range map[string]struct{ flag, data string }{
		"Big5":                   {"big5", encoded(t, traditionalchinese.Big5, log)},
		"a byte order mark wins": {"big5", "\uFEFF" + log},
		"UTF-16 with no mark":    {"utf-16le", encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), log)},
	} {
		reader := NewReader(realStores, &Options{Encoding: c.flag}, 0)
		outcomes, _ := read(t, reader, Split{File: save(t, "log", c.data)})
		expect(t, name, outcomes, []string{"/首頁"})
	}
}

func TestUnreadableFiles(t *testing.T) {
	log, _ := numberedLog(3)
	cut := func(data string) string { return data[:len(data)-6] }
	flipped := func(data string) string { return data[:40] + string([]byte{^data[40]}) + data[41:] }
	for _, c := range []struct{ reason, data string }{
		{"gzip archive is cut short", cut(gzipped(log))},
		{"gzip archive is cut short", gzipped(log)[:5]},
		{"gzip archive is damaged", flipped(gzipped(log))},
		{"gzip archive is cut short", cut(gzipped(zstded(log)))},
		{"zstd archive is cut short", gzipped(cut(zstded(log)))},
		{"bzip2 archive is cut short", cut(fixture(t, "three.bz2"))},
		{"xz archive is cut short", cut(fixture(t, "three.xz"))},
		{"xz archive is damaged", flipped(fixture(t, "three.xz"))},
		{"lz4 archive is cut short", cut(fixture(t, "three.lz4"))},
		{"lz4 archive is cut short", strings.TrimSuffix(lz4ed(log), lz4ed(log)[len(lz4ed(log))-8:])},
		{"lz4 archive is damaged", flipped(fixture(t, "three.lz4"))},
		{"xz window is too large for this --memory", fixture(t, "three-64MiB-window.xz")},
		{"compressed more than 3 times", gzipped(gzipped(gzipped(gzipped(log))))},
		{"binary, a 7z archive", "7z\xBC\xAF\x27\x1C"},
		{"it is binary", string(storetest.Noise(100_000))},
		{"it is binary", gzipped(string(storetest.Noise(500)))},
		{"give --encoding utf-16le", encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), log)},
	} {
		_, _, err := tryRead(t, newTestReader(), Split{File: save(t, "log", c.data)})
		expectUnreadable(t, err, c.reason)
	}
}

func TestJunkThatALogQuotesIsNotBinary(t *testing.T) {
	junk := strings.Repeat("\x16\x03\x02", 20) + "\n"
	outcomes, _ := readData(t, junk+logLine("/a"))
	expect(t, "lines", outcomes, []string{rejected, "/a"})
}

func TestAFailureOfTheStoreIsNotTheFilesFault(t *testing.T) {
	log, _ := numberedLog(3)
	file := save(t, "log", gzipped(log))
	outage := errors.New("outage")
	failing := func(context.Context, string) (store.Store, error) { return nil, outage }
	_, _, err := tryRead(t, NewReader(failing, &Options{}, 0), Split{File: file})
	if !errors.Is(err, outage) {
		t.Errorf("with a failing store: %v", err)
	}

	must(t, os.Truncate(file.URL, 20))
	_, _, err = tryRead(t, newTestReader(), Split{File: file})
	if !errors.Is(err, store.ErrChanged) {
		t.Errorf("with a file that was cut after the listing: %v", err)
	}
}
