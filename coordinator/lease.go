package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// withLease calls work while it holds the warehouse on s.
func (env Environment) withLease(ctx context.Context, s store.Store, lock warehouse.LockOptions, work warehouse.Work) error {
	lock.Log = env.Log
	return warehouse.WithLease(ctx, s, lock, worker.StagedFiles, work)
}
