package source

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// tarOf and zipOf take a name and a content for each member.
func tarOf(members ...string) string {
	var out strings.Builder
	writer := tar.NewWriter(&out)
	_ = writer.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "/etc/passwd"})
	for member := range slices.Chunk(members, 2) {
		_ = writer.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1]))})
		_, _ = io.WriteString(writer, member[1])
	}
	_ = writer.Close()
	return out.String()
}

func zipWith(method uint16, members ...string) string {
	var out strings.Builder
	writer := zip.NewWriter(&out)
	_, _ = writer.Create("folder/")
	for member := range slices.Chunk(members, 2) {
		file, _ := writer.CreateHeader(&zip.FileHeader{Name: member[0], Method: method})
		_, _ = io.WriteString(file, member[1])
	}
	_ = writer.Close()
	return out.String()
}

func zipOf(members ...string) string       { return zipWith(zip.Deflate, members...) }
func storedZipOf(members ...string) string { return zipWith(zip.Store, members...) }
func tarGzOf(members ...string) string     { return gzipped(tarOf(members...)) }

func membersOf(t testing.TB, reader *Reader, data string, exclude ...string) []File {
	t.Helper()
	archive, err := reader.ListArchive(t.Context(), save(t, "archive", data))
	must(t, err)
	if archive == nil {
		t.Fatal("it is no archive")
	}
	return (&Selection{Exclude: exclude}).MembersOf(archive)
}

// describeMembers returns each member's name, with its lines' outcomes or why it can't be read.
func describeMembers(t testing.TB, reader *Reader, files []File) (members []string) {
	t.Helper()
	defer reader.Close()
	for _, file := range files {
		outcomes, _, err := tryRead(t, reader, Split{File: file})
		if errors.As(err, new(*Unreadable)) || model.IsRefusal(err) {
			outcomes = []string{err.Error()}
		} else {
			must(t, err)
		}
		_, name, _ := strings.Cut(file.URL, "archive!/")
		members = append(members, name+": "+strings.Join(outcomes, " "))
	}
	return members
}

func readArchive(t *testing.T, data string, exclude ...string) []string {
	t.Helper()
	reader := newTestReader()
	return describeMembers(t, reader, membersOf(t, reader, data, exclude...))
}

var archivers = map[string]func(...string) string{
	"tar": tarOf, "tar.gz": tarGzOf, "zip": zipOf, "stored zip": storedZipOf,
	"zip.zst": func(members ...string) string { return zstded(zipOf(members...)) },
}

func TestArchivesThreeDeep(t *testing.T) {
	want := []string{
		"z.log: /z", "middle!/inner!/a.gz: /a", "middle!/inner!/b.json: /b", "middle!/c.parquet: /c", "middle!/empty: ", "web/d.log: /d",
	}
	logs := []string{"a.gz", gzipped(wrapAll(wrappings["CRI"], logLine("/a"))), "b.json", indented(`[{"ts":1709632800,"url":"/b"}]`)}
	table := inParquet(t, pageViewRow{tenOClock, nil, "/c"})
	for outerName, outer := range archivers {
		for middleName, middle := range archivers {
			for _, inner := range []func(...string) string{tarGzOf, zipOf} {
				data := outer("z.log", logLine("/z"), "middle", middle("inner", inner(logs...), "c.parquet", table, "empty", ""), "./web/d.log", logLine("/d"))
				reader := newTestReader()
				files := membersOf(t, reader, data)
				expect(t, middleName+" in "+outerName, describeMembers(t, reader, files), want)

				slices.Reverse(files)
				backwards := describeMembers(t, reader, files)
				slices.Reverse(backwards)
				expect(t, middleName+" in "+outerName+", backwards", backwards, want)
			}
		}
	}
}

func TestMembersNames(t *testing.T) {
	a := logLine("/a")
	for name, archiver := range archivers {
		data := archiver("../../up", a, "/root", a, "same", a, "./same", a, "same#2", a, "\xFF", a,
			"__MACOSX/._up", "\x00\x05\x16\x07", "README.md", "text", "old.zip", zipOf("x", a), "in.tar", tarOf(".hidden", a))
		expect(t, name, readArchive(t, data, "*.md", "old.zip"),
			[]string{"up: /a", "root: /a", "same: /a", "same#2: /a", "same#2#2: /a", "\uFFFD: /a"})
	}
}

func TestJoinedTars(t *testing.T) {
	data := tarOf("a", logLine("/a")) + tarOf("b", logLine("/b"))
	expect(t, "members", readArchive(t, data), []string{"a: /a", "b: /b"})
	expect(t, "members", readArchive(t, gzipped(data)), []string{"a: /a", "b: /b"})
}

func TestABadMemberCostsOnlyItself(t *testing.T) {
	a := logLine("/a")
	for want, data := range map[string]string{
		"bad: it is binary":                            zipOf("bad", string(storetest.Noise(5000)), "good", a),
		"bad: its gzip archive is cut short":           tarGzOf("bad", gzipped(a)[:30], "good", a),
		"bad: its zip archive is cut short or damaged": tarGzOf("bad", zipOf("a", a)[:100], "good", a),
		"bad: its zip archive is damaged":              strings.Replace(storedZipOf("bad", logLine("/b"), "good", a), "/b", "/c", 1),
		"bad: it is a spreadsheet":                     zipOf("bad", zipOf("[Content_Types].xml", "<"), "good", a),
		"2!/3!/4: it is a tar archive inside 3 others": zipOf("2", zipOf("3", zipOf("4", tarOf("a", a))), "good", a),
	} {
		got := readArchive(t, data)
		if len(got) != 2 || !strings.HasPrefix(got[0], want) || got[1] != "good: /a" {
			t.Errorf("got %q, want %q and the good member", got, want)
		}
	}
	expect(t, "Info-ZIP", readArchive(t, fixture(t, "bzip2-and-encrypted.zip")),
		[]string{"three.log: /0 /1 /2", "secret.log: it is encrypted: unpack the zip first"})
	expect(t, "GNU tar", readArchive(t, fixture(t, "sparse.tar.gz")),
		[]string{"sparse.log: the tar holds it as a sparse file: unpack it, or make the tar without --sparse", "three.log: /0 /1 /2"})
}

func TestDamagedArchives(t *testing.T) {
	log, _ := numberedLog(1000)
	for _, c := range []struct{ reason, data string }{
		{"tar archive is cut short", tarOf("a", log)[:len(log)/2]},
		{"tar archive is cut short", gzipped(tarOf("a", log)[:len(log)/2])},
		{"tar archive is damaged", tarOf("a", log) + log},
		{"gzip archive is cut short", tarGzOf("a", log)[:len(tarGzOf("a", log))-4]},
		{"zip archive is cut short", zipOf("a", log)[:1000]},
	} {
		archive, err := newTestReader().ListArchive(t.Context(), save(t, "archive", c.data))
		must(t, err)
		_, _, err = tryRead(t, newTestReader(), Split{File: archive.File})
		expectUnreadable(t, err, c.reason)
	}
}

func TestAnArchiveIsNotALog(t *testing.T) {
	_, _, err := tryRead(t, newTestReader(), Split{File: save(t, "access.log", tarGzOf("a", logLine("/a")))})
	expect(t, "is ErrArchive", errors.Is(err, ErrArchive), true)

	archive, err := newTestReader().ListArchive(t.Context(), save(t, "logs.tar", logLine("/a")))
	must(t, err)
	expect(t, "a log's members", archive, nil)
}

func TestAMemberOfAPlainTarCanBeSplit(t *testing.T) {
	log, paths := numberedLog(3000)
	reader := newTestReader()
	defer reader.Close()
	member := membersOf(t, reader, tarOf("a", logLine("/a"), "b", log, "c", logLine("/c")))[1]
	splittable, err := reader.Splittable(t.Context(), member)
	must(t, err)
	expect(t, "splittable", splittable, true)
	expect(t, "lines", strings.Join(readInSplits(t, reader, member, 70_000), ""), strings.Join(paths, ""))
}

// A countingStore counts its requests for data, and the bytes that they ask for.
type countingStore struct {
	store.Store
	requests, bytes *atomic.Int64
}

func (s countingStore) Read(ctx context.Context, key, version string, offset, length int64) (io.ReadCloser, error) {
	s.requests.Add(1)
	s.bytes.Add(length)
	return s.Store.Read(ctx, key, version, offset, length)
}

func TestManyMembersAreReadInOnePass(t *testing.T) {
	const count = 1000
	var members []string
	for i := range count {
		members = append(members, fmt.Sprint(i), logLine("/a"))
	}
	for name, archiver := range archivers {
		var requests, asked atomic.Int64
		open := func(ctx context.Context, location string) (store.Store, error) {
			s, err := realStores(ctx, location)
			return countingStore{s, &requests, &asked}, err
		}
		reader := NewReader(open, &Options{}, 0)
		data := archiver(members...)
		expect(t, name+": members", len(describeMembers(t, reader, membersOf(t, reader, data))), count)
		if requests.Load() > 10 || asked.Load() > 4*int64(len(data)) {
			t.Errorf("%s: listing and reading %d bytes took %d requests for %d", name, len(data), requests.Load(), asked.Load())
		}
	}
}

// FuzzArchive lists any bytes as an archive, and reads the members. Their order must not matter.
func FuzzArchive(f *testing.F) {
	a := logLine("/a")
	f.Add([]byte(tarOf("a", a, "b", storedZipOf("c", a, "d", gzipped(a)))))
	f.Add([]byte(storedZipOf("a", a, "b", tarOf("c", a))))
	f.Add([]byte(zipOf("a", a, "b", tarGzOf("c", a))))
	f.Add([]byte(fixture(f, "bzip2-and-encrypted.zip")))
	reader := newTestReader()
	f.Fuzz(func(t *testing.T, data []byte) {
		archive, err := reader.ListArchive(t.Context(), save(t, "archive", string(data)))
		must(t, err)
		if archive == nil {
			return
		}
		files := new(Selection).MembersOf(archive)
		forwards := describeMembers(t, reader, files)
		slices.Reverse(files)
		backwards := describeMembers(t, reader, files)
		slices.Reverse(backwards)
		expect(t, "members, read backwards", backwards, forwards)
	})
}
