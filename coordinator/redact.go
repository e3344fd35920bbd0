package coordinator

import (
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// rejectFilesPerTask keeps a task's plan small.
const rejectFilesPerTask = 200

// redactRejects rewrites the stored rejected lines if the run hides more than
// the run which stored them. The reshard does the same for the parsed lines.
func (a *attempt) redactRejects(ctx context.Context) error {
	if !a.hidesMore() {
		return nil
	}
	chunksByKey := chunksByRejects(a.manifest)
	var tasks []worker.Task
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(chunksByKey)), rejectFilesPerTask) {
		tasks = append(tasks, worker.Task{Cost: int64(len(keys)), Redact: &worker.RedactTask{Keys: keys}})
	}
	return a.execute(ctx, phaseRedact, tasks, func(_ int, result *worker.Result) {
		for oldKey, copied := range result.Redacted {
			for _, chunk := range chunksByKey[oldKey] {
				chunk.Rejects = copied.Key
				chunk.RejectsCRC32C = copied.CRC32C
			}
		}
	})
}

// chunksByRejects returns the live chunks by the key of their rejected lines.
func chunksByRejects(m *warehouse.Manifest) map[string][]*source.Chunk {
	chunksByKey := map[string][]*source.Chunk{}
	for _, chunk := range m.CopiesOfLiveChunks() {
		if chunk.Rejects != "" {
			chunksByKey[chunk.Rejects] = append(chunksByKey[chunk.Rejects], chunk)
		}
	}
	return chunksByKey
}

// hidesMore reports whether the run's settings may hide something that those of the warehouse did not.
func (a *attempt) hidesMore() bool {
	old, now := a.manifest.Settings, &a.Settings
	switch {
	case old == nil || old.Anonymize:
		return false
	case now.Anonymize:
		return true
	case now.KeepSecrets:
		return false
	default:
		return a.manifest.NeedsMigration() || old.KeepSecrets || !slices.Equal(old.Redact, now.Redact) || !slices.Equal(old.UID, now.UID)
	}
}
