package coordinator_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clickmill/clickmill/coordinator"
)

// This release finds more in these events than 0.1 stored of them.
func TestLinesThatFormat1StoredCountOnceWhenTheyComeAgain(t *testing.T) {
	linesIn := func(t *testing.T, location string) int64 {
		status, err := coordinator.ReadStatus(t.Context(), environment(), location, false)
		must(t, err)
		return status.Rows["ods_weblog_detail"]
	}
	for _, name := range []string{"tracker.jsonl", "app.jsonl"} {
		t.Run(name, func(t *testing.T) {
			o := bareRun(unpack(t, "events"))
			want := linesIn(t, o.Output)

			text, err := os.ReadFile(filepath.Join(unpack(t, "logs"), "events", name))
			must(t, err)
			lines := slices.Collect(bytes.Lines(text))[1:] // so it is no exact copy
			slices.Reverse(lines)
			o.Inputs = []string{tempDir(t)}
			write(t, o.Inputs[0], "export", bytes.Join(lines, nil))
			run(t, environment(), o)
			if got := linesIn(t, o.Output); got != want {
				t.Errorf("the tables have %d lines, want %d", got, want)
			}
		})
	}
}
