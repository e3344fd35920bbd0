package tabletest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store"
)

const rootKey = "_clickmill/manifest.json"

// A recordedPartition is what the checks need of a partition's entry in the manifest.
type recordedPartition struct {
	Pending bool
	Lost    bool
	Files   []store.Staged
}

// recordedPartitions reads the manifest's partitions, by their folder.
func recordedPartitions(t testing.TB, s store.Store) map[string]recordedPartition {
	t.Helper()
	var envelope struct {
		Root struct {
			Parts struct{ Days []struct{ Key string } }
		}
	}
	if err := json.Unmarshal(load(t, s, rootKey), &envelope); err != nil {
		t.Fatal(err)
	}
	byFolder := map[string]recordedPartition{}
	for _, part := range envelope.Root.Parts.Days {
		var days []struct {
			Day        string
			Partitions map[string]recordedPartition
		}
		data, err := gunzip(load(t, s, part.Key))
		if err == nil {
			err = json.Unmarshal(data, &days)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, day := range days {
			for table, partition := range day.Partitions {
				byFolder[folderOf(table, day.Day)] = partition
			}
		}
	}
	return byFolder
}

// canBeFinished reports whether a partition is being published, and all its new files exist.
func canBeFinished(t testing.TB, s store.Store, folder string) bool {
	t.Helper()
	partition := recordedPartitions(t, s)[folder]
	for _, file := range partition.Files {
		if s.CheckStaged(t.Context(), file) != nil {
			return false
		}
	}
	return partition.Pending
}

// folderOf returns the folder of a table's partition, given a text that begins with its datestr. The dimensions have no partitions.
func folderOf(table, text string) string {
	if strings.HasPrefix(table, "dim_") {
		return table
	}
	return table + "/datestr=" + text[:len("20060102")]
}

// isUnfinished reports whether the manifest tells the next run to publish a partition, or to compute it again.
func isUnfinished(t testing.TB, s store.Store, folder string) bool {
	t.Helper()
	partition := recordedPartitions(t, s)[folder]
	return partition.Pending || partition.Lost
}
