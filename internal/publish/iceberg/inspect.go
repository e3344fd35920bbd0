package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// Inspect implements publish.Publisher. Readers see the files that the current snapshot names.
// It refuses a table that another writer has created or changed.
func (p *Publisher) Inspect(ctx context.Context, partitions []publish.Partition) (map[publish.Partition]publish.Contents, error) {
	daysByTable := map[string][]model.Day{}
	for _, partition := range partitions {
		daysByTable[partition.Table] = append(daysByTable[partition.Table], partition.Day)
	}
	var mu sync.Mutex
	found := map[publish.Partition]publish.Contents{}
	err := forEach(ctx, tablesAtOnce, slices.Collect(maps.Keys(daysByTable)), func(ctx context.Context, name string) error {
		sizes, fault, err := p.inspectTable(ctx, name, daysByTable[name])
		mu.Lock()
		defer mu.Unlock()
		for _, day := range daysByTable[name] {
			found[publish.Partition{Table: name, Day: day}] = publish.Contents{Sizes: sizes[day], Fault: fault}
		}
		return err
	})
	return found, err
}

// Claim implements publish.Publisher. It returns no key, because a snapshot has only the files that it is given.
func (p *Publisher) Claim(ctx context.Context, partitions []publish.Partition) ([]string, error) {
	names := map[string]bool{}
	for _, partition := range partitions {
		names[partition.Table] = true
	}
	return nil, forEach(ctx, tablesAtOnce, slices.Collect(maps.Keys(names)), func(ctx context.Context, name string) error {
		_, err := p.load(ctx, name)
		return err
	})
}

// sizesByDay has the sizes of each partition's files, by key.
type sizesByDay map[model.Day]map[string]int64

// inspectTable returns the files of some partitions, and says what is wrong with the table's metadata.
func (p *Publisher) inspectTable(ctx context.Context, name string, days []model.Day) (_ sizesByDay, fault string, _ error) {
	t, err := p.load(ctx, name)
	switch {
	case err != nil:
		return nil, "", err
	case t.version == 0:
		return nil, p.Store.URL(publish.IcebergMetadataPrefix(name)) + " has no Iceberg metadata", nil
	case t.Metadata == nil:
		return nil, p.Store.URL(metadataKey(name, versionName(t.version))) + " is damaged", nil
	}
	sizes, err := p.visibleFiles(ctx, t, days)
	if damage, isDamage := errors.AsType[*model.Damage](err); isDamage {
		return nil, damage.Fault(), nil
	}
	if err != nil {
		return nil, "", err
	}
	if t.Metadata.Location != p.locationOf(name) {
		return sizes, fmt.Sprintf("%s names its files under %s", p.Store.URL(metadataKey(name, versionName(t.version))), t.Metadata.Location), nil
	}
	hintKey := metadataKey(name, hintName)
	hint, _, err := p.Store.Load(ctx, hintKey)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, "", err
	}
	if string(hint) != strconv.FormatInt(t.version, 10) {
		return sizes, fmt.Sprintf("%s does not name version %d", p.Store.URL(hintKey), t.version), nil
	}
	return sizes, "", nil
}

// visibleFiles returns the files that the current snapshot has in the months of some days, and that exist.
func (p *Publisher) visibleFiles(ctx context.Context, t *Table, days []model.Day) (sizesByDay, error) {
	manifests, err := p.readManifestList(ctx, t, t.Metadata.CurrentSnapshot())
	if err != nil {
		return nil, err
	}
	sizes := sizesByDay{}
	for _, day := range days {
		m := monthOf(day)
		manifest := manifests[m]
		if manifest == nil {
			continue
		}
		delete(manifests, m) // the month's other days need no second look
		entries, err := p.readManifest(ctx, t, manifest)
		if err != nil {
			return nil, err
		}
		dayOf := map[string]model.Day{}
		for _, e := range entries {
			dayOf[e.Key] = e.day
		}
		err = p.Store.List(ctx, m.dataPrefix(t.Name), func(o store.Object) error {
			day, isVisible := dayOf[o.Key]
			if !isVisible {
				return nil
			}
			if sizes[day] == nil {
				sizes[day] = map[string]int64{}
			}
			sizes[day][o.Key] = o.Size
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return sizes, nil
}
