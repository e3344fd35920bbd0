//go:build integration

package integration

import (
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

func TestRowsEqualTheSQLReference(t *testing.T) {
	for _, shape := range []string{
		"-lines 300000 -seed 5 -days 4",
		"-lines 150000 -seed 2 -days 1 -servers 1 -hot 0.7 -pages 100000",
		"-lines 60000 -seed 3 -days 20 -servers 5 -pages 30 -gzip",
		"-lines 40000 -seed 4 -shop -pages 40",
	} {
		t.Run(shape, func(t *testing.T) {
			logs := rig.Genlog(t, t.TempDir(), shape)
			text := load(t, logs, "--shards", "3")
			parquet := load(t, logs, "--format", "parquet", "--memory", "16MiB")
			if said := output(t, rig.Reference(t, "check", logs+"/*", text, parquet)); strings.Count(said, "11 of 11 tables match") != 2 {
				t.Error(said)
			}
		})
	}
}

func TestTheReferenceNoticesWrongRows(t *testing.T) {
	logs := rig.Genlog(t, t.TempDir(), "-lines 12000 -shop -pages 40")
	said, err := rig.Reference(t, "check", logs+"/*", load(t, logs, "--last-page-stay", "1s")).Output()
	if err == nil || !strings.Contains(string(said), "10 of 11 tables match") {
		t.Errorf("%v\n%s", err, said)
	}
}
