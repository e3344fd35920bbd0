package coordinator

import (
	"context"
	"fmt"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

// deleteOldVersions deletes what a versioned bucket has kept of a warehouse's replaced and deleted
// objects. It leaves alone whatever else shares the warehouse's prefix. It needs no lease.
func deleteOldVersions(ctx context.Context, s store.Store) (deleted int, err error) {
	prefixes := []string{warehouse.StatePrefix}
	for _, t := range tables.All() {
		prefixes = append(prefixes, t.Name+"/")
	}
	for _, prefix := range prefixes {
		n, err := s.DeleteOldVersions(ctx, prefix)
		deleted += n
		if err != nil {
			return deleted, fmt.Errorf("the bucket still has old versions of what was deleted: %w", err)
		}
	}
	return deleted, nil
}
