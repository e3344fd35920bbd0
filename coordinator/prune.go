package coordinator

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

// gracePeriod is how many days pruning must advance before the manifest drops its record of a pruned
// day, or of a pruned file that no run lists. It is over a month, so that a monthly job still finds them.
const gracePeriod = 35

// Prune deletes the partitions before a day, and the lines that later days can't depend on.
// It returns the days whose partitions it deleted.
func Prune(ctx context.Context, env Environment, location string, before model.Day, lock warehouse.LockOptions) (days []model.Day, err error) {
	s, err := env.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	header, err := existingHeader(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := (CatalogOptions{}).checkNotCopied(s, header.Catalog); err != nil {
		return nil, err
	}
	err = env.withRoomToPrune(ctx, s, lock, before, func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		previous := m.Pruned
		m.Pruned = max(m.Pruned, before)
		removeDroppedDays(m, previous-gracePeriod)
		for _, d := range m.PrunedDays() {
			for table := range d.Partitions {
				hadPartition := d.Drop(table)
				if hadPartition {
					days = append(days, d.Day)
				}
			}
			if d.Day < m.Horizon() {
				d.Segments = nil
				d.Repeats = warehouse.Repeats{}
				d.Stitched = warehouse.Stitched{}
			}
		}
		for id, s := range m.Sources {
			m.Sources[id] = s.From(m.Horizon())
		}
		if _, err := m.Apply(reconcile.PruneUnlisted(m, previous-gracePeriod)); err != nil {
			return err
		}
		if err := w.Commit(ctx, m); err != nil {
			return err
		}
		return newPruneAttempt(env, s, w, m).pruneDimensions(ctx)
	})
	if err == nil {
		_, err = deleteOldVersions(ctx, s)
		if model.IsRefusal(err) { // a lifecycle rule may delete them
			env.Log.Warn(err.Error())
			err = nil
		}
	}
	slices.Sort(days)
	return slices.Compact(days), err
}

// withRoomToPrune is withLease for a prune. If the disk is too full for that, it first deletes
// some of what the prune would: the tables, which could be computed again, and only then the lines.
func (env Environment) withRoomToPrune(ctx context.Context, s store.Store, lock warehouse.LockOptions, before model.Day, prune warehouse.Work) error {
	err := env.withLease(ctx, s, lock, prune)
	for _, makeRoom := range []func(warehouse.Snapshot) error{
		func(v warehouse.Snapshot) error { return v.DeletePartitionsBefore(ctx, s, before) },
		func(v warehouse.Snapshot) error { return v.DeleteLinesBefore(ctx, s, before) },
	} {
		if !errors.Is(err, store.ErrFull) {
			break
		}
		env.Log.Warn("there is no room to record the prune, so some of its files are deleted first")
		if err := warehouse.Read(ctx, s, makeRoom); err != nil {
			return err
		}
		err = env.withLease(ctx, s, lock, prune)
	}
	return err
}

// newPruneAttempt returns what a prune needs to run tasks, in this process.
func newPruneAttempt(env Environment, s store.Store, w *warehouse.Warehouse, m *warehouse.Manifest) *attempt {
	r := &run{env: env, store: s}
	r.Executor = env.localExecutor(s)
	if m.Settings != nil {
		r.Settings = *m.Settings
	}
	return &attempt{run: r, warehouse: w, manifest: m}
}

// removeDroppedDays removes the days before limit whose partitions are all deleted.
// Until then they are kept so that ddl can drop them from a metastore.
func removeDroppedDays(m *warehouse.Manifest, limit model.Day) {
	inUse := func(p *warehouse.Partition) bool { return !p.Dropped || p.Pending }
	maps.DeleteFunc(m.Days, func(day model.Day, d *warehouse.Day) bool { return day < limit && !d.Has(inUse) })
}

// pruneDimensions takes out of the dimensions what only pruned days had, and commits. It is a step of its own
// after a prune's first commit, because it needs the room that this frees. If it fails, the next run does it.
func (a *attempt) pruneDimensions(ctx context.Context) error {
	if a.manifest.Settings == nil {
		return nil
	}
	chosen, err := tables.Choose(a.manifest.Settings.Tables)
	if err != nil {
		return err
	}
	merge := plan.NewPruneMerge(a.manifest, chosen)
	if merge == nil {
		return nil
	}
	if err := a.mergeSightings(ctx, merge, nil, stagedFiles{}); err != nil {
		return err
	}
	return a.commitManifest(ctx)
}
