package storetest

import (
	"bytes"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// A Fake is an S3 server in this process's memory. It checks no signature and no checksum.
type Fake struct {
	URL     string // http://127.0.0.1:PORT
	backend *s3mem.Backend
}

// FakeS3 starts a server with no buckets, and points the environment at it until the test ends.
func FakeS3(t testing.TB) *Fake {
	t.Helper()
	backend := s3mem.New()
	server := httptest.NewUnstartedServer(withEmptyParts(gofakes3.New(backend).Server()))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // it complains of readers that hang up
	server.Start()
	t.Cleanup(server.Close)
	UseEndpoint(t, server.URL, "us-east-1")
	return &Fake{URL: server.URL, backend: backend}
}

// UseEndpoint sends all requests for AWS to a mock until the test ends.
func UseEndpoint(t testing.TB, url, region string) {
	ClearAWSEnv(t)
	t.Setenv("AWS_ENDPOINT_URL", url)
	t.Setenv("AWS_REGION", region)
	t.Setenv("AWS_ACCESS_KEY_ID", "clickmill-test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", rand.Text())
}

// withEmptyParts lets an upload consist of one empty part, as S3 does and gofakes3 doesn't.
func withEmptyParts(next http.Handler) http.Handler {
	const etag = "empty-part"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch inUpload := r.URL.Query().Has("uploadId"); {
		case inUpload && r.Method == http.MethodPut && r.ContentLength == 0:
			w.Header().Set("ETag", etag)
			return
		case inUpload && r.Method == http.MethodPost:
			parts, _ := io.ReadAll(r.Body)
			if bytes.Contains(parts, []byte(etag)) {
				parts = []byte("<CompleteMultipartUpload/>")
			}
			r.Body = io.NopCloser(bytes.NewReader(parts))
		}
		next.ServeHTTP(w, r)
	})
}

// Bucket makes a new bucket and returns its s3:// URL.
func (f *Fake) Bucket(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:10])
	must(t, f.backend.CreateBucket(name))
	return "s3://" + name
}

// ClearAWSEnv hides whatever the machine says of AWS until the test ends.
func ClearAWSEnv(t testing.TB) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}
