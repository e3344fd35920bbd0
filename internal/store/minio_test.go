//go:build integration

package store_test

import (
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func TestMinIO(t *testing.T) {
	m := rig.MinIO(t)
	m.Setenv(t)
	storetest.Suite(t, func(t *testing.T) string { return m.Bucket(t) + "/some/prefix" })
}
