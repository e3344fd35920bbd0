// Package warehouse keeps the manifest, which records what a warehouse holds. It
// lets one run at a time change the manifest, and has the tables published to match it.
//
// A commit is one conditional write of the manifest's root, which moves the warehouse
// to its next generation. The key of whatever a run writes under _clickmill/ holds
// the generation that the run started from, and only the commit that ends that
// generation can add it to the manifest. So an object of an older generation that
// the manifest doesn't name is garbage for good, and any run may delete it.
package warehouse

import (
	"context"
	"errors"
	"sync"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
)

// A Warehouse is one whose lease this process holds.
type Warehouse struct {
	store      store.Store
	lease      *leaseHolder
	publishers Publishers
	stagedBy   ResultReader

	unconfirmed   []publish.Partition // being published; no commit has yet recorded that they are
	publishedDays []model.Day
}

// Publishers returns the publisher for the tables of a manifest, in the format that the settings give.
type Publishers func(m *Manifest, s *settings.Settings, checkLease func(context.Context) error) (publish.Publisher, error)

// Work changes a warehouse, starting from the manifest as it was last committed.
type Work func(context.Context, *Warehouse, *Manifest) error

// WithLease takes the warehouse's lease, creating the warehouse if need be. It
// finishes any publishing that was cut short, calls work, and gives the lease up.
// The context of work ends if the lease can't be renewed.
func WithLease(ctx context.Context, s store.Store, o LockOptions, stagedBy ResultReader, publishers Publishers, work Work) error {
	w := &Warehouse{store: s, lease: newLeaseHolder(s, o), stagedBy: stagedBy, publishers: publishers}
	err := w.run(ctx, work)
	if !errors.Is(err, ErrLost) || len(w.unconfirmed) == 0 {
		return err
	}
	// This run stalled while it was publishing, and another took over. A request that
	// was under way may since have undone the other's work, so publish that again.
	republish := func(ctx context.Context, next *Warehouse, m *Manifest) error {
		for _, name := range w.unconfirmed {
			if partition := m.Partition(name); partition != nil {
				partition.Pending = true
			}
		}
		return next.Commit(ctx, m)
	}
	return errors.Join(err, WithLease(ctx, s, o, stagedBy, publishers, republish))
}

// run holds the lease while it prepares the warehouse and calls work.
func (w *Warehouse) run(ctx context.Context, work Work) (err error) {
	defer func() {
		if failure := w.lease.release(ctx); failure != nil && err == nil {
			w.lease.log.Warn("could not release the warehouse; its lease will lapse", "error", failure)
		}
	}()
	if err := w.lease.acquire(ctx); err != nil {
		return err
	}
	var renewer sync.WaitGroup
	defer renewer.Wait()
	leased, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	renewer.Go(func() {
		if err := w.lease.keepRenewing(leased); err != nil {
			stop(err)
		}
	})
	return w.prepareAndWork(leased, work)
}

func (w *Warehouse) prepareAndWork(ctx context.Context, work Work) error {
	m, err := w.prepare(ctx)
	if err == nil {
		err = work(ctx, w, m)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(w.lease.check(ctx), ErrLost):
		return ErrLost // the real cause: the next holder may have deleted what this run was using
	case model.IsRefusal(err):
		// A retry would be refused too, so nothing will reuse what this run has written.
		_ = w.sweepAfterFailure(ctx) // or else the next run does
	}
	return err
}

// prepare loads the manifest, and publishes what an earlier run committed and left unpublished.
func (w *Warehouse) prepare(ctx context.Context) (*Manifest, error) {
	m, err := w.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	if m.Settings == nil {
		if err := store.CheckSwap(ctx, w.store, m.Keys().Work("probe")); err != nil {
			return nil, err
		}
	}
	return m, w.publishPending(ctx, m)
}

// Manifest loads the manifest as it was last committed.
func (w *Warehouse) Manifest(ctx context.Context) (*Manifest, error) {
	r, err := w.lease.heldRoot()
	if err != nil {
		return nil, err
	}
	return r.loadManifest(ctx, w.store)
}

// Header returns the header of the manifest as it was last committed.
func (w *Warehouse) Header() (Header, error) {
	r, err := w.lease.heldRoot()
	return r.Header, err
}

// CheckLease returns ErrLost if another run has taken the warehouse over.
func (w *Warehouse) CheckLease(ctx context.Context) error { return w.lease.check(ctx) }

// Commit makes m the warehouse's manifest, publishes its pending partitions, and
// deletes what is no longer needed. If it fails after the first step, the next run does the others.
func (w *Warehouse) Commit(ctx context.Context, m *Manifest) error {
	if err := w.save(ctx, m); err != nil {
		return err
	}
	if err := w.publishPending(ctx, m); err != nil {
		return err
	}
	return w.Sweep(ctx, m)
}

// save writes m as the next generation.
func (w *Warehouse) save(ctx context.Context, m *Manifest) error {
	old, err := w.lease.heldRoot()
	if err != nil {
		return err
	}
	next := committed{Header: m.Header}
	next.Generation++
	next.Parts, err = saveParts(ctx, w.store, m, old.Parts)
	if err != nil {
		return err
	}
	if err := next.saveCopy(ctx, w.store, m.Keys()); err != nil {
		return err
	}
	if err := w.lease.updateRoot(ctx, func(r *root) { r.committed = next }); err != nil {
		return err
	}
	m.Header = next.Header
	m.rewriteParts = false
	return nil
}
