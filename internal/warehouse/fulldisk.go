package warehouse

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// On a full disk nothing can be written, not even the lease. These methods make room for
// a prune by deleting, ahead of its commit, files that it is about to delete anyway.
// They write nothing. Until that commit, the manifest still names the files.

// DeletePartitionsBefore deletes the partitions before a day.
func (v Snapshot) DeletePartitionsBefore(ctx context.Context, s store.Store, before model.Day) error {
	var changes []publish.Change
	var icebergKeys []string
	for name, p := range v.Partitions() {
		if name.Day == publish.NoDay || name.Day >= before {
			continue
		}
		keys := p.retiredKeys()
		for _, file := range p.Files {
			keys = append(keys, file.Key)
			if publish.IsIcebergKey(file.Key) {
				icebergKeys = append(icebergKeys, file.Key)
			}
		}
		changes = append(changes, publish.Change{Partition: name, Retired: keys, Drop: true})
	}
	hive := publish.Hive{Store: s, CheckLease: func(context.Context) error { return nil }}
	if _, err := hive.Publish(ctx, changes); err != nil {
		return err
	}
	return s.Delete(ctx, icebergKeys...)
}

// DeleteLinesBefore deletes the stored lines that the days from before on don't need.
func (v Snapshot) DeleteLinesBefore(ctx context.Context, s store.Store, before model.Day) error {
	var keys []string
	for day, d := range v.Days {
		if day >= HorizonOf(before) {
			continue
		}
		for _, segment := range d.StoredLines() {
			keys = append(keys, segment.Key)
		}
	}
	return s.Delete(ctx, keys...)
}
