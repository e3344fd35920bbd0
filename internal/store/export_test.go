package store

import (
	"testing"
	"time"
)

// Hurry shortens the pauses between tries and the first stall, and gives up after total.
func Hurry(t testing.TB, total time.Duration) {
	before := patience
	t.Cleanup(func() { patience = before })
	patience.firstPause, patience.longestPause = time.Millisecond, 10*time.Millisecond
	patience.firstStall, patience.total, patience.firstContact = 300*time.Millisecond, total, total
}

// BorrowedParts returns how many buffers all readers and writers have borrowed.
func BorrowedParts() int64 { return borrowedParts.Load() }
