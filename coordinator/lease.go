package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// withLease calls work while it holds the lease of the warehouse on s, and then finishes publishing.
func (env Environment) withLease(ctx context.Context, s store.Store, lock warehouse.LockOptions, work warehouse.Work) error {
	lock.Log = env.Log
	workAndFinish := func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		if err := work(ctx, w, m); err != nil {
			return err
		}
		return env.finishPublishing(ctx, s, w)
	}
	return warehouse.WithLease(ctx, s, lock, worker.StagedFiles, env.publishers(s), workAndFinish)
}
