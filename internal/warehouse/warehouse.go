package warehouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// A Warehouse is held by this run.
type Warehouse struct {
	store store.Store
	term  time.Duration
	owner string
	// unlock is set in a folder. Its lock ends with the process, so the lease needs no renewing.
	unlock func()

	mu      sync.Mutex
	root    root
	version string
	renewed time.Time

	touched   []partitionKey // by a publishing that is not yet committed
	published []model.Day
}

// WithLease takes the warehouse, creating it if need be, finishes any publishing that
// was cut short, and calls work. Its context ends if the lease can't be renewed.
func WithLease(ctx context.Context, s store.Store, o LockOptions, work func(context.Context, *Warehouse, *Manifest) error) error {
	w := &Warehouse{store: s, term: cmp.Or(o.Lease, DefaultLease), owner: rand.Text()}
	err := w.hold(ctx, o, work)
	if errors.Is(err, ErrLost) && len(w.touched) > 0 {
		// A request that was under way when this run stalled may have undone its successor's.
		return errors.Join(err, WithLease(ctx, s, o, func(ctx context.Context, next *Warehouse, m *Manifest) error {
			return next.publishAgain(ctx, m, w.touched)
		}))
	}
	return err
}

func (w *Warehouse) hold(ctx context.Context, o LockOptions, work func(context.Context, *Warehouse, *Manifest) error) (err error) {
	defer func() {
		if failure := w.release(ctx); failure != nil && err == nil {
			o.Log.Warn("could not release the warehouse; its lease will lapse", "error", failure)
		}
	}()
	if err := w.acquire(ctx, o); err != nil {
		return err
	}
	var renewer sync.WaitGroup
	defer renewer.Wait()
	held, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if w.unlock == nil {
		renewer.Go(func() { stop(w.keepRenewing(held)) })
	}
	m, err := w.Manifest(held)
	if err == nil && m.Settings == nil {
		err = store.CheckSwap(held, w.store, Keys{m.Generation}.Work("probe"))
	}
	if err == nil {
		err = w.Publish(held, m)
	}
	if err == nil {
		err = work(held, w, m)
	}
	if err != nil && held.Err() != nil {
		return context.Cause(held)
	}
	// A successor may have swept away what this run was using.
	if err != nil && errors.Is(w.check(held), ErrLost) {
		return ErrLost
	}
	return err
}

func (w *Warehouse) current() root {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.root
}

// Manifest loads what was last committed.
func (w *Warehouse) Manifest(ctx context.Context) (*Manifest, error) {
	r := w.current()
	if !w.owns(&r) {
		return nil, ErrLost
	}
	return r.manifest(ctx, w.store)
}

// Commit makes m the warehouse's next generation.
func (w *Warehouse) Commit(ctx context.Context, m *Manifest) error {
	parts, err := saveParts(ctx, w.store, m, w.current().Parts)
	if err != nil {
		return err
	}
	next := m.Header
	next.Generation++
	if err := w.update(ctx, func(r *root) { r.Header, r.Parts = next, parts }); err != nil {
		return err
	}
	m.Header = next
	return nil
}
