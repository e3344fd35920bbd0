package warehouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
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
	// renewTimeout is shorter than the store's own limit, because by then another run may be at work.
	renewTimeout = time.Minute
	// releaseTimeout leaves time to exit within a pod's grace period of 30 s.
	releaseTimeout = 10 * time.Second
	// firstPause is the pause after the first try to take a lease. Later ones are longer.
	firstPause = 20 * time.Millisecond
)

// LockOptions say how to take a warehouse's lease.
type LockOptions struct {
	Wait  time.Duration // for another run to finish
	Lease time.Duration // DefaultLease if zero
	Log   hclog.Logger
}

// A Lease says which run may write.
type Lease struct {
	Owner   string    `json:"owner"`
	Holder  string    `json:"holder"` // for people: the host and the process
	Since   time.Time `json:"since"`
	Expires time.Time `json:"expires"`
}

func (l *Lease) String() string { return l.Holder + ", since " + l.Since.Format(time.RFC3339) }

// A leaseHolder takes, renews and gives up the lease. The lease is stored in
// the root, so every write of the root goes through it.
type leaseHolder struct {
	store store.Store
	log   hclog.Logger
	wait  time.Duration
	term  time.Duration
	owner string

	// unlock is set while a folder's file lock is held. That lock ends with the
	// process, so a lease in a folder needs no renewing and nobody waits for it to expire.
	unlock func()
	// mayHold is set once a write that takes the lease has been sent. Even one that failed may have got through.
	mayHold bool

	mu        sync.Mutex
	root      root // as last read or written
	version   string
	versionAt time.Time // when that version was first read, or was written
}

func newLeaseHolder(s store.Store, o LockOptions) *leaseHolder {
	return &leaseHolder{store: s, log: o.Log, wait: o.Wait, term: cmp.Or(o.Lease, DefaultLease), owner: rand.Text()}
}

// acquire takes the lease, and waits for it if another run has it.
func (h *leaseHolder) acquire(ctx context.Context) error {
	deadline := time.Now().Add(h.wait)
	pause := firstPause
	for try := 1; ; try++ {
		err := h.tryAcquire(ctx)
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		holder := "another process"
		if h.root.Lease != nil {
			holder = h.root.Lease.String()
		}
		if !time.Now().Before(deadline) {
			return fmt.Errorf("%w %s (%s): try again later, or raise --lock-wait", ErrHeld, h.store.URL(""), holder)
		}
		if try == 1 {
			h.log.Info("waiting for the warehouse", "held_by", holder, "at_most", h.wait)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(pause, time.Until(deadline))):
		}
		pause = min(2*pause, h.term/20)
	}
}

// tryAcquire returns store.ErrConflict if another run has the lease.
func (h *leaseHolder) tryAcquire(ctx context.Context) error {
	var lockErr error
	if locker, isFolder := h.store.(store.Locker); isFolder && h.unlock == nil {
		h.unlock, lockErr = locker.TryLock(rootKey)
	}
	// The root is read even without the lock, because it says who holds that.
	if err := cmp.Or(lockErr, h.reload(ctx)); err != nil {
		return err
	}
	if h.unlock == nil && h.isLeased() {
		return store.ErrConflict
	}
	host, _ := os.Hostname() // only for people to read
	next := h.root
	next.Lease = &Lease{Owner: h.owner, Holder: fmt.Sprintf("process %d on %s", os.Getpid(), host), Since: time.Now().UTC()}
	h.mayHold = true
	return h.write(ctx, next)
}

// isLeased reports whether the root has a lease that has not lapsed. One that
// was not renewed for a whole term has lapsed, whatever its holder's clock said.
func (h *leaseHolder) isLeased() bool {
	lease := h.root.Lease
	return lease != nil && time.Now().Before(lease.Expires) && time.Since(h.versionAt) < h.term
}

func (h *leaseHolder) isOwner() bool { return h.root.Lease != nil && h.root.Lease.Owner == h.owner }

// reload reads the root.
func (h *leaseHolder) reload(ctx context.Context) error {
	r, version, err := loadRoot(ctx, h.store)
	if err != nil {
		return err
	}
	if version != h.version && !h.isOwner() {
		h.versionAt = time.Now()
	}
	h.root = r
	h.version = version
	return nil
}

// write replaces the root, unless someone else has since. It renews the lease in next.
func (h *leaseHolder) write(ctx context.Context, next root) error {
	now := time.Now()
	if next.Lease != nil {
		renewed := *next.Lease
		renewed.Expires = now.UTC().Add(h.term)
		next.Lease = &renewed
	}
	version, err := next.swap(ctx, h.store, h.version)
	if err != nil {
		return err
	}
	h.root = next
	h.version = version
	h.versionAt = now
	return nil
}

// heldRoot returns the root, or ErrLost.
func (h *leaseHolder) heldRoot() (root, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.isOwner() {
		return root{}, ErrLost
	}
	return h.root, nil
}

// updateRoot changes the root, or returns ErrLost.
func (h *leaseHolder) updateRoot(ctx context.Context, change func(*root)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	try := func() error {
		if !h.isOwner() {
			return store.ErrConflict
		}
		next := h.root
		change(&next)
		return h.write(ctx, next)
	}
	if err := try(); !errors.Is(err, store.ErrConflict) {
		return err
	}
	// The other writer may have been this run, in a write that seemed to fail.
	if err := h.reload(ctx); err != nil {
		return err
	}
	if err := try(); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return ErrLost
}

func (h *leaseHolder) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	return h.updateRoot(ctx, func(*root) {})
}

// keepRenewing renews the lease until the context ends or a renewal fails.
func (h *leaseHolder) keepRenewing(ctx context.Context) error {
	if h.unlock != nil {
		return nil
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(h.term / 4):
		}
		err := h.renew(ctx)
		if errors.Is(err, ErrLost) {
			return err
		}
		if err != nil {
			return fmt.Errorf("renewing the lease: %w", err)
		}
	}
}

// check makes sure that the lease has at least half its term left.
func (h *leaseHolder) check(ctx context.Context) error {
	h.mu.Lock()
	isFresh := h.isOwner() && time.Since(h.versionAt) < h.term/2
	h.mu.Unlock()
	if isFresh || h.unlock != nil {
		return nil
	}
	return h.renew(ctx)
}

// release gives the lease up, even if the context has ended. A lease that it can't release lapses.
func (h *leaseHolder) release(ctx context.Context) error {
	if h.unlock != nil {
		defer h.unlock()
	}
	if !h.mayHold {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	return h.updateRoot(ctx, func(r *root) { r.Lease = nil })
}
