package rig

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// A MinIOServer is a real MinIO on loopback.
type MinIOServer struct {
	URL                  string // http://127.0.0.1:PORT
	AccessKey, SecretKey string
	Client               *minio.Core // for what a store has no method for
}

// MinIO starts a server with no buckets. Settings are more of its environment, as NAME=value.
func MinIO(t testing.TB, settings ...string) *MinIOServer {
	return MinIOIn(t, t.TempDir(), settings...)
}

// MinIOIn is MinIO with its objects in dir.
func MinIOIn(t testing.TB, dir string, settings ...string) *MinIOServer {
	t.Helper()
	program := filepath.Join(Conda(t, "minio-server"), "bin", "minio")
	addr := FreeAddr(t)
	m := &MinIOServer{URL: "http://" + addr, AccessKey: AccessKey, SecretKey: rand.Text()}
	cmd := exec.Command(program, "server", "--quiet", "--address", addr, "--certs-dir", t.TempDir(), dir)
	cmd.Env = append(os.Environ(), "MINIO_ROOT_USER="+m.AccessKey, "MINIO_ROOT_PASSWORD="+m.SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off")
	cmd.Env = append(cmd.Env, settings...)
	Start(t, cmd).AwaitURL(m.URL + "/minio/health/cluster")
	var err error
	m.Client, err = minio.NewCore(addr, &minio.Options{Creds: credentials.NewStaticV4(m.AccessKey, m.SecretKey, "")})
	must(t, err)
	return m
}

// Bucket makes a new bucket and returns its s3:// URL.
func (m *MinIOServer) Bucket(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:10])
	must(t, m.Client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}))
	return "s3://" + name
}

// Env returns what a process needs in its environment to use the server, as
// NAME=value. It overrides whatever the machine says of S3.
func (m *MinIOServer) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + m.URL, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=us-east-1", "AWS_PROFILE=",
		"AWS_ACCESS_KEY_ID=" + m.AccessKey, "AWS_SECRET_ACCESS_KEY=" + m.SecretKey, "AWS_SESSION_TOKEN=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_CA_BUNDLE=",
	}
}

// Setenv points this process, and those that inherit its environment, at the server until the test ends.
func (m *MinIOServer) Setenv(t testing.TB) {
	for _, setting := range m.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}
