package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// reshard applies the rules again to every stored line, for a rebuild or a migration.
// That may move a line to another bucket and, with a time zone, to another day.
func (a *attempt) reshard(ctx context.Context) error {
	if !a.recomputeAll {
		return nil
	}
	var tasks []worker.Task
	for _, d := range a.manifest.SortedDays() {
		tasks = append(tasks, plan.ReshardTasks(d.StoredLines())...)
		d.Segments = nil
		d.Repeats = warehouse.Repeats{} // findOverlaps finds them again
	}
	chunks := a.manifest.LiveChunks()
	// The tasks count each chunk's lines again. A chunk that they can't read whole keeps its counts.
	unreadable := chunkIDsIn(a.setAside)
	for id, chunk := range chunks {
		if !unreadable[id] {
			chunk.Days = nil
		}
	}
	a.needsCommit = true
	err := a.execute(ctx, phaseReshard, tasks, func(_ int, result *worker.Result) {
		a.manifest.AddSegments(result.Segments)
		a.siteVotes.Merge(&result.SiteVotes)
		for id, lines := range result.Erased.Lines {
			chunks[id].Forgotten += lines
		}
		for id, days := range result.Days {
			if unreadable[id] {
				continue
			}
			for _, stats := range days {
				source.AddDayStats(&chunks[id].Days, &stats)
			}
		}
	})
	for _, copied := range a.manifest.CopiesOfLiveChunks() {
		copied.Days = slices.Clone(chunks[copied.ID].Days)
		copied.Forgotten = chunks[copied.ID].Forgotten
	}
	return err
}
