package coordinator

import (
	"context"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// read calls use with what a warehouse holds, and refuses a place that has none.
func read(ctx context.Context, s store.Store, use func(warehouse.Snapshot) error) error {
	return warehouse.Read(ctx, s, func(v warehouse.Snapshot) error {
		if v.Settings == nil {
			return noWarehouse(s)
		}
		return use(v)
	})
}

func noWarehouse(s store.Store) error {
	return model.Refusef("%s is not a warehouse, or no run has finished there: give the --output of a run", s.URL(""))
}

// existingHeader returns a warehouse's header, and refuses a place that has no warehouse.
func existingHeader(ctx context.Context, s store.Store) (*warehouse.Header, error) {
	header, err := warehouse.ReadHeader(ctx, s)
	if err == nil && header.Settings == nil {
		return nil, noWarehouse(s)
	}
	return header, err
}

// Zone returns the --timezone of a warehouse, or nil.
func Zone(ctx context.Context, env Environment, location string) (*time.Location, error) {
	s, err := env.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	header, err := warehouse.ReadHeader(ctx, s)
	if err != nil || header.Settings == nil {
		return nil, err
	}
	return header.Settings.Zone()
}
