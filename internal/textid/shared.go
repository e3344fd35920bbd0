package textid

import "sync"

// maxSharedTexts bounds a SharedTest to 8 MiB. One that is full starts again.
const maxSharedTexts = 300_000

// A SharedTest caches a slow test of texts for a whole process, and is safe for concurrent
// use. Put it behind a Memo: then a task pays one lock, and no test, for what another task has met.
type SharedTest struct {
	test func(text []byte) bool

	mu      sync.Mutex
	results Map // 1 for true
}

// NewSharedTest returns a SharedTest of test.
func NewSharedTest(test func(text []byte) bool) *SharedTest { return &SharedTest{test: test} }

// Of returns the test's result for text.
func (s *SharedTest) Of(text []byte) bool {
	id := Of(text)
	s.mu.Lock()
	result, known := s.results.Get(id)
	s.mu.Unlock()
	if !known {
		if s.test(text) {
			result = 1
		} else {
			result = 0
		}
		s.remember(id, result)
	}
	return result == 1
}

func (s *SharedTest) remember(id ID, result uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.results.Len() >= maxSharedTexts {
		s.results.Clear()
	}
	if _, known := s.results.Get(id); !known { // another goroutine may have been quicker
		s.results.Add(id, result)
	}
}
