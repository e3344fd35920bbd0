package iceberg

import (
	"context"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/publish"
)

// A rebuild can change a warehouse's format. The new tables appear before the old ones are deleted.

// removeHiveFiles deletes what the changed partitions held in Hive's layout. Even one that had no rows has a _SUCCESS there.
func (p *Publisher) removeHiveFiles(ctx context.Context, changes []publish.Change, lost []publish.Partition) error {
	var drops []publish.Change
	for _, change := range changes {
		retired := withoutIcebergKeys(change.Retired)
		wasIceberg := len(retired) == 0 && len(change.Retired) > 0
		if !wasIceberg && !slices.Contains(lost, change.Partition) {
			drops = append(drops, publish.Change{Partition: change.Partition, Retired: retired, Drop: true})
		}
	}
	_, err := p.hive().Publish(ctx, drops)
	return err
}

func (p *Publisher) hive() publish.Hive {
	return publish.Hive{Store: p.Store, CheckLease: p.CheckLease}
}

func withoutIcebergKeys(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), publish.IsIcebergKey)
}

// ToHive publishes in Hive's layout while a warehouse still has Iceberg tables. It leaves their files to Tidy.
type ToHive struct{ From *Publisher }

// Publish implements publish.Publisher.
func (h ToHive) Publish(ctx context.Context, changes []publish.Change) ([]publish.Partition, error) {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Retired = withoutIcebergKeys(changes[i].Retired)
	}
	return h.From.hive().Publish(ctx, changes)
}

// Inspect implements publish.Publisher.
func (h ToHive) Inspect(ctx context.Context, partitions []publish.Partition) (map[publish.Partition]publish.Contents, error) {
	found, err := h.From.hive().Inspect(ctx, partitions)
	for _, contents := range found {
		maps.DeleteFunc(contents.Sizes, func(key string, _ int64) bool { return publish.IsIcebergKey(key) })
	}
	return found, err
}

// Claim implements publish.Publisher. It refuses an Iceberg table with another writer's commit, since that table is to be deleted.
func (h ToHive) Claim(ctx context.Context, partitions []publish.Partition) ([]string, error) {
	if _, err := h.From.Claim(ctx, partitions); err != nil {
		return nil, err
	}
	found, err := h.Inspect(ctx, partitions)
	return publish.Keys(found), err
}
