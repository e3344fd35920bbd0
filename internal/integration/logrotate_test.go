//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

func TestLogrotate(t *testing.T) {
	logrotate := rig.Debian(t, "logrotate", "logrotate")
	whole := example(t, "logs/web01-access-20260623.log")
	text, err := os.ReadFile(whole)
	must(t, err)
	want := tablesOf(t, load(t, whole))
	for _, options := range []string{"create", "copytruncate", "create compress delaycompress", "copytruncate compress"} {
		t.Run(options, func(t *testing.T) {
			logs := t.TempDir()
			state := t.TempDir()
			warehouse := t.TempDir()
			log := filepath.Join(logs, "access.log")
			config := write(t, state+"/config", fmt.Sprintf("%q {\nrotate 2\n%s\n}\n", log, strings.ReplaceAll(options, " ", "\n")))
			add := func(text string) {
				file, err := os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
				must(t, err)
				defer file.Close()
				_, err = file.WriteString(text)
				must(t, err)
			}
			night := 0
			for lines := range slices.Chunk(slices.Collect(strings.Lines(string(text))), 250) {
				day := strings.Join(lines, "")
				add(day[:len(day)/2])
				if night%3 != 1 { // in the middle of a line; some runs are missed
					clickmill(t, runArgs(logs, warehouse)...)
				}
				add(day[len(day)/2:])
				output(t, exec.Command(logrotate, "--force", "--state", state+"/state", config))
				night++
			}
			clickmill(t, runArgs(logs, warehouse)...)
			checkDone(t, warehouse, want)
		})
	}
}
