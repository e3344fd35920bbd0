package coordinator

import (
	"context"
	"errors"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// withLease calls work while it holds the warehouse on s.
func (env Environment) withLease(ctx context.Context, s store.Store, lock warehouse.LockOptions, work warehouse.Work) error {
	lock.Log = env.Log
	workAndTidy := func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		if err := work(ctx, w, m); err != nil {
			return err
		}
		return env.finishPublishing(ctx, s, w)
	}
	return warehouse.WithLease(ctx, s, lock, worker.StagedFiles, env.publishers(s), workAndTidy)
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
