package storetest

import (
	"errors"
	"fmt"
	"sync"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// ErrInjected is in every error that Faults makes up.
var ErrInjected = errors.New("injected fault")

func isInjected(err error) bool { return errors.Is(err, ErrInjected) }

// Faults fails the Nth operation of a run, or kills the run there. The stores
// that it wraps share one count and take turns, one operation at a time. Of the
// reads of one body only the first counts. The zero value only counts.
type Faults struct {
	// N is the operation that fails, from 1.
	N int
	// Kill makes every later operation fail too, without effect, and releases
	// the run's locks: all that a store sees of a process that died.
	Kill bool
	// Permanent makes the error a refusal, and gives it to every later operation
	// of the same name and key too, as a missing permission would.
	Permanent bool
	// TakesEffect lets the Nth operation happen before it is reported as failed.
	TakesEffect bool
	// After is called after each counted operation of a living run, before the
	// next can start. It may look at the stores, but not through their wrappers.
	After func(Op)

	mu      sync.Mutex
	count   int
	failed  Op
	dead    bool
	unlocks []func()
}

// Wrap returns s with the faults. It is a store.Locker if s is.
func (f *Faults) Wrap(s store.Store) store.Store {
	locker, ok := s.(store.Locker)
	if !ok {
		return Intercept(s, f.around)
	}
	return Intercept(lockingStore{s, func(key string) (func(), error) {
		unlock, err := locker.TryLock(key)
		if err != nil {
			return nil, err
		}
		unlock = sync.OnceFunc(unlock)
		f.unlocks = append(f.unlocks, unlock) // around holds mu
		return unlock, nil
	}}, f.around)
}

// Failed returns the Nth operation, and whether the run got that far.
func (f *Faults) Failed() (Op, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failed, f.failed != Op{}
}

func (f *Faults) around(op Op, do func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dead {
		return fmt.Errorf("%v: %w: the run was killed at %v", op, ErrInjected, f.failed)
	}
	if op.Name == "Body" && op.Offset > 0 {
		return do()
	}
	if f.After != nil {
		defer f.After(op)
	}
	if f.Permanent && op.Name == f.failed.Name && op.Key == f.failed.Key {
		return model.Refusef("%v: %w, as at operation %d", op, ErrInjected, f.N)
	}
	f.count++
	if f.count != f.N {
		return do()
	}
	if f.TakesEffect {
		_ = do()
	}
	f.failed = op
	f.dead = f.Kill
	if f.dead {
		for _, unlock := range f.unlocks {
			unlock()
		}
	}
	if f.Permanent {
		return model.Refusef("%v: %w at operation %d", op, ErrInjected, f.N)
	}
	return fmt.Errorf("%v: %w at operation %d", op, ErrInjected, f.N)
}
