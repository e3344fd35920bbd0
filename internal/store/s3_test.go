package store_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// TestMain keeps even a broken store from reaching anything but loopback.
func TestMain(m *testing.M) {
	newTransport := minio.DefaultTransport
	minio.DefaultTransport = func(secure bool) (*http.Transport, error) {
		transport, err := newTransport(secure)
		if err != nil {
			return nil, err
		}
		dial := transport.DialContext
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
			if to, err := netip.ParseAddrPort(addr); err != nil || !to.Addr().IsLoopback() {
				panic("a test tried to reach " + addr)
			}
			return dial(ctx, network, addr)
		}
		return transport, nil
	}
	os.Exit(m.Run())
}

func TestS3(t *testing.T) {
	fake := storetest.FakeS3(t)
	storetest.Suite(t, func(t *testing.T) string { return fake.Bucket(t) + "/some/prefix" })
}

func TestS3UnderFaults(t *testing.T) {
	fake := storetest.FakeS3(t)
	testFaults(t, fake.URL, fake.Bucket)
}

func TestOpenS3(t *testing.T) {
	storetest.FakeS3(t)
	for location, want := range map[string]string{
		"s3://logs":        "s3://logs/k",
		"s3://logs/":       "s3://logs/k",
		"S3://logs/a b//":  "s3://logs/a b/k",
		"s3://logs/me@x#?": "s3://logs/me@x#?/k",
	} {
		if got := storetest.Open(t, location).URL("k"); got != want {
			t.Errorf("the URL in %s is %s, want %s", location, got, want)
		}
	}
	for location, words := range map[string]string{
		"s3://":                   "not the name of a bucket",
		"s3://my logs/x":          "not the name of a bucket",
		"s3://id:hush@logs/x":     "takes no credentials",
		"s3://id:hush/xyz@logs/x": "takes no credentials",
	} {
		_, err := store.Open(t.Context(), location, store.Options{})
		wantRefusal(t, err, words)
		wantNoSecret(t, err)
	}
}

// Every secret of these tests begins with "hush".
func wantNoSecret(t *testing.T, err error) {
	t.Helper()
	if err != nil && strings.Contains(err.Error(), "hush") {
		t.Errorf("a secret is in the message %q", err)
	}
}

func TestS3ListsNoFolderMarkers(t *testing.T) {
	storetest.FakeS3(t)
	serve(t, "AWS_ENDPOINT_URL", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<ListBucketResult><Contents><Key>a/</Key></Contents><Contents><Key>a/b/</Key></Contents>"+
			"<Contents><Key>a/b/c</Key></Contents></ListBucketResult>")
	})
	if keys := storetest.Keys(t, storetest.Open(t, "s3://logs/a"), ""); !slices.Equal(keys, []string{"b/c"}) {
		t.Errorf("the keys are %q", keys)
	}
}

// serve starts a server on loopback, and puts its URL in a variable.
func serve(t *testing.T, variable string, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	t.Setenv(variable, server.URL)
	return server
}

func TestS3SmallUploadsAllocateLittle(t *testing.T) {
	s := storetest.Open(t, storetest.FakeS3(t).Bucket(t))
	runtime.GC() // twice, to empty the pool of buffers
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var group errgroup.Group
	for i, start := range []func(context.Context, string) (store.Writer, error){s.Create, s.Create, s.Stage, s.Stage} {
		group.Go(func() error {
			_, err := upload(t.Context(), start, fmt.Sprint(i), make([]byte, 1024))
			return err
		})
	}
	must(t, group.Wait())
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2<<20 {
		t.Errorf("4 uploads of 1 KiB allocated %d bytes, in the client and the server", allocated)
	}
}

func upload(ctx context.Context, start func(context.Context, string) (store.Writer, error), key string, data []byte) (store.Staged, error) {
	w, err := start(ctx, key)
	if err != nil {
		return store.Staged{}, err
	}
	defer w.Abandon()
	if _, err := w.Write(data); err != nil {
		return store.Staged{}, err
	}
	return w.Finish()
}

func limitMemory(t testing.TB, limit int64) {
	before := debug.SetMemoryLimit(limit)
	t.Cleanup(func() { debug.SetMemoryLimit(before) })
}

func TestS3WriterWaitsAtItsMemory(t *testing.T) {
	fake := storetest.FakeS3(t)
	limitMemory(t, 256<<20) // which lends 16 MiB
	proxy := storetest.NewProxy(t, fake.URL, storetest.Script(isPart, slices.Repeat([]storetest.Fault{storetest.Hang}, 20)...))
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, err := storetest.Open(t, fake.Bucket(t)).Create(ctx, "a")
	must(t, err)
	const want = store.WriterMemory>>20 + 15
	mebibyte := make([]byte, 1<<20)
	taken := 0
	for ; taken < 2*want; taken++ {
		if taken == want {
			time.AfterFunc(200*time.Millisecond, cancel)
		}
		_, err = w.Write(mebibyte)
		if err != nil {
			break
		}
	}
	w.Abandon()
	if taken != want || !errors.Is(err, context.Canceled) || store.BorrowedParts() != 0 {
		t.Errorf("the writer took %d MiB, want %d; then %v, with %d buffers still borrowed", taken, want, err, store.BorrowedParts())
	}
}

func TestS3Answers(t *testing.T) {
	storetest.FakeS3(t)
	store.ShortenRetries(t, 0)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hush-secret")
	t.Setenv("AWS_SESSION_TOKEN", "hush-token")
	answer := func(code, more string) string {
		return "<Error><Code>" + code + "</Code><Message>hush-secret\nhush-token</Message>" + more + "</Error>"
	}
	for _, c := range []struct {
		status      int
		body, words string
		refusal     bool
	}{
		{404, answer("NoSuchBucket", ""), "no bucket logs at http://127.0.0.1", true},
		{403, answer("InvalidAccessKeyId", ""), "credentials from AWS_ACCESS_KEY_ID", true},
		{400, answer("ExpiredToken", ""), "ExpiredToken", true},
		{403, answer("AccessDenied", ""), "need s3:GetObject", true},
		{301, answer("PermanentRedirect", "<Region>eu-west-1</Region>"), "set AWS_REGION to eu-west-1", true},
		{403, answer("RequestTimeTooSkewed", ""), "clock", true},
		{403, answer("InvalidObjectState", ""), "archived", true},
		{501, answer("NotImplemented", ""), "NotImplemented", true},
		{400, "Authorization: hush-signature", "400 Bad Request", true},
		{507, answer("XMinioStorageFull", ""), "is full", false},
		{503, answer("SlowDown", ""), "gave up after", false},
	} {
		t.Run(c.words, func(t *testing.T) {
			serve(t, "AWS_ENDPOINT_URL", func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})
			_, err := storetest.Open(t, "s3://logs").Stat(t.Context(), "a")
			if err == nil || model.IsRefusal(err) != c.refusal || !strings.Contains(err.Error(), c.words) ||
				!strings.Contains(err.Error(), "s3://logs/") || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %q, refusal %v", err, model.IsRefusal(err))
			}
			wantNoSecret(t, err)
		})
	}
}

func TestS3WrongEndpoints(t *testing.T) {
	fake := storetest.FakeS3(t)
	store.ShortenRetries(t, 0)
	load := func(endpoint string) error {
		t.Setenv("AWS_ENDPOINT_URL_S3", endpoint)
		s, err := store.Open(t.Context(), "s3://logs", store.Options{})
		if err == nil {
			_, _, err = s.Load(t.Context(), "a")
		}
		wantNoSecret(t, err)
		return err
	}
	for _, endpoint := range []string{"127.0.0.1:9000", "http://me:hush@127.0.0.1", fake.URL + "/logs"} {
		wantRefusal(t, load(endpoint), "AWS_ENDPOINT_URL")
	}
	wantRefusal(t, load(strings.Replace(fake.URL, "http:", "https:", 1)), "does not speak HTTPS")

	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	wantRefusal(t, load(secure.URL), "AWS_CA_BUNDLE")
	t.Setenv("AWS_CA_BUNDLE", tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))))
	if err := load(secure.URL); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("with the certificate trusted, got %v", err)
	}

	mute := storetest.NewProxy(t, fake.URL, func(*http.Request) storetest.Fault { return storetest.Lose })
	if err := load(mute.URL); err == nil || model.IsRefusal(err) || !strings.Contains(err.Error(), "no S3 service answers at "+mute.URL) {
		t.Errorf("with no answer, got %v", err)
	}
}
