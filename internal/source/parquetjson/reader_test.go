package parquetjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/source/unpack"
)

const plenty = 64 << 20

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// convert returns the first 16 MiB of a file's rows, and how many pages and dictionaries went to disk.
func convert(file []byte, memory int) (rows string, onDisk int, err error) {
	r, err := NewReader(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), memory)
	if err != nil {
		return "", 0, err
	}
	defer r.Close()
	text, err := io.ReadAll(io.LimitReader(r, 16<<20))
	for _, c := range r.columns {
		for _, s := range []storage{c.page, c.dictionary.text} {
			if s.file != nil {
				onDisk++
			}
		}
	}
	return string(text), onDisk, err
}

func write[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	must(t, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

func jsonLines[T any](t testing.TB, rows []T) string {
	var text strings.Builder
	for _, row := range rows {
		must(t, json.NewEncoder(&text).Encode(row))
	}
	return text.String()
}

func duckDBFiles(t testing.TB) (files [][]byte) {
	for _, name := range []string{"duckdb-v1-snappy.parquet", "duckdb-v2-zstd.parquet"} {
		file, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		files = append(files, file)
	}
	return files
}

func TestEveryTypeAsDuckDBWritesIt(t *testing.T) {
	const want = `{"instant":"2024-03-05T10:00:00.5Z","clock":"2024-03-05T10:00:00","day":"2024-03-05","time":"10:00:07","flag":true,` +
		`"int":-7,"uint":18446744073709551615,"double":1001,"small":-0.05,"large":-12345678901234567890.5,` +
		`"uuid":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","text":"a\"\\\u000aé","json":{"a":[1]},` +
		`"params":[{"key":"page_location","value":{"string_value":"/"}},null],"map":{"1":[[1,null],[]],"2":null}}` + "\n" +
		`{"flag":false,"double":null,"text":"","params":[],"map":{}}` + "\n"
	for _, file := range duckDBFiles(t) {
		got, _, err := convert(file, plenty)
		must(t, err)
		if got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestSparksTimestamps(t *testing.T) {
	const tenOClock, march5 = uint64(36000e9), 2460375
	type row struct{ At deprecated.Int96 }
	got, _, err := convert(write(t, []row{{deprecated.Int96{uint32(tenOClock & 0xFFFFFFFF), uint32(tenOClock >> 32), march5}}}), plenty)
	must(t, err)
	if want := `{"At":"2024-03-05T10:00:00Z"}` + "\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// An event has the encodings that can be read from disk.
type event struct {
	ID    int64   `parquet:",plain"`
	Text  string  `parquet:",plain"`
	User  *string `parquet:",dict" json:",omitempty"`
	Flag  bool
	Items []item `parquet:",list"`
	Old   []int32
}

type item struct {
	Name string   `parquet:",dict"`
	Tags []string `parquet:",list,plain"`
}

// A rare has the encodings that the library decodes.
type rare struct {
	Small  int32   `parquet:",delta"`
	Large  int64   `parquet:",delta"`
	Prefix string  `parquet:",delta"`
	Split  float64 `parquet:",split"`
	Length string
}

func randomEvents(count int) []event {
	random := rand.New(rand.NewPCG(1, 1))
	events := make([]event, count)
	for i := range events {
		e := event{ID: random.Int64(), Text: fmt.Sprint("/page/", random.IntN(1e6)), Flag: random.IntN(9) > 0, Items: []item{}, Old: []int32{}}
		if random.IntN(3) > 0 {
			e.User = new(fmt.Sprint("user-with-a-long-name-", random.IntN(count)))
		}
		for range random.IntN(3) {
			e.Items = append(e.Items, item{Name: fmt.Sprint(random.IntN(5)), Tags: []string{"a", "b"}[random.IntN(3):]})
			e.Old = append(e.Old, random.Int32())
		}
		events[i] = e
	}
	return events
}

func TestCodecsAndPagesInMemoryAndOnDisk(t *testing.T) {
	events := randomEvents(6000)
	want := jsonLines(t, events)
	codecs := []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw}
	for i, codec := range codecs {
		options := []parquet.WriterOption{
			parquet.Compression(codec), parquet.DataPageVersion(1 + i%2), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		}
		got, onDisk, err := convert(write(t, events, append(options, parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(2500))...), plenty)
		if got != want || onDisk > 0 || err != nil {
			t.Errorf("%v in small pages: %v, %d on disk, %.200s", codec, err, onDisk, got)
		}
		got, onDisk, err = convert(write(t, events, append(options, parquet.PageBufferSize(plenty))...), 140<<10)
		if codec == &parquet.Lz4Raw { // its pages can only be decoded whole
			if !errors.Is(err, errMemory) {
				t.Errorf("LZ4 in large pages: %v", err)
			}
		} else if got != want || onDisk < 2 || err != nil {
			t.Errorf("%v in large pages: %v, %d on disk, %.200s", codec, err, onDisk, got)
		}
	}
}

func TestRareEncodings(t *testing.T) {
	var rows []rare
	for i := range 500 {
		rows = append(rows, rare{int32(i * i), int64(-i) << 40, fmt.Sprint("/page/", i), float64(i) / 4, fmt.Sprint(i)})
	}
	got, _, err := convert(write(t, rows, parquet.PageBufferSize(1000)), plenty)
	must(t, err)
	if got != jsonLines(t, rows) {
		t.Errorf("got %.300s", got)
	}
}

func TestALongRowCostsOnlyItself(t *testing.T) {
	type row struct {
		Text string `parquet:",plain"`
	}
	got, _, err := convert(write(t, []row{{strings.Repeat("x", 3*logformat.MaxLine)}, {"short"}}), plenty)
	must(t, err)
	long, rest, _ := strings.Cut(got, "\n")
	if len(long) <= logformat.MaxLine || len(long) > logformat.MaxLine+10 || rest != `{"Text":"short"}`+"\n" {
		t.Errorf("got a row of %d bytes, and then %q", len(long), rest)
	}
}

func TestDamageIsNamed(t *testing.T) {
	file := write(t, randomEvents(100))
	flipped := bytes.Clone(file)
	flipped[300] ^= 1
	for reason, damaged := range map[string][]byte{"footer is missing": file[:len(file)-1], "checksum is wrong": flipped} {
		_, _, err := convert(damaged, plenty)
		if !errors.As(err, new(*unpack.Unreadable)) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, file := range duckDBFiles(f) {
		f.Add(file)
	}
	f.Add(write(f, randomEvents(5)))
	f.Add(write(f, []rare{{1, 2, "a", 3, "b"}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, _, err := convert(file, 1<<20)
		if err != nil && !errors.As(err, new(*unpack.Unreadable)) {
			t.Fatal(err)
		}
		for row := range strings.Lines(rows) {
			if strings.HasSuffix(row, "\n") && len(row) <= logformat.MaxLine && !json.Valid([]byte(row)) {
				t.Fatalf("%q is no JSON", row)
			}
		}
	})
}

// FuzzSnappyReader compares it with the library's decoder of whole blocks.
func FuzzSnappyReader(f *testing.F) {
	f.Add([]byte("abcabcabcabcabcabcabc, and a literal that is longer than sixty bytes, which takes a byte for its length"), uint16(1))
	f.Add([]byte(jsonLines(f, randomEvents(100))), uint16(200))
	f.Fuzz(func(t *testing.T, data []byte, repeats uint16) {
		if damaged, err := newSnappyReader(bytes.NewReader(data)); err == nil {
			_, _ = io.Copy(io.Discard, damaged) // it must only not crash
		}
		want := bytes.Repeat(data, int(repeats%256))
		if len(data) > snappyWindow/4 {
			return
		}
		r, err := newSnappyReader(bytes.NewReader(s2.EncodeSnappy(nil, want)))
		must(t, err)
		got, err := io.ReadAll(r)
		must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("got %d bytes, want %d", len(got), len(want))
		}
	})
}
