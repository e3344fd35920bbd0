package rig

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// HiveMetastore starts a real one, of Hive 2.3.10 from Spark's jars, and returns its thrift:// URL.
func HiveMetastore(t testing.TB) string {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	jars := filepath.Join(Conda(t, "pyspark"), "pyspark", "jars", "*")
	source := filepath.Join(Root(t), "internal", "rig", "Metastore.java")
	cmd := exec.Command(Debian(t, "java", "default-jre-headless"), "-XX:TieredStopAtLevel=1", "-cp", jars, source, port, t.TempDir())
	cmd.Dir = t.TempDir() // for Derby's database
	server := Start(t, cmd)
	server.Await(func() bool { return strings.Contains(server.Log(), "listening") })
	return "thrift://127.0.0.1:" + port
}

// The keys that Moto and SeaweedFS take.
const (
	AccessKey = "clickmill-test"
	SecretKey = "only-for-loopback"
)

// UseAWSEndpoint sends all requests for AWS, from this process and its children, to a loopback URL until the test ends.
func UseAWSEndpoint(t testing.TB, endpoint string) {
	(&MinIOServer{URL: endpoint, AccessKey: AccessKey, SecretKey: SecretKey}).Setenv(t)
	t.Setenv("AWS_ENDPOINT_URL_GLUE", "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

// Moto starts a mock of AWS that has Glue, and returns its URL. It checks neither limits nor versions.
func Moto(t testing.TB) string {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	cmd := exec.Command(filepath.Join(Conda(t, "moto"), "bin", "moto_server"), "-H", "127.0.0.1", "-p", port)
	cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	moto := &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	Start(t, cmd).AwaitURL(moto.String() + "/moto-api/")
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(moto)
			// Trino asks for all partitions with an empty expression, which Moto can't parse.
			r.Out.Body, r.Out.ContentLength = replaceIn(t, r.In.Body, `"Expression":""`, `"Expression":null`)
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Header.Get("X-Amz-Target") == "AWSGlue.BatchGetPartition" { // Moto leaves out a list that Trino needs
				r.Body, r.ContentLength = replaceIn(t, r.Body, `{"Partitions"`, `{"UnprocessedKeys": [], "Partitions"`)
				r.Header.Del("Content-Length")
				r.Header.Del("X-Amz-Crc32")
			}
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// SeaweedFS starts an S3 service with the bucket "lake", and an Iceberg REST catalog whose warehouse is s3://warehouse. It returns their URLs.
func SeaweedFS(t testing.TB) (s3, catalog string) {
	t.Helper()
	weed := filepath.Join(Conda(t, "seaweedfs"), "bin", "weed")
	cmd := exec.Command(weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-s3", "-s3.config=s3.json")
	addresses := map[string]string{}
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc", "s3.port.iceberg",
	} {
		addresses[flag] = FreeAddr(t)
		cmd.Args = append(cmd.Args, "-"+flag+"="+portOf(addresses[flag]))
	}
	cmd.Dir = t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "admin", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, AccessKey, SecretKey)
	must(t, os.WriteFile(filepath.Join(cmd.Dir, "s3.json"), []byte(identities), 0o600))
	s3, catalog = "http://"+addresses["s3.port"], "http://"+addresses["s3.port.iceberg"]
	server := Start(t, cmd)
	server.AwaitURL(s3 + "/healthz")
	server.AwaitURL(catalog + "/v1/config")

	shell := exec.Command(weed, "shell",
		"-master="+addresses["master.port"]+"."+portOf(addresses["master.port.grpc"]),
		"-filer="+addresses["filer.port"]+"."+portOf(addresses["filer.port.grpc"]))
	shell.Stdin = strings.NewReader("s3.bucket.create -name lake\ns3tables.bucket -create -name warehouse -account 000000000000\n")
	must(t, run(shell))
	return s3, catalog
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func replaceIn(t testing.TB, body io.ReadCloser, old, replacement string) (_ io.ReadCloser, length int64) {
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		t.Error(err)
	}
	text = bytes.Replace(text, []byte(old), []byte(replacement), 1)
	return io.NopCloser(bytes.NewReader(text)), int64(len(text))
}
