package coordinator

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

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
	partials    []model.Segment
	checksums   worker.Checksums
	checkpoints map[model.Day][]model.Segment // by their last day
}

func (r *mergeResults) add(result *worker.Result) {
	r.fragments = append(r.fragments, result.Fragments...)
	r.partials = append(r.partials, result.Partials...)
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
// manifest. The merge phase also runs others, whose files it adds to staged.
func (a *attempt) mergeSightings(ctx context.Context, merge *plan.Merge, others []worker.Task, staged stagedFiles) error {
	if merge == nil {
		return a.execute(ctx, phaseMerge, others, staged.add)
	}
	inputsKey, err := a.saveInputs(ctx, merge.Inputs)
	if err != nil {
		return err
	}
	tasks := slices.Concat(merge.Tasks(a.sizeOptions(), inputsKey), others)
	merged := mergeResults{checksums: worker.Checksums{}, checkpoints: map[model.Day][]model.Segment{}}
	err = a.execute(ctx, phaseMerge, tasks, func(i int, result *worker.Result) {
		staged.add(i, result)
		merged.add(result)
	})
	if err != nil {
		return err
	}

	// Most changes to an old day leave the later days' rows as they are. Only those that differ are written.
	changed := plan.Stale{publish.NoDay: merge.Dimensions()}
	for _, day := range merge.Days {
		changed[day] = merge.Daily().Where(func(t *tables.Table) bool {
			p := a.manifest.Day(day).Partitions[t.Name]
			return a.recomputeAll || !plan.IsCurrent(p, t) || p.Checksum != merged.checksums[day][t.Name]
		})
	}
	if err := a.checkForeign(ctx, changed); err != nil {
		return err
	}
	packing := plan.ReduceTasks(&worker.ReduceTask{Day: publish.NoDay, Fragments: merged.fragments}, a.sizeOptions())
	tasks = slices.Concat(packing, merge.FinishTasks(changed, merged.partials))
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

// saveInputs stores a list of inputs for tasks to read, and returns its key.
func (a *attempt) saveInputs(ctx context.Context, inputs []segment.Input) (key string, err error) {
	list, err := json.Marshal(inputs)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("inputs-%x.json", xxh3.Hash128(list).Bytes())
	return a.shareWithWorkers(ctx, name, func(to io.Writer) error {
		_, err := to.Write(list)
		return err
	})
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
	if !merge.DropPruned {
		return
	}
	whole.SetSightings(warehouse.PrunedSightings, &warehouse.Sightings{Through: m.Pruned - 1, Segments: written[m.Pruned-1]})
	for _, d := range m.PrunedDays() {
		d.Sightings = nil
	}
}

// revisePrunedSightings is for a run that recomputes everything. Pruned days have no lines to make their sightings
// from, so it drops those that are damaged or that no chosen table needs, and anonymizes the rest if need be.
func (a *attempt) revisePrunedSightings(ctx context.Context, chosen tables.Set) error {
	m := a.manifest
	if !a.recomputeAll {
		return nil
	}
	whole := m.Day(publish.NoDay)
	whole.SetSightings(warehouse.CheckpointSightings, nil)
	for _, d := range append(m.PrunedDays(), whole) {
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
