package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// mergeResults gathers what the tasks of a merge have written.
type mergeResults struct {
	fragments   []worker.Fragment // of the dimensions
	partials    map[model.Day][]model.Segment
	checksums   worker.Checksums
	checkpoints map[model.Day][]model.Segment // by their last day
}

func (r *mergeResults) add(result *worker.Result) {
	r.fragments = append(r.fragments, result.Fragments...)
	for _, s := range result.Partials {
		r.partials[s.Day] = append(r.partials[s.Day], s)
	}
	for _, s := range result.Sightings {
		r.checkpoints[s.Day] = append(r.checkpoints[s.Day], s)
	}
	for day, byTable := range result.Checksums {
		for table, checksum := range byTable {
			r.checksums.Add(day, table, checksum)
		}
	}
}

// mergeSightings runs the merge and finish phases, and puts the tables that they write in the
// manifest. Some other tasks run in the merge phase too, and add their files to staged.
func (a *attempt) mergeSightings(ctx context.Context, merge *plan.Merge, others []worker.Task, staged stagedFiles) error {
	if merge == nil {
		return a.execute(ctx, phaseMerge, others, staged.add)
	}
	tasks := slices.Concat(merge.Tasks(a.sizeOptions()), others)
	merged := mergeResults{partials: map[model.Day][]model.Segment{}, checksums: worker.Checksums{}, checkpoints: map[model.Day][]model.Segment{}}
	err := a.execute(ctx, phaseMerge, tasks, func(i int, result *worker.Result) {
		staged.add(i, result)
		merged.add(result)
	})
	if err != nil {
		return err
	}

	// Most changes to an old day leave the later days' rows as they are. Only those that differ are written.
	changed := plan.Stale{publish.NoDay: merge.Dimensions()}
	tasks = plan.ReduceTasks(&worker.ReduceTask{Day: publish.NoDay, Fragments: merged.fragments}, a.sizeOptions())
	for _, day := range merge.Days {
		changed[day] = merge.Daily().Where(func(t *tables.Table) bool {
			p := a.manifest.Day(day).Partitions[t.Name]
			return a.recomputeAll || !plan.IsCurrent(p, t) || p.Checksum != merged.checksums[day][t.Name]
		})
		if len(changed[day]) > 0 && len(merged.partials[day]) > 0 {
			tasks = append(tasks, addUpTask(day, changed[day], merged.partials[day]))
		}
	}
	if err := a.checkForeign(ctx, changed); err != nil {
		return err
	}
	if err := a.execute(ctx, phaseFinish, tasks, staged.add); err != nil {
		return err
	}
	for day, written := range changed {
		d := a.manifest.Day(day)
		for _, t := range written {
			d.Replace(t.Name, t.Version, staged[partition{t.Name, day}])
			d.Partitions[t.Name].Checksum = merged.checksums[day][t.Name]
		}
	}
	a.recordCheckpoints(merge, merged.checkpoints)
	a.needsCommit = true
	return nil
}

func addUpTask(day model.Day, aggregates tables.Set, partials []model.Segment) worker.Task {
	task := &worker.ReduceTask{Day: day, Partials: segment.Inputs(partials), Parts: len(partials), Totals: worker.Totals{}}
	for _, t := range aggregates {
		task.Totals[t.Name] = nil
	}
	return worker.Task{Reduce: task}
}

func (a *attempt) recordCheckpoints(merge *plan.Merge, written map[model.Day][]model.Segment) {
	m := a.manifest
	whole := m.Day(publish.NoDay)
	switch {
	case merge.Checkpoint != 0:
		checkpoint := &warehouse.Sightings{Version: merge.CheckpointVersion, Through: merge.Checkpoint, Segments: written[merge.Checkpoint]}
		whole.SetSightings(warehouse.CheckpointSightings, checkpoint)
	case !merge.KeepsCheckpoint:
		whole.SetSightings(warehouse.CheckpointSightings, nil)
	}
	if !merge.Forget {
		return
	}
	whole.SetSightings(warehouse.PrunedSightings, &warehouse.Sightings{Through: m.Pruned - 1, Segments: written[m.Pruned-1]})
	for day, d := range m.Days {
		if day < m.Pruned {
			d.Sightings = nil
		}
	}
}

// forgetPrunedKeys takes out of the dimensions what only pruned days had, and commits. It is a step of its own
// after a prune's first commit, because it needs the room that this frees. If it fails, the next run does it.
func (a *attempt) forgetPrunedKeys(ctx context.Context) error {
	if a.manifest.Settings == nil {
		return nil
	}
	chosen, err := tables.Choose(a.manifest.Settings.Tables)
	if err != nil {
		return err
	}
	merge := plan.NewForgetting(a.manifest, chosen)
	if merge == nil {
		return nil
	}
	if err := a.mergeSightings(ctx, merge, nil, stagedFiles{}); err != nil {
		return err
	}
	if err := a.warehouse.Commit(ctx, a.manifest); err != nil {
		return err
	}
	if len(plan.LostDays(a.manifest)) > 0 {
		a.needsAnother = true
	}
	return nil
}

// tidySightings drops the sightings that nothing else will replace: all of them if no
// chosen table needs any, and in a rebuild the damaged ones of pruned days, which have no lines to restore them from.
// It also anonymizes those that stay.
func (a *attempt) tidySightings(ctx context.Context, chosen tables.Set) error {
	m := a.manifest
	if !a.recomputeAll {
		return nil
	}
	whole := m.Day(publish.NoDay)
	whole.SetSightings(warehouse.CheckpointSightings, nil)
	ofPrunedDays := slices.DeleteFunc(m.SortedDays(), func(d *warehouse.Day) bool { return d.Day >= m.Pruned })
	for _, d := range append(ofPrunedDays, whole) {
		if len(chosen.From(tables.FromSightings)) == 0 {
			d.Sightings = nil
		}
		if !a.Rebuild {
			continue
		}
		for _, stored := range d.Sightings {
			damaged, err := checkSegments(ctx, a.env, a.store, stored.Segments)
			if err != nil {
				return err
			}
			for _, fault := range damaged {
				a.env.Log.Warn("some visitors and pages lose the first days that they had before the pruning", "because", fault)
			}
			stored.Segments = slices.DeleteFunc(slices.Clone(stored.Segments), func(s model.Segment) bool { return damaged[s.Key] != "" })
		}
	}
	return a.anonymizePrunedSightings(ctx)
}
