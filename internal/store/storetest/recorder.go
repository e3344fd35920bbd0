package storetest

import (
	"strings"
	"sync"

	"github.com/clickmill/clickmill/internal/store"
)

// A Recorder notes the operations on the stores that it wraps.
type Recorder struct {
	mu  sync.Mutex
	ops []Op
}

// Wrap returns s, recorded. It is a store.Locker if s is.
func (r *Recorder) Wrap(s store.Store) store.Store {
	return Intercept(s, func(op Op, do func() error) error {
		r.mu.Lock()
		r.ops = append(r.ops, op)
		r.mu.Unlock()
		return do()
	})
}

// Ops returns the operations of the given name, or all for the empty name, on
// keys that start with prefix, in the order in which they began.
func (r *Recorder) Ops(name, prefix string) []Op {
	r.mu.Lock()
	defer r.mu.Unlock()
	var ops []Op
	for _, op := range r.ops {
		if (name == "" || op.Name == name) && strings.HasPrefix(op.Key, prefix) {
			ops = append(ops, op)
		}
	}
	return ops
}
