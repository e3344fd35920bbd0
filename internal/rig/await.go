package rig

import (
	"testing"
	"time"
)

// waitTimeout limits every wait of a test. It allows for a busy machine.
const waitTimeout = 2 * time.Minute

// Await polls until ready is true, and fails the test if that takes too long.
func Await(t testing.TB, what string, ready func() bool) {
	t.Helper()
	began := time.Now()
	for !ready() {
		waited := time.Since(began)
		if waited > waitTimeout {
			t.Fatalf("still waiting for %s after %v", what, waitTimeout)
		}
		time.Sleep(min(waited/20+time.Millisecond, 100*time.Millisecond))
	}
}

// Receive returns a channel's next value, and fails the test if that takes too long.
func Receive[T any](t testing.TB, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(waitTimeout):
		t.Fatalf("still waiting after %v", waitTimeout)
	}
	return value
}
