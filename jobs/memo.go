package jobs

import "github.com/clickmill/clickmill/internal/model"

// memoSize bounds a memo, in bytes. One that is full starts again.
const memoSize = 2 << 20

// A memo works something out once for each distinct text.
type memo[T any] struct {
	compute func(text []byte) (value T, size int)
	places  model.IDMap // in values
	values  []T
	size    int
}

func newMemo[T any](compute func(text []byte) (value T, size int)) memo[T] {
	return memo[T]{compute: compute}
}

func (m *memo[T]) of(text []byte) T {
	id := model.IDOf(text)
	if place, known := m.places.Get(id); known {
		return m.values[place]
	}
	if m.size > memoSize {
		m.places.Clear()
		m.values, m.size = m.values[:0], 0
	}
	value, size := m.compute(text)
	m.places.Add(id, uint32(len(m.values)))
	m.values, m.size = append(m.values, value), m.size+size+64
	return value
}
