package warehouse

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// ReadHeader returns the header of a warehouse. It has no Settings where no run has committed.
// If the root is damaged it reads the root's copy, so that a repair can start from the recorded settings.
func ReadHeader(ctx context.Context, s store.Store) (*Header, error) {
	r, _, err := loadRoot(ctx, s)
	if model.IsDamage(err) {
		r, err = recoverRoot(ctx, s, err)
	}
	return &r.Header, err
}

// A Snapshot is a warehouse as it is seen without its lease.
type Snapshot struct {
	*Manifest
	Lease   *Lease   // of a run that is going on, or that died
	LastRun *LastRun // nil until a run has been recorded
	root    root
}

// readTries is how often a reader starts, if runs keep committing while it reads.
const readTries = 5

// Read calls use with what the warehouse holds, which is nothing if there is none.
// It takes no lease, so a run may delete what use is reading. If use fails and a
// run has committed meanwhile, Read starts again.
func Read(ctx context.Context, s store.Store, use func(Snapshot) error) error {
	r, _, err := loadRoot(ctx, s)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		m, err := r.loadManifest(ctx, s)
		if err == nil {
			err = use(Snapshot{Manifest: m, Lease: r.Lease, LastRun: r.LastRun, root: r})
		}
		if err == nil || try == readTries {
			return err
		}
		latest, _, loadErr := loadRoot(ctx, s)
		if loadErr != nil || latest.Generation == r.Generation {
			return err
		}
		r = latest
	}
}

// Unfinished reports whether a run has begun and not ended.
func (v Snapshot) Unfinished(ctx context.Context, s store.Store) (bool, error) {
	if v.Lease != nil || v.hasPartition((*Partition).isUnfinished) {
		return true, nil
	}
	return holdsAny(ctx, s, WorkPrefix)
}
