package warehouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/internal/store"
)

// Errors that callers tell apart with errors.Is.
var (
	// ErrHeld means that another run held the warehouse for as long as this one would wait.
	ErrHeld = errors.New("another run holds the warehouse")
	// ErrLost means that another run took the warehouse while this one was stalled.
	ErrLost = errors.New("another run took over the warehouse while this one was stalled: run again")
)

const (
	// DefaultLease is how long a dead run holds a warehouse on S3.
	DefaultLease = 20 * time.Second
	renewTimeout = time.Minute
	// releaseTimeout leaves time to exit within a pod's 30 s of grace.
	releaseTimeout = 10 * time.Second
)

// LockOptions say how to take a warehouse.
type LockOptions struct {
	Wait  time.Duration
	Lease time.Duration // DefaultLease if zero
	Log   hclog.Logger
}

func (w *Warehouse) acquire(ctx context.Context, o LockOptions) error {
	deadline := time.Now().Add(o.Wait)
	var seen sighting
	for pause, first := 20*time.Millisecond, true; ; pause, first = min(2*pause, w.term/20), false {
		err := w.tryAcquire(ctx, &seen)
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		holder := "another process"
		if lease := w.root.Lease; lease != nil {
			holder = lease.String()
		}
		if !time.Now().Before(deadline) {
			return fmt.Errorf("%w %s (%s): try again later, or raise --lock-wait", ErrHeld, w.store.URL(""), holder)
		}
		if first {
			o.Log.Info("waiting for the warehouse", "held_by", holder, "at_most", o.Wait)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// A sighting is when a version of the root was first seen. One that stays for a
// whole term has lapsed, whatever its holder's clock said.
type sighting struct {
	version string
	at      time.Time
}

func (w *Warehouse) tryAcquire(ctx context.Context, seen *sighting) (err error) {
	var lockErr error
	if locker, ok := w.store.(store.Locker); ok && w.unlock == nil {
		w.unlock, lockErr = locker.TryLock(rootKey)
	}
	if w.root, w.version, err = loadRoot(ctx, w.store); err != nil || lockErr != nil {
		return cmp.Or(lockErr, err)
	}
	if seen.version != w.version {
		*seen = sighting{w.version, time.Now()}
	}
	if lease := w.root.Lease; lease != nil && w.unlock == nil && time.Now().Before(lease.Expires) && time.Since(seen.at) < w.term {
		return store.ErrConflict
	}
	host, _ := os.Hostname() // only for people to read
	next := w.root
	next.Lease = &Lease{Owner: w.owner, Holder: fmt.Sprintf("process %d on %s", os.Getpid(), host), Since: time.Now().UTC()}
	if err := w.swap(ctx, next); err != nil {
		w.renewed = time.Unix(1, 0) // the write may have got through, so release has to look
		return err
	}
	return nil
}

// swap writes the root, renewing its lease.
func (w *Warehouse) swap(ctx context.Context, next root) error {
	now := time.Now()
	if next.Nonce = rand.Text(); next.Lease != nil {
		lease := *next.Lease
		lease.Expires, next.Lease = now.UTC().Add(w.term), &lease
	}
	data, err := next.encode()
	if err != nil {
		return err
	}
	version, err := w.store.Swap(ctx, rootKey, data, w.version)
	if err == nil {
		w.root, w.version, w.renewed = next, version, now
	}
	return err
}

func (w *Warehouse) owns(r *root) bool { return r.Lease != nil && r.Lease.Owner == w.owner }

// update changes the root, as long as the lease is this run's.
func (w *Warehouse) update(ctx context.Context, change func(*root)) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for reloaded := false; ; reloaded = true {
		if next := w.root; w.owns(&next) {
			change(&next)
			if err = w.swap(ctx, next); !errors.Is(err, store.ErrConflict) {
				return err
			}
		}
		if reloaded {
			return ErrLost
		}
		// The other writer may be this one, in a write that seemed to fail.
		current, version, err := loadRoot(ctx, w.store)
		if err != nil {
			return err
		}
		w.root, w.version = current, version
	}
}

// renew gives up sooner than the store would: by then, another run may be at work.
func (w *Warehouse) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	return w.update(ctx, func(*root) {})
}

func (w *Warehouse) keepRenewing(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(w.term / 4):
			if err := w.renew(ctx); errors.Is(err, ErrLost) {
				return err
			} else if err != nil {
				return fmt.Errorf("renewing the lease: %w", err)
			}
		}
	}
}

// check makes sure that the lease has time left, before a change that readers see.
func (w *Warehouse) check(ctx context.Context) error {
	w.mu.Lock()
	safe := w.unlock != nil || w.owns(&w.root) && time.Since(w.renewed) < w.term/2
	w.mu.Unlock()
	if safe {
		return nil
	}
	return w.renew(ctx)
}

func (w *Warehouse) release(ctx context.Context) error {
	if w.unlock != nil {
		defer w.unlock()
	}
	if w.renewed.IsZero() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	return w.update(ctx, func(r *root) { r.Lease = nil })
}
