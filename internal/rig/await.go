package rig

import (
	"testing"
	"time"
)

// patience is for anything that a test waits for, on a busy machine.
const patience = 2 * time.Minute

// Await polls until ready is true, and fails the test if that takes too long.
func Await(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for began := time.Now(); !ready(); time.Sleep(min(time.Since(began)/20+time.Millisecond, 100*time.Millisecond)) {
		if time.Since(began) > patience {
			t.Fatalf("still waiting for %s after %v", what, patience)
		}
	}
}

// Receive returns a channel's next value, and fails the test if that takes too long.
func Receive[T any](t testing.TB, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(patience):
		t.Fatalf("still waiting after %v", patience)
	}
	return value
}
