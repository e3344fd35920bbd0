package coordinator

import (
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

// buildTables stages the files of every partition that is out of date, and puts them in the manifest.
func (a *attempt) buildTables(ctx context.Context) error {
	chosen, err := tables.Choose(a.Settings.Tables)
	if err != nil {
		return err
	}
	if plan.HasOtherVersions(a.manifest, chosen) {
		a.summary.SchemaChanged = true
	}
	stale := plan.StaleDays(a.manifest, chosen, a.change(), a.Settings.VisitGap)
	a.markOutdated(stale.Days())
	maps.DeleteFunc(stale, func(day model.Day, _ tables.Set) bool { return a.manifest.Day(day).Outdated })
	if err := a.checkForeign(ctx, stale); err != nil {
		return err
	}
	if err := a.revisePrunedSightings(ctx, chosen); err != nil {
		return err
	}
	work, err := a.stageDays(ctx, stale)
	if err != nil {
		return err
	}
	firstChanged := a.recordSightings(stale, chosen, work)
	if a.prunedSightingsChanged {
		firstChanged = min(firstChanged, a.manifest.Pruned)
	}
	merge := plan.NewMerge(a.manifest, chosen, firstChanged)
	if err := a.mergeSightings(ctx, merge, work.lines.tasks(a.sizeOptions()), work.staged); err != nil {
		return err
	}
	a.recordPartitions(stale, chosen, work)
	a.recordIceberg()
	return a.recordCatalog()
}

func (a *attempt) sizeOptions() plan.SizeOptions {
	return plan.SizeOptions{Slots: a.Executor.Slots(), Shards: a.Shards, Compressed: a.Settings.Compression != "none"}
}

// checkForeign refuses to write partitions that hold another tool's files.
func (a *attempt) checkForeign(ctx context.Context, toWrite plan.Stale) error {
	daysByTable := map[string][]model.Day{}
	for _, day := range toWrite.Days() {
		for _, t := range toWrite[day] {
			partitionDay := day
			if t.Unpartitioned {
				partitionDay = publish.NoDay
			}
			daysByTable[t.Name] = slices.Compact(append(daysByTable[t.Name], partitionDay))
		}
	}
	return a.warehouse.CheckForeign(ctx, a.manifest, &a.Settings, daysByTable)
}

// recordSightings puts the days' new sightings in the manifest. It returns the first day whose sightings have changed.
func (a *attempt) recordSightings(stale plan.Stale, chosen tables.Set, work *dayWork) model.Day {
	firstChanged := plan.NoChange
	for day, written := range stale {
		d := a.manifest.Day(day)
		needed := plan.TablesOf(work.view.Stats(day), chosen)
		for _, input := range plan.SightedInputs {
			version := needed.SightingsVersion(input)
			switch {
			case written.SightingsVersion(input) != "":
				d.SetSightings(string(input), &warehouse.Sightings{Version: version, Segments: work.sightings[sightedInput{day, input}]})
			case version == "" && d.Sightings[string(input)] != nil:
				d.SetSightings(string(input), nil)
			default:
				continue
			}
			firstChanged = min(firstChanged, day)
		}
	}
	return firstChanged
}

// recordPartitions puts the stale days' new files in the manifest, and drops the partitions that should not exist.
func (a *attempt) recordPartitions(stale plan.Stale, chosen tables.Set, work *dayWork) {
	for day, written := range stale {
		d := a.manifest.Day(day)
		for _, t := range written {
			if t.Input != tables.FromSightings { // the merge has recorded those
				d.Replace(t.Name, t.Version, work.staged[partition{t.Name, day}])
			}
		}
		for _, t := range work.appends[day].Tables {
			d.Append(t.Name, work.staged[partition{t.Name, day}])
		}
		dropAllBut(d, plan.TablesOf(work.view.Stats(day), chosen))
		a.needsCommit = true
	}
	if a.recomputeAll {
		dropAllBut(a.manifest.Day(publish.NoDay), chosen)
	}
}

func dropAllBut(d *warehouse.Day, kept tables.Set) {
	keptNames := kept.Names()
	for name := range d.Partitions {
		if !slices.Contains(keptNames, name) {
			d.Drop(name)
		}
	}
}
