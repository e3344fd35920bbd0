package publish

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/store"
)

// successFile is the empty file that marks a partition as complete.
const successFile = "_SUCCESS"

// partitionsAtOnce is how many partitions are published at the same time. Each mostly waits for the store.
const partitionsAtOnce = 32

// Hive publishes tables as Hive lays them out: a partition's rows are those of the files in its folder.
type Hive struct {
	Store store.Store
	// CheckLease is called before each step that readers see. An error stops the publishing.
	CheckLease func(context.Context) error
}

// Publish implements Publisher.
func (h Hive) Publish(ctx context.Context, changes []Change) ([]Partition, error) {
	var mu sync.Mutex
	var lost []Partition
	// After a failure no more partitions are started. Those under way are not
	// cancelled, which could leave them without their rows.
	group, untilFailure := errgroup.WithContext(ctx)
	group.SetLimit(partitionsAtOnce)
	for _, change := range changes {
		group.Go(func() error {
			if err := untilFailure.Err(); err != nil {
				return err
			}
			err := h.apply(ctx, change)
			if !errors.Is(err, store.ErrNotFound) {
				return err
			}
			mu.Lock()
			lost = append(lost, change.Partition)
			mu.Unlock()
			return h.discard(ctx, change.Files)
		})
	}
	err := group.Wait()
	return lost, err
}

// apply changes one partition. ErrNotFound means that one of its new files is gone.
func (h Hive) apply(ctx context.Context, change Change) error {
	staged := make([]store.Staged, len(change.Files))
	for i, file := range change.Files {
		staged[i] = file.Staged
		if err := h.Store.CheckStaged(ctx, file.Staged); err != nil {
			return err
		}
	}
	if err := h.CheckLease(ctx); err != nil {
		return err
	}
	success := change.Prefix() + successFile
	update := store.FolderUpdate{Prefix: change.Prefix(), Publish: staged, Delete: append([]string{success}, change.Retired...)}
	if !change.Drop {
		update.Marker = success
	}
	err := h.Store.UpdateFolder(ctx, update)
	if errors.Is(err, errors.ErrUnsupported) {
		return h.applyInSteps(ctx, change)
	}
	return err
}

// applyInSteps is for stores that can't change a folder atomically, such as S3.
// The old rows go before the new ones appear, so that no row is ever there twice,
// and the partition has no _SUCCESS while any row is missing.
func (h Hive) applyInSteps(ctx context.Context, change Change) error {
	success := change.Prefix() + successFile
	if err := h.Store.Delete(ctx, success); err != nil {
		return err
	}
	if err := h.Store.Delete(ctx, change.Retired...); err != nil {
		return err
	}
	if change.Drop {
		return nil
	}
	for _, file := range change.Files {
		if err := h.Store.Publish(ctx, file.Staged); err != nil {
			return err
		}
	}
	if err := h.CheckLease(ctx); err != nil {
		return err
	}
	return store.Put(ctx, h.Store, success, nil)
}

// discard frees the staged files of a partition that won't be published.
func (h Hive) discard(ctx context.Context, files []File) error {
	for _, file := range files {
		if err := h.Store.Discard(ctx, file.Staged); err != nil {
			return err
		}
	}
	return nil
}

// Inspect implements Publisher. It makes one listing for each table.
func (h Hive) Inspect(ctx context.Context, partitions []Partition) (map[Partition]Contents, error) {
	byTable := map[string][]Partition{}
	found := map[Partition]Contents{}
	for _, partition := range partitions {
		byTable[partition.Table] = append(byTable[partition.Table], partition)
		found[partition] = Contents{Fault: h.Store.URL(partition.Prefix()+successFile) + " is missing"}
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, ofTable := range byTable {
		group.Go(func() error {
			return h.list(ctx, ofTable, func(partition Partition, object store.Object) {
				mu.Lock()
				defer mu.Unlock()
				found[partition] = found[partition].with(partition, object)
			})
		})
	}
	err := group.Wait()
	return found, err
}

// Claim implements Publisher.
func (h Hive) Claim(ctx context.Context, partitions []Partition) ([]string, error) {
	found, err := h.Inspect(ctx, partitions)
	return Keys(found), err
}

// list visits the objects in some partitions of one table.
func (h Hive) list(ctx context.Context, partitions []Partition, visit func(Partition, store.Object)) error {
	byPrefix := map[string]Partition{}
	common := partitions[0].Prefix()
	for _, partition := range partitions {
		prefix := partition.Prefix()
		byPrefix[prefix] = partition
		for !strings.HasPrefix(prefix, common) {
			common = common[:len(common)-1]
		}
	}
	return h.Store.List(ctx, common, func(object store.Object) error {
		// Some engines read subfolders too, so an object at any depth belongs to the partition.
		for folder := path.Dir(object.Key); folder != "."; folder = path.Dir(folder) {
			if partition, wanted := byPrefix[folder+"/"]; wanted {
				visit(partition, object)
				break
			}
		}
		return nil
	})
}

// with adds an object that lies in the partition's folder.
func (c Contents) with(partition Partition, object store.Object) Contents {
	switch {
	case object.Key == partition.Prefix()+successFile:
		c.Fault = ""
	case strings.Contains(object.Key, "/."), strings.Contains(object.Key, "/_"):
		// Engines pass over such names.
	case c.Sizes == nil:
		c.Sizes = map[string]int64{object.Key: object.Size}
	default:
		c.Sizes[object.Key] = object.Size
	}
	return c
}
