package store_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// guardedS3 starts a fake S3 whose requests first go to reject, which reports whether it has responded.
func guardedS3(t *testing.T, reject func(http.ResponseWriter, *http.Request) bool) *storetest.Fake {
	fake := storetest.FakeS3(t)
	target, err := url.Parse(fake.URL)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	serve(t, "AWS_ENDPOINT_URL", func(w http.ResponseWriter, r *http.Request) {
		if !reject(w, r) {
			forward.ServeHTTP(w, r)
		}
	})
	return fake
}

// useEveryOperation makes each kind of request once.
func useEveryOperation(t *testing.T, s store.Store) {
	ctx := t.Context()
	must(t, store.Put(ctx, s, "a", []byte("data")))
	_, err := s.Stat(ctx, "a")
	must(t, err)
	_, err = storetest.ReadRange(ctx, s, "a", "", 1, 2)
	must(t, err)
	published, err := upload(ctx, s.Stage, "b", []byte("data"))
	must(t, err)
	must(t, s.Publish(ctx, published))
	discarded, err := upload(ctx, s.Stage, "c", []byte("data"))
	must(t, err)
	must(t, s.Discard(ctx, discarded))
	must(t, s.Delete(ctx, storetest.Keys(t, s, "")...))
}

func TestBucketInAnotherRegionIsFollowed(t *testing.T) {
	for _, c := range []struct {
		status     int
		code       string
		onlyInHead bool // the region is named only in the response to a HEAD of the bucket
	}{
		{301, "PermanentRedirect", false},
		{301, "PermanentRedirect", true},
		{307, "TemporaryRedirect", false},
		{400, "AuthorizationHeaderMalformed", false},
		{400, "IllegalLocationConstraintException", false},
	} {
		t.Run(c.code, func(t *testing.T) {
			var far string
			var redirects atomic.Int64
			fake := guardedS3(t, func(w http.ResponseWriter, r *http.Request) bool {
				region := "us-east-1"
				if strings.HasPrefix(r.URL.Path, strings.TrimPrefix(far, "s3:/")) {
					region = "eu-west-1"
				}
				if strings.Contains(r.Header.Get("Authorization"), "/"+region+"/") {
					return false
				}
				redirects.Add(1)
				if !c.onlyInHead || r.Method == http.MethodHead {
					w.Header().Set("X-Amz-Bucket-Region", region)
				}
				w.WriteHeader(c.status)
				fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", c.code)
				return true
			})
			far = fake.Bucket(t)
			for _, bucket := range []string{far, fake.Bucket(t), far} {
				useEveryOperation(t, storetest.Open(t, bucket))
			}
			if n := redirects.Load(); n < 1 || n > 2 {
				t.Errorf("%d requests went to the wrong region, want only the first", n)
			}
		})
	}
}

func TestRequesterPaysForEveryRequest(t *testing.T) {
	fake := guardedS3(t, func(w http.ResponseWriter, r *http.Request) bool {
		isSigned := strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer")
		if isSigned && r.Header.Get("X-Amz-Request-Payer") == "requester" {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	bucket := fake.Bucket(t)
	wantRefusal(t, store.Put(t.Context(), storetest.Open(t, bucket), "a", nil), "permission denied")
	s, err := store.Open(t.Context(), bucket, store.Options{RequesterPays: true})
	must(t, err)
	useEveryOperation(t, s)
}

func TestWrongEncryptionIsRefused(t *testing.T) {
	storetest.FakeS3(t)
	for words, options := range map[string]store.Options{
		"neither AES256 nor aws:kms": {SSE: "rot13"},
		"not with AES256":            {SSE: "AES256", KMSKey: "key"},
	} {
		_, err := store.Open(t.Context(), "s3://logs", options)
		wantRefusal(t, err, words)
	}
}
