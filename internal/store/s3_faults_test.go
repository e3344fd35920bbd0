package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

const (
	pass     = storetest.Pass
	throttle = storetest.Throttle
	hang     = storetest.Hang
	stall    = storetest.Stall
	cut      = storetest.Cut
	lose     = storetest.Lose
)

func isPart(r *http.Request) bool { return r.Method == http.MethodPut && r.URL.Query().Has("uploadId") }

func isCompletion(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func is(method string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == method }
}

// A faultyBucket is an empty bucket on a server that the environment points at.
type faultyBucket struct {
	*testing.T
	server string
	direct store.Store
}

func (b faultyBucket) behind(choose func(*http.Request) storetest.Fault) (store.Store, *storetest.Proxy) {
	proxy := storetest.NewProxy(b, b.server, choose)
	b.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	return storetest.Open(b, b.direct.URL("")), proxy
}

// through returns the bucket behind a proxy, and checks at the end that every fault was met.
func (b faultyBucket) through(match func(*http.Request) bool, faults ...storetest.Fault) store.Store {
	s, proxy := b.behind(storetest.Script(match, faults...))
	b.Cleanup(func() {
		want := map[storetest.Fault]int{}
		for _, fault := range faults {
			want[fault]++
			if proxy.Count(fault) < want[fault] {
				b.Errorf("the faults %q did not all happen", faults)
			}
		}
	})
	return s
}

func (b faultyBucket) put(key string, data []byte) {
	must(b, store.Put(b.Context(), b.direct, key, data))
}

func (b faultyBucket) wantContent(s store.Store, key string, want []byte) {
	b.Helper()
	got, err := storetest.ReadRange(b.Context(), s, key, "", 0, int64(len(want)))
	if err != nil || !bytes.Equal(got, want) {
		b.Errorf("%s reads as %d bytes, %v; want the %d written", key, len(got), err, len(want))
	}
}

// testFaults runs on the server in memory and on MinIO.
func testFaults(t *testing.T, server string, bucket func(testing.TB) string) {
	store.ShortenRetries(t, 20*time.Second)
	for name, test := range map[string]func(faultyBucket){
		"a read resumes":                   testReadResumes,
		"long reads":                       testLongReads,
		"an object changes while read":     testChangeWhileRead,
		"a slow reader is no stall":        testSlowReader,
		"a read that never gets anywhere":  testHopelessRead,
		"a listing resumes":                testListingResumes,
		"uploads lose their responses":     testLostUploadResponses,
		"a swap knows its own write":       testLostSwapResponse,
		"a failed upload leaves no object": testFailedUpload,
	} {
		t.Run(name, func(t *testing.T) {
			test(faultyBucket{t, server, storetest.Open(t, bucket(t))})
			if n := store.BorrowedParts(); n != 0 {
				t.Errorf("%d buffers are still borrowed", n)
			}
		})
	}
}

func testReadResumes(b faultyBucket) {
	data := storetest.Noise(100_000)
	b.put("a", data)
	b.wantContent(b.through(is(http.MethodGet), cut, throttle, stall, lose, cut, hang, cut), "a", data)
}

func testLongReads(b faultyBucket) {
	data := storetest.Noise(37<<20 + 1)
	b.put("a", data)
	s := b.through(is(http.MethodGet), pass, cut, throttle, cut, lose)
	b.wantContent(s, "a", data)
	if _, err := storetest.ReadRange(b.Context(), s, "a", "", 22<<20, 16<<20); !errors.Is(err, io.ErrUnexpectedEOF) {
		b.Errorf("reading past the end gives %v", err)
	}

	r, err := s.Read(b.Context(), "a", "", 0, int64(len(data)))
	must(b, err)
	_, err = io.CopyN(io.Discard, r, 1<<20)
	must(b, err)
	atFirst := store.BorrowedParts()
	_, err = io.CopyN(io.Discard, r, 5<<20)
	must(b, err)
	if later := store.BorrowedParts(); atFirst != 0 || later < 2 {
		b.Errorf("%d parts are fetched ahead after 1 MiB, and %d after 6", atFirst, later)
	}
	must(b, r.Close())

	limitMemory(b, 64<<20) // which lends nothing
	r, err = s.Read(b.Context(), "a", "", 3, int64(len(data))-3)
	must(b, err)
	defer r.Close()
	got := make([]byte, len(data)-3)
	if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, data[3:]) {
		b.Errorf("with no memory to borrow, the read differs: %v", err)
	}
}

func testChangeWhileRead(b faultyBucket) {
	for _, size := range []int{1000, 12 << 20} {
		old := storetest.Noise(size)
		b.put("a", old)
		r, err := b.through(is(http.MethodGet), cut).Read(b.Context(), "a", "", 0, int64(size))
		must(b, err)
		b.put("a", make([]byte, size))
		if got, err := io.ReadAll(r); !errors.Is(err, store.ErrChanged) || !bytes.HasPrefix(old, got) {
			b.Errorf("got %d bytes and %v, want only old bytes and then ErrChanged", len(got), err)
		}
		must(b, r.Close())
	}
}

func testSlowReader(b faultyBucket) {
	b.put("a", storetest.Noise(1<<20))
	var requests atomic.Int64
	s := b.through(func(*http.Request) bool { requests.Add(1); return false }, pass)
	r, err := s.Read(b.Context(), "a", "", 0, 1<<20)
	must(b, err)
	defer r.Close()
	_, err = r.Read(make([]byte, 1))
	must(b, err)
	before := requests.Load()
	time.Sleep(400 * time.Millisecond)
	if _, err := io.ReadAll(r); err != nil || requests.Load() != before {
		b.Errorf("got %v after %d more requests", err, requests.Load()-before)
	}
}

func testHopelessRead(b faultyBucket) {
	store.ShortenRetries(b, 0)
	b.put("a", storetest.Noise(1000))
	s, _ := b.behind(storetest.Script(is(http.MethodGet), cut, lose, lose, lose, lose, lose)) // more than it tries
	_, err := storetest.ReadRange(b.Context(), s, "a", "", 0, 1000)
	if err == nil || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || model.IsRefusal(err) {
		b.Errorf("got %v, want an error that looks neither like a short object nor like a refusal", err)
	}
}

func testListingResumes(b faultyBucket) {
	keys := make([]string, 1001)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range keys {
		keys[i] = fmt.Sprintf("%04d", i)
		group.Go(func() error { return store.Put(b.Context(), b.direct, keys[i], nil) })
	}
	must(b, group.Wait())
	if got := storetest.Keys(b, b.through(is(http.MethodGet), cut, pass, cut, throttle), ""); !slices.Equal(got, keys) {
		b.Errorf("listed %d keys, want each of %d once", len(got), len(keys))
	}
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	if err := b.direct.List(ctx, "", func(store.Object) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		b.Errorf("a listing that is cancelled between pages gives %v", err)
	}
	must(b, b.through(is(http.MethodPost), throttle, cut, pass, lose).Delete(b.Context(), keys...))
	if left := storetest.Keys(b, b.direct, ""); len(left) > 0 {
		b.Errorf("%d keys are left", len(left))
	}
}

func testLostUploadResponses(b faultyBucket) {
	data := storetest.Noise(11 << 20)
	must(b, store.Put(b.Context(), b.through(isPart, lose, throttle, lose), "parts", data))
	must(b, store.Put(b.Context(), b.through(isCompletion, lose), "created", data))
	s := b.through(isCompletion, cut)
	staged, err := upload(b.Context(), s.Stage, "staged", data)
	must(b, err)
	must(b, s.Publish(b.Context(), staged))
	for _, key := range []string{"parts", "created", "staged"} {
		b.wantContent(b.direct, key, data)
	}
}

func testLostSwapResponse(b faultyBucket) {
	s := b.through(is(http.MethodPut), lose, pass, lose, pass, lose)
	first, err := s.Swap(b.Context(), "root", []byte("1"), "")
	must(b, err)
	second, err := s.Swap(b.Context(), "root", []byte("2"), first)
	must(b, err)
	if _, err := s.Swap(b.Context(), "root", []byte("3"), first); !errors.Is(err, store.ErrConflict) {
		b.Errorf("a stale swap whose response was lost gives %v", err)
	}
	if data, version, err := s.Load(b.Context(), "root"); string(data) != "2" || version != second {
		b.Errorf("Load gives %q, %q, %v; want 2, %q", data, version, err, second)
	}
}

func testFailedUpload(b faultyBucket) {
	store.ShortenRetries(b, 0)
	aborted := false
	s, _ := b.behind(func(r *http.Request) storetest.Fault {
		aborted = aborted || r.Method == http.MethodDelete
		if isPart(r) && r.URL.Query().Get("partNumber") == "2" {
			return throttle
		}
		return pass
	})
	err := store.Put(b.Context(), s, "a", storetest.Noise(16<<20))
	if keys := storetest.Keys(b, b.direct, ""); err == nil || errors.Is(err, context.Canceled) || len(keys) > 0 || !aborted {
		b.Errorf("got %v and the keys %q; the upload was aborted: %v", err, keys, aborted)
	}
}
