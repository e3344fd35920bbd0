package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/store"
)

// Options are those that clickmill opens a warehouse with.
var Options = store.Options{WorkPrefix: "_clickmill/"}

// StagingPrefix is where a folder that was opened with Options keeps its staged files.
const StagingPrefix = "_clickmill/staged/"

// Open opens the store at location.
func Open(t testing.TB, location string) store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), location, Options)
	must(t, err)
	return s
}

// List returns the objects whose keys start with prefix, in the order of their keys.
func List(t testing.TB, s store.Store, prefix string) []store.Object {
	t.Helper()
	var objects []store.Object
	must(t, s.List(t.Context(), prefix, func(o store.Object) error {
		objects = append(objects, o)
		return nil
	}))
	slices.SortFunc(objects, func(a, b store.Object) int { return strings.Compare(a.Key, b.Key) })
	return objects
}

// Keys returns the keys that start with prefix, in order.
func Keys(t testing.TB, s store.Store, prefix string) []string {
	t.Helper()
	var keys []string
	for _, o := range List(t, s, prefix) {
		keys = append(keys, o.Key)
	}
	return keys
}

// ReadRange returns what Store.Read streams.
func ReadRange(ctx context.Context, s store.Store, key, version string, offset, length int64) ([]byte, error) {
	r, err := s.Read(ctx, key, version, offset, length)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Noise returns size bytes that don't repeat, the same ones every time.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// A starter is Store.Create or Store.Stage.
type starter func(context.Context, string) (store.Writer, error)

// fill writes data in blocks that line up with no buffer, and leaves the writer unfinished.
func fill(t *testing.T, start starter, key string, data []byte) store.Writer {
	t.Helper()
	w, err := start(t.Context(), key)
	must(t, err)
	t.Cleanup(w.Abandon)
	for block := range slices.Chunk(data, 300_001) {
		_, err := w.Write(block)
		must(t, err)
	}
	return w
}

func stage(t *testing.T, s store.Store, key string, data []byte) store.Staged {
	t.Helper()
	staged, err := fill(t, s.Stage, key, data).Finish()
	must(t, err)
	return staged
}

func put(t *testing.T, s store.Store, key, data string) {
	t.Helper()
	must(t, store.Put(t.Context(), s, key, []byte(data)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func wantKeys(t *testing.T, s store.Store, prefix string, want ...string) {
	t.Helper()
	if got := Keys(t, s, prefix); !slices.Equal(got, want) {
		t.Errorf("the keys that start with %q are %q, want %q", prefix, got, want)
	}
}

func wantContent(t *testing.T, s store.Store, key string, want []byte) {
	t.Helper()
	o, err := s.Stat(t.Context(), key)
	must(t, err)
	got, err := ReadRange(t.Context(), s, key, o.Version, 0, o.Size)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("the %d bytes of %s differ from the %d written", len(got), key, len(want))
	}
}

// Upload copies the files of a folder to location.
func Upload(t testing.TB, folder, location string) {
	t.Helper()
	from := Open(t, folder)
	to := Open(t, location)
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(4)
	for _, object := range List(t, from, "") {
		group.Go(func() error {
			body, err := from.Read(ctx, object.Key, "", 0, object.Size)
			if err != nil {
				return err
			}
			defer body.Close()
			w, err := to.Create(ctx, object.Key)
			if err != nil {
				return err
			}
			defer w.Abandon()
			_, err = io.Copy(w, body)
			if err == nil {
				_, err = w.Finish()
			}
			return err
		})
	}
	must(t, group.Wait())
}
