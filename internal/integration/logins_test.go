//go:build integration && unix

package integration

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The device logs in only on its last line, so stitching has to hold all the others until then.
func TestADeviceWithMostOfTheLinesIsStitchedWithinMemory(t *testing.T) {
	const lines, firstMillisecond = 1_500_000, 1709632800000
	log, err := os.Create(filepath.Join(t.TempDir(), "events.jsonl"))
	must(t, err)
	out := bufio.NewWriter(log)
	const line = `{"time":%d,"event":"page_view","url":"/screens/of/the/kiosk/in/the/entrance/hall/%d","anonymous_id":"kiosk","user_id":%s}` + "\n"
	for i := range lines - 1 {
		fmt.Fprintf(out, line, firstMillisecond+10*i, i%1000, "null")
	}
	fmt.Fprintf(out, line, firstMillisecond+10*lines, 0, `"ann"`)
	must(t, out.Flush())
	must(t, log.Close())

	warehouse := t.TempDir()
	within256MiB(t, runArgs(log.Name(), warehouse, "--tables", "dws_user_duration")...)
	want := []string{fmt.Sprintf("20240305|ann|1|%d|15000", lines)}
	if got := tablesOf(t, warehouse)["dws_user_duration"]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
