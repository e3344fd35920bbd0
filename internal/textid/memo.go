package textid

const (
	// maxMemoSize bounds a Memo, in bytes. One that is full starts again.
	maxMemoSize = 2 << 20
	// memoOverhead is about what an entry takes besides the memory that its value points to.
	memoOverhead = 64
)

// A Memo caches a function of texts, so that it runs once for each distinct text.
type Memo[T any] struct {
	compute func(text []byte) (value T, size int)
	indexes Map // into values
	values  []T
	size    int
}

// NewMemo returns a Memo of compute, which also returns how many bytes its value points to.
func NewMemo[T any](compute func(text []byte) (value T, size int)) Memo[T] {
	return Memo[T]{compute: compute}
}

// Of returns the function's value for text.
func (m *Memo[T]) Of(text []byte) T {
	id := Of(text)
	if index, known := m.indexes.Get(id); known {
		return m.values[index]
	}
	if m.size > maxMemoSize {
		m.indexes.Clear()
		m.values = m.values[:0]
		m.size = 0
	}
	value, size := m.compute(text)
	m.indexes.Add(id, uint32(len(m.values)))
	m.values = append(m.values, value)
	m.size += size + memoOverhead
	return value
}
