//go:build integration

package integration

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// The user to forget, and one who comes only on the day to prune.
const forgottenUser, prunedUser = "Jx7qPw2Zk9Vb", "Dq4mYt8Rc5Hn"

func lineOf(user, at string) string {
	return fmt.Sprintf(`192.0.2.1 - %s [%s +0000] "GET / HTTP/1.1" 200 5120 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`+"\n", user, at)
}

// logsToForget returns a log with forgottenUser, and the same without.
func logsToForget(t *testing.T) (whole, without string) {
	theirs := lineOf(forgottenUser, "05/Mar/2024:09:00:00") + lineOf(forgottenUser, "no time")
	others := lineOf(prunedUser, "05/Jan/2024:10:00:00") + lineOf("bob", "05/Mar/2024:10:00:00")
	return write(t, t.TempDir()+"/whole.log", theirs+others), write(t, t.TempDir()+"/without.log", others)
}

func versionedBucket(t *testing.T, server *rig.MinIOServer) string {
	bucket := server.Bucket(t)
	must(t, server.Client.EnableVersioning(t.Context(), strings.TrimPrefix(bucket, "s3://")))
	return bucket
}

// allVersions downloads every version in a bucket, and returns the folder. It also counts those that are not current.
func allVersions(t *testing.T, server *rig.MinIOServer, bucket string) (dir string, old int) {
	dir = t.TempDir()
	name := strings.TrimPrefix(bucket, "s3://")
	for entry := range server.Client.ListObjectsIter(t.Context(), name, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		must(t, entry.Err)
		if entry.IsDeleteMarker || !entry.IsLatest {
			old++
		}
		if entry.IsDeleteMarker {
			continue
		}
		body, _, _, err := server.Client.GetObject(t.Context(), name, entry.Key, minio.GetObjectOptions{VersionID: entry.VersionID})
		must(t, err)
		data, err := io.ReadAll(body)
		must(t, err)
		must(t, body.Close())
		write(t, filepath.Join(dir, entry.Key+"@"+entry.VersionID), string(data))
	}
	return dir, old
}

func TestForgettingInAVersionedBucket(t *testing.T) {
	server := startMinIO(t)
	whole, without := logsToForget(t)
	want := tablesOf(t, load(t, without))

	for _, format := range []string{"text", "parquet", "iceberg"} {
		t.Run(format, func(t *testing.T) {
			bucket := versionedBucket(t, server)
			clickmill(t, runArgs(whole, bucket, "--format", format)...)
			clickmill(t, "run", "--output", bucket, "--rebuild")
			dir, _ := allVersions(t, server, bucket)
			if found := rig.FilesWith(t, dir, forgottenUser); len(found) < 10 {
				t.Fatalf("the search finds the user only in %q", found)
			}
			clickmill(t, "forget", bucket, "--uid", forgottenUser)
			checkDone(t, bucket, want)
			dir, old := allVersions(t, server, bucket)
			if found := rig.FilesWith(t, dir, forgottenUser); len(found) > 0 || old > 0 {
				t.Errorf("%d old versions are left, and the user is in %q", old, found)
			}
		})
	}

	t.Run("prune leaves only the old versions of what is not clickmill's", func(t *testing.T) {
		bucket := versionedBucket(t, server)
		for _, text := range []string{"first", "second"} {
			must(t, store.Put(t.Context(), storetest.Open(t, bucket), "notes/readme", []byte(text)))
		}
		clickmill(t, runArgs(whole, bucket)...)
		clickmill(t, "prune", bucket, "--before", "2024-03-01")
		dir, old := allVersions(t, server, bucket)
		if found := rig.FilesWith(t, dir, prunedUser); len(found) > 0 || old != 1 {
			t.Errorf("%d old versions are left, and the user is in %q", old, found)
		}
		clickmill(t, "status", bucket, "--verify")
	})

	t.Run("without the permission to list versions", func(t *testing.T) {
		plain, versioned := server.Bucket(t), versionedBucket(t, server)
		t.Setenv("AWS_ENDPOINT_URL", denyingVersions(t, server.URL))
		clickmill(t, runArgs(whole, plain)...)
		clickmill(t, "forget", plain, "--uid", forgottenUser)

		clickmill(t, runArgs(whole, versioned)...)
		fails(t, start(t, "prune", versioned, "--before", "2024-01-01"), 0, "s3:ListBucketVersions")
		fails(t, start(t, "forget", versioned, "--uid", forgottenUser), 2, "still has old versions", "s3:ListBucketVersions")
		t.Setenv("AWS_ENDPOINT_URL", server.URL)
		clickmill(t, "forget", versioned, "--uid", forgottenUser)
		dir, _ := allVersions(t, server, versioned)
		if found := rig.FilesWith(t, dir, forgottenUser); len(found) > 0 {
			t.Errorf("the user is in %q", found)
		}
	})
}

// denyingVersions returns the URL of a proxy that answers as S3 does to credentials without s3:ListBucketVersions.
func denyingVersions(t *testing.T, target string) string {
	parsed, err := url.Parse(target)
	must(t, err)
	next := httputil.NewSingleHostReverseProxy(parsed)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("versions") {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
