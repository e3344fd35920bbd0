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
	inTables, err := warehouse.VerifyTables(ctx, s, v.Manifest, env.publishers(s))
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
	inRejects, err := checkRejects(ctx, s, v.Manifest)
	if err != nil {
		return nil, err
	}
	faults := slices.Concat(inTables, inManifest)
	faults = slices.AppendSeq(faults, maps.Values(inSegments))
	faults = slices.AppendSeq(faults, maps.Values(inRejects))
	if len(faults) == 0 {
		return nil, nil
	}
	// A run that committed meanwhile deleted files on purpose. The error makes warehouse.Read start again.
	header, err := warehouse.ReadHeader(ctx, s)
	if err == nil && header.Generation != v.Generation {
		err = fmt.Errorf("runs kept changing %s while it was being verified: try again", s.URL(""))
	}
	slices.Sort(faults)
	return faults, err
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
			return stored.Key, model.Damaged(s.URL(stored.Key), fmt.Errorf("it has %d bytes, not %d", size, stored.Size))
		}
		inputs := segment.Inputs([]model.Segment{stored})
		return stored.Key, segment.NewReader(s, memory).Scan(ctx, inputs, segment.Everything, func(*segment.Entry) {})
	})
}

// checkRejects reads the files of rejected lines.
func checkRejects(ctx context.Context, s store.Store, m *warehouse.Manifest) (faultsByKey, error) {
	chunksByKey := chunksByRejects(m)
	return checkEach(ctx, requestsAtOnce, slices.Collect(maps.Keys(chunksByKey)), func(ctx context.Context, key string) (string, error) {
		chunk := chunksByKey[key][0]
		size, err := sizeOfState(ctx, s, key)
		if err != nil || chunk.RejectsCRC32C == 0 {
			return key, err
		}
		sum, err := warehouse.Checksum(ctx, s, key, size)
		if err == nil && sum != chunk.RejectsCRC32C {
			return key, model.Damaged(s.URL(key), errors.New("its checksum does not match"))
		}
		return key, err
	})
}

// sizeOfState returns the size of a file that has to exist.
func sizeOfState(ctx context.Context, s store.Store, key string) (int64, error) {
	object, err := s.Stat(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return 0, model.Damaged(s.URL(key), store.ErrNotFound)
	}
	return object.Size, err
}
