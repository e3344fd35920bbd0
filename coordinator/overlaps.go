package coordinator

import (
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/worker"
)

// findOverlaps works out which lines overlapping files repeat, on the days whose files have changed.
func (a *attempt) findOverlaps(ctx context.Context) error {
	days := slices.Collect(maps.Keys(a.changedLines))
	if a.recomputeAll {
		days = slices.AppendSeq(days, maps.Keys(a.manifest.Days))
	}
	if len(days) == 0 {
		return nil
	}
	search := reconcile.PlanOverlaps(a.manifest, a.baseline, days)
	err := a.executeOn(ctx, a.executorFor(search.Tasks), phaseOverlap, search.Tasks, func(task int, result *worker.Result) {
		search.AddResult(task, &result.Overlap)
	})
	if err != nil {
		return err
	}
	a.summary.countRepeats(search)
	a.markChanged(search.Days)
	return a.apply(&search.Edit)
}
