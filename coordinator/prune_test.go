package coordinator_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// manifestSize counts the records of a warehouse's manifest.
func manifestSize(t *testing.T, location string) (size string) {
	must(t, warehouse.Read(t.Context(), storetest.Open(t, location), func(v warehouse.Snapshot) error {
		size = fmt.Sprintf("%d names, %d sources, %d days", len(v.Names), len(v.Sources), len(v.Days))
		return nil
	}))
	return size
}

func TestRegularPruningStopsTheManifestGrowing(t *testing.T) {
	const daysPerRound = 20
	logs, output := tempDir(t), tempDir(t)
	write(t, logs, "archived.log", []byte(logLine("/old", march5.Format(logTime))))
	sizes := map[int]string{}
	for round := 1; round <= 14; round++ {
		today := march5.AddDate(0, 0, round*daysPerRound)
		name := fmt.Sprint("access-", round)
		write(t, logs, name, []byte(logLine("/a", today.Format(logTime))))
		write(t, logs, name+".empty", nil)
		o := options(logs, output)
		if s := run(t, environment(), o); round > 1 && s.LinesRead != 1 {
			t.Errorf("round %d read %d lines, want only the new one", round, s.LinesRead)
		}
		must(t, os.Remove(filepath.Join(logs, name)))
		must(t, os.Remove(filepath.Join(logs, name+".empty")))
		_, err := coordinator.Prune(t.Context(), environment(), output, model.DayOf(today.Unix())-7, o.Lock)
		must(t, err)
		sizes[round] = manifestSize(t, output)
	}
	if sizes[7] != sizes[14] {
		t.Errorf("the manifest grew from %s to %s", sizes[7], sizes[14])
	}
}
