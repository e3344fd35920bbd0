package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// verifyAll reads every file of a warehouse, and returns their faults in order.
func verifyAll(ctx context.Context, env Environment, s store.Store, v warehouse.Snapshot) ([]string, error) {
	inTables, err := warehouse.VerifyTables(ctx, s, v.Manifest)
	if err != nil {
		return nil, err
	}
	inManifest, err := v.VerifyManifest(ctx, s)
	if err != nil {
		return nil, err
	}
	inSegments, err := checkSegments(ctx, env, s, v.StateSegments())
	if err != nil {
		return nil, err
	}
	faults := slices.AppendSeq(slices.Concat(inTables, inManifest), maps.Values(inSegments))
	slices.Sort(faults)
	return faults, nil
}

// faultsByKey says what is wrong with each damaged file.
type faultsByKey map[string]string

// checkEach calls check for several items at once, and collects the damage that it reports.
func checkEach[T any](ctx context.Context, atOnce int, items []T, check func(context.Context, T) (key string, err error)) (faultsByKey, error) {
	var mu sync.Mutex
	faults := faultsByKey{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error {
			key, err := check(ctx, item)
			damage, isDamage := errors.AsType[*model.Damage](err)
			if !isDamage {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			faults[key] = damage.Fault()
			return nil
		})
	}
	err := group.Wait()
	return faults, err
}

// checkSegments reads segments whole, which tests all their checksums.
func checkSegments(ctx context.Context, env Environment, s store.Store, segments []model.Segment) (faultsByKey, error) {
	atOnce, memory := env.Resources.Share(s)
	return checkEach(ctx, atOnce, segments, func(ctx context.Context, stored model.Segment) (string, error) {
		size, err := sizeOfState(ctx, s, stored.Key)
		if err != nil {
			return stored.Key, err
		}
		if size != stored.Size {
			return stored.Key, model.NewDamage(s.URL(stored.Key), fmt.Errorf("it has %d bytes, not %d", size, stored.Size))
		}
		inputs := segment.Inputs([]model.Segment{stored})
		return stored.Key, segment.NewReader(s, memory).Scan(ctx, inputs, segment.Everything, func(*segment.Entry) {})
	})
}

// sizeOfState returns the size of a file that has to exist.
func sizeOfState(ctx context.Context, s store.Store, key string) (int64, error) {
	object, err := s.Stat(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return 0, model.NewDamage(s.URL(key), store.ErrNotFound)
	}
	return object.Size, err
}
