// Package storetest holds what tests need around stores: the suite that every
// store passes, an S3 server in memory, and ways to make either fail.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/store"
)

// Suite tests the contract of store.Store. Each call of location names a new, empty root.
func Suite(t *testing.T, location func(*testing.T) string) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, Open(t, location(t))) })
	}
}

var suite = map[string]func(*testing.T, store.Store){
	"an empty store":      testEmpty,
	"sizes":               testSizes,
	"odd keys":            testOddKeys,
	"prefixes":            testPrefixes,
	"many objects":        testManyObjects,
	"ranges":              testRanges,
	"versions":            testVersions,
	"abandoning":          testAbandon,
	"staging":             testStage,
	"discarding":          testDiscard,
	"swapping":            testSwap,
	"swapping at once":    testSwapAtOnce,
	"a cancelled context": testCancelled,
}

// Sizes on either side of where an upload to S3 changes its method.
var sizes = []int{0, 1, 70_000, 5 << 20, 5<<20 + 1, 16<<20 + 3}

func testEmpty(t *testing.T, s store.Store) {
	wantKeys(t, s, "")
	wantKeys(t, s, "a/b/")
	_, err := s.Stat(t.Context(), "a")
	wantError(t, err, store.ErrNotFound)
	_, _, err = s.Load(t.Context(), "a")
	wantError(t, err, store.ErrNotFound)
	_, err = ReadRange(t.Context(), s, "a", "", 0, 1)
	wantError(t, err, store.ErrNotFound)
	must(t, s.Delete(t.Context()))
	must(t, s.Delete(t.Context(), "a", "b/c"))
}

func testSizes(t *testing.T, s store.Store) {
	for _, size := range sizes {
		key := fmt.Sprint("sizes/", size)
		data := Noise(size)
		w := fill(t, s.Create, key, data)
		wantKeys(t, s, key)
		_, err := w.Finish()
		must(t, err)
		w.Abandon()
		wantContent(t, s, key, data)
	}
}

func testOddKeys(t *testing.T, s store.Store) {
	keys := []string{"a b+c", "datestr=20240305/_SUCCESS", "it's 100%25 <ok> & #1", "日志/.hidden"}
	for _, key := range keys {
		put(t, s, key, key)
		wantContent(t, s, key, []byte(key))
	}
	wantKeys(t, s, "", keys...)
	wantKeys(t, Open(t, s.URL("日志")), "", ".hidden")
	wantKeys(t, Open(t, s.URL("")+"/"), "", keys...)
	must(t, s.Delete(t.Context(), keys...))
	wantKeys(t, s, "")
}

func testPrefixes(t *testing.T, s store.Store) {
	for _, key := range []string{"a.log", "a.log.1", "logs/2023-12/x", "logs/2024-01/y", "logs/2024-z", "logs2/w"} {
		put(t, s, key, "data")
	}
	wantKeys(t, s, "a.log", "a.log", "a.log.1")
	wantKeys(t, s, "logs/2024-", "logs/2024-01/y", "logs/2024-z")
	wantKeys(t, s, "logs2/", "logs2/w")
	wantKeys(t, s, "a.log/")
	wantKeys(t, Open(t, s.URL("logs")), "", "2023-12/x", "2024-01/y", "2024-z")
	_, err := s.Stat(t.Context(), "logs")
	wantError(t, err, store.ErrNotFound)
	stop := errors.New("stop")
	wantError(t, s.List(t.Context(), "", func(store.Object) error { return stop }), stop)
}

// More objects than S3 lists or deletes in one request.
func testManyObjects(t *testing.T, s store.Store) {
	keys := make([]string, 1030)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range keys {
		keys[i] = fmt.Sprintf("many/%04d", i)
		group.Go(func() error { return store.Put(t.Context(), s, keys[i], nil) })
	}
	must(t, group.Wait())
	wantKeys(t, s, "many/", keys...)
	must(t, s.Delete(t.Context(), keys[1:]...))
	wantKeys(t, s, "many/", keys[0])
}

func testRanges(t *testing.T, s store.Store) {
	const data = "0123456789"
	put(t, s, "a", data)
	for _, r := range [][2]int64{{0, 10}, {0, 1}, {3, 4}, {9, 1}, {4, 0}, {10, 0}} {
		got, err := ReadRange(t.Context(), s, "a", "", r[0], r[1])
		if want := data[r[0] : r[0]+r[1]]; err != nil || string(got) != want {
			t.Errorf("range %v is %q, %v; want %q", r, got, err, want)
		}
	}
	for _, r := range [][2]int64{{0, 11}, {9, 2}, {10, 1}, {50, 1}} {
		_, err := ReadRange(t.Context(), s, "a", "", r[0], r[1])
		wantError(t, err, io.ErrUnexpectedEOF)
	}
}

func testVersions(t *testing.T, s store.Store) {
	for _, replacement := range []string{"other", "cut", ""} {
		put(t, s, "a", "first")
		listed := List(t, s, "a")[0]
		if stat, err := s.Stat(t.Context(), "a"); err != nil || stat != listed {
			t.Fatalf("Stat gives %v, %v; List gives %v", stat, err, listed)
		}
		put(t, s, "a", replacement)
		if List(t, s, "a")[0].Version == listed.Version {
			t.Errorf("the version is the same after writing %q", replacement)
		}
		_, err := ReadRange(t.Context(), s, "a", listed.Version, 3, 2)
		wantError(t, err, store.ErrChanged)
		must(t, s.Delete(t.Context(), "a"))
		_, err = ReadRange(t.Context(), s, "a", listed.Version, 3, 2)
		wantError(t, err, store.ErrChanged)
	}
}

func testAbandon(t *testing.T, s store.Store) {
	put(t, s, "a", "old")
	for _, start := range []starter{s.Create, s.Stage} {
		for _, size := range []int{10, 11 << 20} {
			w := fill(t, start, "a", Noise(size))
			w.Abandon()
			if _, err := w.Finish(); err == nil {
				t.Error("an abandoned writer finished")
			}
		}
	}
	wantKeys(t, s, "", "a")
	wantContent(t, s, "a", []byte("old"))
}

func testStage(t *testing.T, s store.Store) {
	other := Open(t, s.URL(""))
	for _, size := range sizes {
		key := fmt.Sprint("table/", size)
		data := Noise(size)
		staged := stage(t, s, key, data)
		must(t, other.CheckStaged(t.Context(), staged))
		wantKeys(t, s, key)
		must(t, other.Publish(t.Context(), staged))
		must(t, other.CheckStaged(t.Context(), staged))
		must(t, other.Publish(t.Context(), staged))
		must(t, other.Discard(t.Context(), staged))
		wantContent(t, s, key, data)
	}
	wantKeys(t, s, StagingPrefix)
}

func testDiscard(t *testing.T, s store.Store) {
	staged := stage(t, s, "table/a", Noise(10))
	must(t, s.Discard(t.Context(), staged))
	must(t, s.Discard(t.Context(), staged))
	wantError(t, s.CheckStaged(t.Context(), staged), store.ErrNotFound)
	wantError(t, s.Publish(t.Context(), staged), store.ErrNotFound)
	wantKeys(t, s, "")
}

func testSwap(t *testing.T, s store.Store) {
	ctx := t.Context()
	first, err := s.Swap(ctx, "root", []byte("1"), "")
	must(t, err)
	_, err = s.Swap(ctx, "root", []byte("2"), "")
	wantError(t, err, store.ErrConflict)
	second, err := s.Swap(ctx, "root", []byte("3"), first)
	must(t, err)
	_, err = s.Swap(ctx, "root", []byte("4"), first)
	wantError(t, err, store.ErrConflict)
	if data, version, err := s.Load(ctx, "root"); err != nil || string(data) != "3" || version != second {
		t.Errorf("Load gives %q, %q, %v; want 3, %q", data, version, err, second)
	}
	must(t, s.Delete(ctx, "root"))
	_, err = s.Swap(ctx, "root", []byte("5"), second)
	wantError(t, err, store.ErrConflict)
	must(t, store.CheckSwap(ctx, s, "probe"))
	wantKeys(t, s, "")
}

// Writers that each add one to a counter lose none of their additions.
func testSwapAtOnce(t *testing.T, s store.Store) {
	const writers, additions = 4, 5
	var group errgroup.Group
	for writer := range writers {
		group.Go(func() error {
			for done, try := 0, 0; done < additions; try++ {
				data, version, err := s.Load(t.Context(), "counter")
				if err != nil && !errors.Is(err, store.ErrNotFound) {
					return err
				}
				count, _, _ := bytes.Cut(data, []byte(" "))
				n, _ := strconv.Atoi(string(count))
				_, err = s.Swap(t.Context(), "counter", fmt.Append(nil, n+1, writer, try), version)
				if err == nil {
					done++
				} else if !errors.Is(err, store.ErrConflict) {
					return err
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	data, _, err := s.Load(t.Context(), "counter")
	if err != nil || !bytes.HasPrefix(data, fmt.Append(nil, writers*additions, " ")) {
		t.Errorf("the counter is %q, %v; want %d", data, err, writers*additions)
	}
}

func testCancelled(t *testing.T, s store.Store) {
	put(t, s, "a", "data")
	ctx, cancel := context.WithCancel(t.Context())
	w, err := s.Create(ctx, "b")
	must(t, err)
	defer w.Abandon()
	cancel()
	_, err = w.Finish()
	wantError(t, err, context.Canceled)
	wantError(t, s.List(ctx, "", func(store.Object) error { return nil }), context.Canceled)
	wantError(t, s.Delete(ctx, "a"), context.Canceled)
	_, err = ReadRange(ctx, s, "a", "", 0, 4)
	wantError(t, err, context.Canceled)
	_, err = s.Swap(ctx, "c", []byte("data"), "")
	wantError(t, err, context.Canceled)
	wantKeys(t, s, "", "a")
}
