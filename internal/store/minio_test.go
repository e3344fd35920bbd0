//go:build integration

package store_test

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func TestMinIO(t *testing.T) {
	m := rig.MinIO(t)
	m.Setenv(t)
	t.Run("suite", func(t *testing.T) {
		storetest.Suite(t, func(t *testing.T) string { return m.Bucket(t) + "/some/prefix" })
	})
	t.Run("faults", func(t *testing.T) { testFaults(t, m.URL, m.Bucket) })
	t.Run("damage on the way", func(t *testing.T) {
		b := faultyBucket{t, m.URL, storetest.Open(t, m.Bucket(t))}
		for _, size := range []int{100, 6 << 20} {
			data := storetest.Noise(size)
			must(t, store.Put(t.Context(), b.through(is(http.MethodPut), storetest.Corrupt, storetest.Corrupt), "a", data))
			b.wantContent(b.direct, "a", data)
		}
	})
	t.Run("suite under random faults", func(t *testing.T) {
		store.ShortenRetries(t, time.Minute)
		shares := map[storetest.Fault]float64{throttle: 0.04, hang: 0.005, stall: 0.005, cut: 0.04, lose: 0.04, storetest.Corrupt: 0.02}
		random := storetest.Random(1, shares)
		proxy := storetest.NewProxy(t, m.URL, func(r *http.Request) storetest.Fault {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/counter") {
				return pass // an addition whose answer is lost may count twice, as Swap says
			}
			return random(r)
		})
		t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
		storetest.Suite(t, func(t *testing.T) string { return m.Bucket(t) })
		for fault := range shares {
			if proxy.Count(fault) == 0 {
				t.Errorf("no request met the fault %q", fault)
			}
		}
	})
}

func TestMinIOExpiresUploads(t *testing.T) {
	m := rig.MinIO(t, "MINIO_API_STALE_UPLOADS_EXPIRY=3s", "MINIO_API_STALE_UPLOADS_CLEANUP_INTERVAL=200ms")
	m.Setenv(t)
	bucket := m.Bucket(t)
	s := storetest.Open(t, bucket)
	staged, err := upload(t.Context(), s.Stage, "a", []byte("data"))
	must(t, err)
	for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		_, err = m.Client.ListObjectParts(t.Context(), strings.TrimPrefix(bucket, "s3://"), "a", staged.Upload, 0, 1)
	}
	if err := s.Publish(t.Context(), staged); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("publishing an expired upload gives %v", err)
	}
	must(t, s.Discard(t.Context(), staged))
}

func TestMinIORefusals(t *testing.T) {
	m := rig.MinIO(t, "MINIO_SITE_REGION=eu-west-1")
	m.Setenv(t)
	t.Setenv("AWS_REGION", "")
	must(t, m.Client.MakeBucket(t.Context(), "logs", minio.MakeBucketOptions{Region: "eu-west-1"}))
	must(t, store.Put(t.Context(), storetest.Open(t, "s3://logs"), "a", nil)) // the region is found
	t.Run("another region is followed", func(t *testing.T) {
		t.Setenv("AWS_REGION", "us-west-2")
		storetest.Suite(t, func(*testing.T) string { return "s3://logs/" + rand.Text() })
	})

	for words, setUp := range map[string]func(*testing.T) string{
		"no bucket typo":        func(*testing.T) string { return "s3://typo" },
		"InvalidAccessKeyId":    func(t *testing.T) string { t.Setenv("AWS_ACCESS_KEY_ID", "nobody"); return "s3://logs" },
		"SignatureDoesNotMatch": func(t *testing.T) string { t.Setenv("AWS_SECRET_ACCESS_KEY", "hush"); return "s3://logs" },
		"need s3:": func(t *testing.T) string {
			limitTo(t, m, `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::other/*"}]}`)
			return "s3://logs"
		},
	} {
		t.Run(words, func(t *testing.T) {
			s := storetest.Open(t, setUp(t))
			ctx := t.Context()
			_, statErr := s.Stat(ctx, "a")
			_, readErr := storetest.ReadRange(ctx, s, "a", "", 0, 1)
			_, swapErr := s.Swap(ctx, "b", []byte("data"), "")
			_, stageErr := upload(ctx, s.Stage, "b", nil)
			for _, err := range []error{statErr, readErr, swapErr, stageErr, s.Delete(ctx, "a"), s.List(ctx, "", func(store.Object) error { return nil })} {
				wantRefusal(t, err, words)
				wantNoSecret(t, err)
			}
		})
	}
}

// MinIO verifies signatures, so this shows that a request is still valid once the requester-pays header is added.
func TestMinIOEncryptionAndRequesterPays(t *testing.T) {
	m := rig.MinIO(t, "MINIO_KMS_SECRET_KEY=test-key:"+base64.StdEncoding.EncodeToString(storetest.Noise(32)))
	m.Setenv(t)
	for want, options := range map[string]store.Options{
		"AES256":  {SSE: "AES256"},
		"aws:kms": {KMSKey: "test-key", RequesterPays: true},
		"":        {RequesterPays: true},
	} {
		bucket := m.Bucket(t)
		s, err := store.Open(t.Context(), bucket, options)
		must(t, err)
		data := storetest.Noise(6 << 20)
		must(t, store.Put(t.Context(), s, "small", data[:10]))
		version, err := s.Swap(t.Context(), "swapped", []byte("1"), "")
		must(t, err)
		_, err = s.Swap(t.Context(), "swapped", []byte("2"), version)
		must(t, err)
		staged, err := upload(t.Context(), s.Stage, "large", data)
		must(t, err)
		must(t, s.CheckStaged(t.Context(), staged))
		must(t, s.Publish(t.Context(), staged))
		faultyBucket{T: t}.wantContent(s, "large", data)
		for _, key := range []string{"small", "swapped", "large"} {
			info, err := m.Client.StatObject(t.Context(), strings.TrimPrefix(bucket, "s3://"), key, minio.StatObjectOptions{})
			must(t, err)
			if got := info.Metadata.Get("X-Amz-Server-Side-Encryption"); got != want {
				t.Errorf("with %+v, %s is encrypted with %q", options, key, got)
			}
		}
		must(t, s.Delete(t.Context(), storetest.Keys(t, s, "")...))
	}
}

// limitTo puts in the environment credentials that may do only what policy allows.
func limitTo(t *testing.T, m *rig.MinIOServer, policy string) {
	role, err := credentials.NewSTSAssumeRole(m.URL, credentials.STSAssumeRoleOptions{
		AccessKey: m.AccessKey, SecretKey: m.SecretKey, Policy: policy, Location: "eu-west-1",
	})
	must(t, err)
	keys, err := role.GetWithContext(nil)
	must(t, err)
	t.Setenv("AWS_ACCESS_KEY_ID", keys.AccessKeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", keys.SecretAccessKey)
	t.Setenv("AWS_SESSION_TOKEN", keys.SessionToken)
}

func TestDocumentedPolicySuffices(t *testing.T) {
	page, err := os.ReadFile("../../docs/s3.md")
	must(t, err)
	_, policy, _ := strings.Cut(string(page), "```json\n")
	policy, _, _ = strings.Cut(policy, "```")
	m := rig.MinIO(t)
	m.Setenv(t)
	for _, bucket := range []string{"my-logs", "my-data"} {
		must(t, m.Client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}))
	}
	must(t, store.Put(t.Context(), storetest.Open(t, "s3://my-logs"), "web/a.log", []byte("line")))
	must(t, store.Put(t.Context(), storetest.Open(t, "s3://my-logs"), "private.log", nil))
	limitTo(t, m, policy)
	t.Setenv("AWS_REGION", "")

	logs := storetest.Open(t, "s3://my-logs")
	_, err = storetest.ReadRange(t.Context(), logs, "web/a.log", storetest.List(t, logs, "web/")[0].Version, 0, 4)
	must(t, err)
	if _, err := logs.Stat(t.Context(), "web"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the folder's name without its slash gives %v, want ErrNotFound", err)
	}
	_, err = logs.Stat(t.Context(), "private.log")
	wantRefusal(t, err, "s3:GetObject")
	wantRefusal(t, logs.Delete(t.Context(), "web/a.log"), "s3:DeleteObject")
	storetest.Suite(t, func(*testing.T) string { return "s3://my-data/warehouse/" + rand.Text() })
}
