package textid

import "sync"

// These bound a SharedMemo. One that is full starts again.
const (
	maxSharedTexts  = 300_000 // they take 8 MiB
	maxSharedValues = 16_000
)

// A SharedMemo caches a slow function of texts for a whole process, and is safe for concurrent
// use. Put it behind a Memo: then a task pays one lock, and no call, for what another task has met.
// It suits a function with far fewer values than there are texts, because it keeps each value once.
type SharedMemo[T comparable] struct {
	compute func(text []byte) T

	mu      sync.Mutex
	byText  Map // into values
	byValue map[T]uint32
	values  []*T
}

// NewSharedMemo returns a SharedMemo of compute.
func NewSharedMemo[T comparable](compute func(text []byte) T) *SharedMemo[T] {
	return &SharedMemo[T]{compute: compute, byValue: map[T]uint32{}}
}

// Of returns the function's value for text, which the caller must not change.
func (s *SharedMemo[T]) Of(text []byte) *T {
	id := Of(text)
	if value := s.find(id); value != nil {
		return value
	}
	return s.remember(id, s.compute(text))
}

func (s *SharedMemo[T]) find(id ID) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index, known := s.byText.Get(id); known {
		return s.values[index]
	}
	return nil
}

func (s *SharedMemo[T]) remember(id ID, value T) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byText.Len() >= maxSharedTexts || len(s.values) >= maxSharedValues {
		s.byText.Clear()
		clear(s.byValue)
		s.values = nil
	}
	index, known := s.byValue[value]
	if !known {
		index = uint32(len(s.values))
		s.byValue[value] = index
		s.values = append(s.values, new(value))
	}
	if _, known := s.byText.Get(id); !known { // another goroutine may have been quicker
		s.byText.Add(id, index)
	}
	return s.values[index]
}
