package store

import (
	"testing"
	"time"
)

// ShortenRetries shortens the pauses between attempts and the stall limit, and gives up after timeout.
func ShortenRetries(t testing.TB, timeout time.Duration) {
	before := retryPolicy
	t.Cleanup(func() { retryPolicy = before })
	retryPolicy.minPause = time.Millisecond
	retryPolicy.maxPause = 10 * time.Millisecond
	retryPolicy.minStallLimit = 300 * time.Millisecond
	retryPolicy.timeout = timeout
	retryPolicy.firstContactTimeout = timeout
}

// BorrowedParts returns how many buffers all readers and writers have borrowed.
func BorrowedParts() int64 { return borrowedParts.Load() }

// Host returns the endpoint that an S3 store's client was made for.
func Host(s Store) string { return s.(*s3).client().EndpointURL().Host }
