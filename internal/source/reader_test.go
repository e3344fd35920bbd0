package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func TestLinesAndTails(t *testing.T) {
	a, b := logLine("/a"), logLine("/b")
	unended := strings.TrimSuffix(b, "\n")
	for name, c := range map[string]struct {
		body, tail string
		outcomes   []string
	}{
		"empty":                   {},
		"complete lines":          {a + "\n" + "oops\n" + b, "", []string{"/a", skipped, rejected, "/b"}},
		"no last newline":         {a, unended, []string{"/a", "/b"}},
		"half a line":             {a, b[:30], []string{"/a", rejected}},
		"only a tail":             {"", unended, []string{"/b"}},
		"padding":                 {"\uFEFF" + a + strings.Repeat("\x00", 3*scanSize) + b, "", []string{"/a", "/b"}},
		"a line that is too long": {a + strings.Repeat("x", logformat.MaxLine+1) + "\n" + b, "", []string{"/a", rejected, "/b"}},
		"a quote that is open":    {"uid,time,url\n1,2024-03-05 10:00,/a\n", "1,2024-03-05 10:00,\"/b\n", []string{skipped, "/a", rejected}},
	} {
		outcomes, reading := readData(t, c.body+c.tail)
		expect(t, name, outcomes, c.outcomes)
		expect(t, name+": end of the body", reading.Body.To, int64(len(c.body)))
		expect(t, name+": size of the tail", reading.Tail.To-reading.Tail.From, int64(len(c.tail)))
	}
}

// readInSplits reads a file in splits of a given size, and checks that their extents follow each other.
func readInSplits(t *testing.T, reader *Reader, file File, size int64) (outcomes []string) {
	t.Helper()
	var end int64
	for from := int64(0); from < file.Size; from += size {
		split := Split{File: file, From: from}
		if from > 0 {
			split.Lines = UnknownLines
		}
		if from+size < file.Size {
			split.To = from + size
		}
		more, reading := read(t, reader, split)
		if len(more) > 0 {
			expect(t, fmt.Sprint("start of the split at ", from), reading.Body.From, end)
			end = reading.Body.To
		}
		outcomes = append(outcomes, more...)
	}
	return outcomes
}

func TestSplitsHaveEachLineOnce(t *testing.T) {
	reader := newTestReader()
	for lines, sizes := range map[int][]int64{5: {1, 7, int64(len(logLine("/0")))}, 20_000: {40_000, 600_000}} {
		log, paths := numberedLog(lines)
		file := save(t, "log", log)
		for _, size := range sizes {
			expect(t, fmt.Sprint("splits of ", size), strings.Join(readInSplits(t, reader, file, size), ""), strings.Join(paths, ""))
		}
	}
}

func TestOnlyPlainFilesWithoutHeadersAreSplittable(t *testing.T) {
	log, _ := numberedLog(3)
	for data, want := range map[string]bool{
		log:                                     true,
		gzipped(log):                            false,
		strings.Repeat("\x00", headSize) + log:  false,
		"uid,time,url\n1,2024-03-05 10:00,/a\n": false,
	} {
		got, err := newTestReader().Splittable(t.Context(), save(t, "log", data))
		must(t, err)
		expect(t, fmt.Sprintf("%.20q", data), got, want)
	}
}

func TestReadingOnAfterGrowth(t *testing.T) {
	plain := func(data string) string { return data }
	for name, c := range map[string]struct {
		old, added string
		store      func(string) string
	}{
		"plain":         {logLine("/a") + logLine("/b"), logLine("/c"), plain},
		"compressed":    {logLine("/a") + logLine("/b"), logLine("/c"), gzipped},
		"with a header": {"uid,time,url\n1,2024-03-05 10:00,/a\n", "1,2024-03-05 10:00,/c\n", plain},
	} {
		split := Split{File: save(t, "log", c.store(c.old+c.added)), From: int64(len(c.old)), Lines: 2}
		var got []string
		_, err := newTestReader().Read(t.Context(), split, func(line *Line) error {
			got = append(got, fmt.Sprint(outcomeOf(line), " in line ", line.Number, " at ", line.Offset))
			return nil
		})
		must(t, err)
		expect(t, name, got, []string{fmt.Sprint("/c in line 3 at ", len(c.old))})
	}
}

func TestAHeaderLongerThanTheUsualHead(t *testing.T) {
	header := "uid,time,url" + strings.Repeat(","+strings.Repeat("x", 128), 1000)
	outcomes, _ := readData(t, header+"\n1,2024-03-05 10:00,/a\n")
	expect(t, "lines", outcomes, []string{skipped, "/a"})
}

func TestALargeCompressedFile(t *testing.T) {
	var log strings.Builder
	var paths []string
	for noise := range slices.Chunk(storetest.Noise(minBackgroundSize), 100) {
		paths = append(paths, fmt.Sprintf("/%x", noise))
		log.WriteString(logLine(paths[len(paths)-1]))
	}
	data := zstded(log.String())
	file := save(t, "log", data)
	for _, pipelined := range []bool{false, true} {
		reader := newTestReader()
		reader.Pipelined = pipelined

		enough := errors.New("enough")
		_, err := reader.Read(t.Context(), Split{File: file}, func(*Line) error { return enough })
		expect(t, "stopped early", errors.Is(err, enough), true)

		outcomes, _ := read(t, reader, Split{File: file})
		expect(t, "lines are equal", slices.Equal(outcomes, paths), true)

		_, _, err = tryRead(t, reader, Split{File: save(t, "log", data[:len(data)-10])})
		expectUnreadable(t, err, "cut short")
	}
}

func TestAPipelineVisitsTheSameLines(t *testing.T) {
	for name, pattern := range map[string]string{
		"events": `{"uid":"u%[1]d","time":"2024-03-05T10:00:00Z","url":"/caf\u00e9/%[1]d","plan":"p%[1]d","team":"t%[1]d"}`,
		"app":    `{"common":{"mid":"m%[1]d"},"page":{"page_id":"good","item":"%[1]d"},"ts":1709632800000}`,
	} {
		var log strings.Builder
		for i := 0; log.Len() < minBackgroundSize; i++ {
			fmt.Fprintf(&log, pattern+"\n", i)
			if i%100 == 99 {
				fmt.Fprintf(&log, "\n{%s\n", strings.Repeat(" ", i%7))
			}
		}
		file := save(t, "log", log.String()+`{"half`)
		describeLines := func(pipelined bool) (lines []string, reading Reading) {
			reader := newTestReader()
			reader.Pipelined = pipelined
			reading, err := reader.Read(t.Context(), Split{File: file}, func(line *Line) error {
				if len(lines)%batchLines == 0 {
					runtime.Gosched() // lets the parser get ahead, and reuse its buffers
				}
				described, err := json.Marshal(line)
				lines = append(lines, string(described))
				return err
			})
			must(t, err)
			return lines, reading
		}
		want, wantReading := describeLines(false)
		got, gotReading := describeLines(true)
		expect(t, name+": lines are equal", slices.Equal(got, want), true)
		expect(t, name+": the reading", gotReading, wantReading)
	}
}

func TestAheadKeepsTheOrder(t *testing.T) {
	var splits []Split
	_, paths := numberedLog(2 * filesAhead)
	for _, path := range paths {
		splits = append(splits, Split{File: save(t, "log", logLine(path))})
	}
	reader := newTestReader()
	var got []string
	for split := range reader.Ahead(t.Context(), splits) {
		outcomes, _ := read(t, reader, split)
		got = append(got, outcomes...)
	}
	expect(t, "lines", got, paths)
}

// FuzzReader reads any bytes as a log. However they are split, the lines must be the same.
func FuzzReader(f *testing.F) {
	line := strings.TrimSpace(logLine("/a"))
	f.Add([]byte("\uFEFF"+line+"\r\n\n\x00\x00"+line+"\noops\n"+line), uint16(90))
	f.Add([]byte("uid,time,url\n1,2024-03-05 10:00,\"a\nb\"\n"), uint16(20))
	f.Add([]byte("\xFF\xFE{\x00}\x00\n\x00"), uint16(3))
	f.Add([]byte(cri("stdout P", line[:30])+cri("stderr F", "oops")+cri("stdout F", line[30:])+cri("stdout P", line)), uint16(70))
	f.Add([]byte(docker("stdout", line+"\n")+docker("stdout", line[:30])+docker("stdout", line[30:]+"\n")), uint16(200))
	for _, wrap := range wrappings {
		f.Add([]byte(wrap(line)+wrap("Starting")+wrap(line)), uint16(150))
	}
	f.Add([]byte(`[{"ts":1709632800,"url":"/a"},{"ts":1709632800,"url":"/b"}]`), uint16(1))
	for _, name := range []string{"three.xz", "three.bz2", "three.lz4"} {
		f.Add([]byte(gzipped(fixture(f, name))), uint16(1))
		f.Add([]byte(fixture(f, name)), uint16(1))
	}
	reader := newTestReader()
	f.Fuzz(func(t *testing.T, data []byte, at uint16) {
		file := save(t, "log", string(data))
		linesOf := func(splits ...Split) (lines []string) {
			for _, split := range splits {
				_, err := reader.Read(t.Context(), split, func(line *Line) error {
					lines = append(lines, fmt.Sprintf("%q: %s", line.Text, outcomeOf(line)))
					return nil
				})
				if errors.As(err, new(*Unreadable)) || model.IsRefusal(err) {
					t.Skip(err)
				}
				must(t, err)
			}
			return lines
		}
		whole := linesOf(Split{File: file})
		splittable, err := reader.Splittable(t.Context(), file)
		must(t, err)
		if !splittable || len(data) < 2 {
			return
		}
		cut := 1 + int64(at)%(file.Size-1)
		parts := linesOf(Split{File: file, To: cut}, Split{File: file, From: cut, Lines: UnknownLines})
		if !slices.Equal(whole, parts) {
			t.Errorf("whole: %q\ncut at %d: %q", whole, cut, parts)
		}
	})
}
