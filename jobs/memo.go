package jobs

import "github.com/clickmill/clickmill/internal/model"

// memoSize bounds a memo, in bytes. One that is full starts again.
const memoSize = 2 << 20

// A memo works something out once for each distinct text.
type memo[T any] struct {
	compute func(text []byte) (value T, size int)
	known   map[model.TextID]T
	size    int
}

func newMemo[T any](compute func(text []byte) (value T, size int)) memo[T] {
	return memo[T]{compute: compute, known: map[model.TextID]T{}}
}

func (m *memo[T]) of(text []byte) T {
	id := model.IDOf(text)
	value, known := m.known[id]
	if !known {
		if m.size > memoSize {
			clear(m.known)
			m.size = 0
		}
		var size int
		value, size = m.compute(text)
		m.known[id] = value
		m.size += size + 64
	}
	return value
}
