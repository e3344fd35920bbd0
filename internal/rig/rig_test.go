//go:build integration

package rig_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

func TestProcess(t *testing.T) {
	failing := rig.Start(t, exec.Command("sh", "-c", "echo out; echo err >&2; exit 3"))
	if code := failing.Wait(); code != 3 || failing.Log() != "out\nerr\n" {
		t.Errorf("exit %d with log %q", code, failing.Log())
	}
	var endless *rig.Process
	t.Run("start", func(t *testing.T) { endless = rig.Start(t, exec.Command("sleep", "600")) })
	if !endless.Ended() {
		t.Error("a process outlived its test")
	}
}

func TestMinIO(t *testing.T) {
	server := rig.MinIO(t)
	if ok, err := server.Client.BucketExists(t.Context(), strings.TrimPrefix(server.Bucket(t), "s3://")); !ok {
		t.Errorf("the new bucket is missing: %v", err)
	}
}
