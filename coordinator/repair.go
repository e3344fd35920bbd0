package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/warehouse"
)

// restoreRoot lets a rebuild start from the copy of a manifest whose root is damaged or missing.
func (r *run) restoreRoot(ctx context.Context) error {
	if !r.Rebuild {
		return nil
	}
	restored, err := warehouse.RestoreRoot(ctx, r.store)
	if restored {
		r.env.Log.Warn("manifest.json was damaged or missing, and has been restored from its copy")
	}
	return err
}
