package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
)

// An attempt is one try at taking the warehouse from its committed state to the next.
// Its phases work on a private copy of the manifest, which nobody sees before the commit.
type attempt struct {
	*run
	warehouse *warehouse.Warehouse
	manifest  *warehouse.Manifest
	rules     *rules.Rules
	files     []source.File // as listed, and after expandArchives with members in place of archives
	isLast    bool          // no attempt will follow, so a file that keeps changing is left out

	// What the phases pass on to later ones.
	summary        Summary            // becomes the run's once this attempt has committed
	recomputeAll   bool               // for a rebuild, a migration or a site that was found
	siteVotes      rules.SiteVotes    // of the stored lines, if they were resharded
	changedLines   source.StatsByDay  // the lines that have come or gone
	openDays       plan.OpenDays      // as they were before the attempt
	baseline       reconcile.Baseline // the sources, as they were before the attempt
	toRepair       map[int64]bool     // the ids of the sources to read again, because their stored lines are damaged
	setAside       []model.Segment    // damaged, and so out of the manifest while the logs are read
	restitchedDays []model.Day
	needsCommit    bool
	needsAnother   bool // another attempt has to follow, even if this one succeeds

	erasing                *model.ForgottenList // while the tasks that erase people run
	prunedSightingsChanged bool                 // erasing has changed them, which may change any day's active users
}

// runPhases runs the phases in order. One that has nothing to do returns at once.
func (a *attempt) runPhases(ctx context.Context) error {
	a.openDays = plan.NewOpenDays(a.manifest, a.rules)
	a.baseline = reconcile.BaselineOf(a.manifest)
	for _, phase := range []func(context.Context) error{
		a.setDamageAside,
		a.reshard,
		a.redactRejects,
		a.expandArchives,
		a.loadLogs,
		a.forgetNamedFiles,
		a.erase,
		a.putDamageBack,
		a.findOverlaps,
		a.findSite,
		a.stitch,
		a.rememberGeo,
		a.buildTables,
		a.commit,
		a.pruneDimensions,
	} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	return nil
}

// change describes what the phases so far have done to the stored lines.
func (a *attempt) change() plan.Change {
	return plan.Change{Lines: a.changedLines, Restitched: a.restitchedDays, Everything: a.recomputeAll}
}

// commit makes the attempt's manifest the warehouse's, and publishes its tables.
func (a *attempt) commit(ctx context.Context) error {
	if !a.needsCommit {
		return a.warehouse.Sweep(ctx, a.manifest) // after an earlier run that failed
	}
	if a.Rebuild {
		a.manifest.RewriteParts()
	}
	a.manifest.Settings = &a.Settings
	a.manifest.Format = warehouse.Format
	return a.commitManifest(ctx)
}

// commitManifest commits and publishes. If a staged file has expired meanwhile, it asks for another attempt to compute its day.
func (a *attempt) commitManifest(ctx context.Context) error {
	if err := a.warehouse.Commit(ctx, a.manifest); err != nil {
		return err
	}
	if len(plan.LostDays(a.manifest)) > 0 {
		a.needsAnother = true
	}
	return nil
}

// apply makes an edit to the attempt's manifest, and notes the days that it makes stale.
func (a *attempt) apply(edit *warehouse.Edit) error {
	changed, err := a.manifest.Apply(edit)
	for _, stats := range changed {
		a.changedLines.Add(stats)
	}
	if !edit.IsEmpty() {
		a.needsCommit = true
	}
	return err
}

// markChanged makes days stale as if all their lines had been replaced.
func (a *attempt) markChanged(days []model.Day) {
	if len(days) == 0 {
		return
	}
	stats := a.manifest.StatsByDay()
	for _, day := range days {
		lines := stats[day]
		lines.Day = day // even if it has none left
		a.changedLines.Add(lines)
	}
}
