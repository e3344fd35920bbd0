//go:build integration

package integration

import (
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func TestS3ToS3(t *testing.T) {
	minio := startMinIO(t)
	logs := rig.Genlog(t, t.TempDir(), "-lines 150000")
	bucket := minio.Bucket(t)
	storetest.Upload(t, logs, bucket+"/logs")
	local := load(t, logs)
	want := tablesOf(t, local)

	for _, format := range []string{"text", "parquet"} {
		t.Run(format, func(t *testing.T) {
			clickmill(t, runArgs(bucket+"/logs", bucket+"/"+format, "--format", format)...)
			checkDone(t, bucket+"/"+format, want)
			clickmill(t, "status", bucket+"/"+format, "--verify")
		})
	}
	t.Run("report", func(t *testing.T) {
		if clickmill(t, "report", local, "--json") != clickmill(t, "report", bucket+"/text", "--json") {
			t.Error("the reports differ")
		}
	})
	t.Run("through a proxy with faults", func(t *testing.T) {
		shares := map[storetest.Fault]float64{storetest.Throttle: 0.08, storetest.Cut: 0.05, storetest.Lose: 0.02, storetest.Stall: 0.01}
		proxy := storetest.NewProxy(t, minio.URL, storetest.Random(1, shares))
		t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
		clickmill(t, runArgs(bucket+"/logs", bucket+"/faults")...)
		t.Setenv("AWS_ENDPOINT_URL", minio.URL)
		checkDone(t, bucket+"/faults", want)
		for fault := range shares {
			if proxy.Count(fault) == 0 {
				t.Errorf("no request met the fault %q", fault)
			}
		}
	})
	t.Run("with a wrong secret", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
		p := start(t, runArgs(bucket+"/logs", bucket+"/text")...)
		fails(t, p, 2, "AWS_SECRET_ACCESS_KEY")
		if strings.Contains(p.Log(), "not-the-secret") {
			t.Error("it shows the secret")
		}
	})
}
