package store_test

import (
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
)

func TestS3(t *testing.T) {
	fake := storetest.FakeS3(t)
	storetest.Suite(t, func(t *testing.T) string { return fake.Bucket(t) + "/some/prefix" })
}
