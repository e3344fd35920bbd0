// Package iceberg publishes tables as Apache Iceberg tables of format version 2.
//
// The warehouse's manifest says which files a table has. A commit makes the table's
// current snapshot equal to that, so it can be repeated, and it restores lost metadata.
// The commit itself is the conditional write of the next vN.metadata.json. The version
// hint and any catalog follow it, and files are deleted only after they have.
//
// Of iceberg-go it uses only the root package, for schemas and manifests. The package
// for whole tables would add 40 MB to the program, and 120 ms to every start.
package iceberg

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
)

// So many tables, and files of each, are worked on at the same time. Each mostly waits for the store.
const (
	tablesAtOnce = 8
	filesAtOnce  = 8
)

// A Publisher publishes the tables of one generation of a warehouse.
type Publisher struct {
	Store store.Store
	// CheckLease is called before each step that readers see. An error stops the publishing.
	CheckLease func(context.Context) error
	// Location is the warehouse's URL as engines spell it, with no slash at its end.
	Location string
	// Catalog may be nil.
	Catalog Catalog

	// WarehouseID marks the tables as this warehouse's own.
	WarehouseID string
	Generation  int64
	// Tables are all that the warehouse may have, by name.
	Tables map[string]*Definition

	// KeepSnapshots is how long a snapshot stays once another has replaced it.
	KeepSnapshots time.Duration
	// Erasures counts the times that data was erased. A table that has seen fewer keeps no old snapshot.
	Erasures int
	Now      func() time.Time
}

// A Definition says what a table should hold.
type Definition struct {
	Schema *table.Schema
	// Files are by partition. Those of other formats are ignored.
	Files map[model.Day][]publish.File
	// Lost are the partitions whose new files have vanished. Readers keep their old rows.
	Lost map[model.Day]bool
	// Optional tables are not created while they have no files.
	Optional bool
	// Dropped tables are deleted.
	Dropped bool
}

// A Catalog is a second place that names each table's current metadata. It is called for several tables at once.
type Catalog interface {
	// Follow creates a table in the catalog, or brings it up to date. It
	// refuses a table that points elsewhere, or to another writer's commit.
	Follow(ctx context.Context, t *Table) error
	// Drop removes a table that is about to be deleted.
	Drop(ctx context.Context, t *Table) error
}

// Publish implements publish.Publisher. It commits one snapshot to each table that changes.
func (p *Publisher) Publish(ctx context.Context, changes []publish.Change) ([]publish.Partition, error) {
	byTable := map[string][]publish.Change{}
	for _, change := range changes {
		if definition := p.Tables[change.Table]; definition != nil && !definition.Dropped {
			byTable[change.Table] = append(byTable[change.Table], change)
		}
	}
	var mu sync.Mutex
	var lost []publish.Partition
	err := forEach(ctx, tablesAtOnce, slices.Collect(maps.Keys(byTable)), func(ctx context.Context, name string) error {
		lostOfTable, err := p.publishTable(ctx, name, byTable[name])
		mu.Lock()
		defer mu.Unlock()
		lost = append(lost, lostOfTable...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return lost, p.removeHiveFiles(ctx, changes, lost)
}

func (p *Publisher) publishTable(ctx context.Context, name string, changes []publish.Change) ([]publish.Partition, error) {
	t, err := p.load(ctx, name)
	if err != nil {
		return nil, err
	}
	var staged []store.Staged
	for _, change := range changes {
		for _, file := range change.Files {
			staged = append(staged, file.Staged)
		}
	}
	// If one file has vanished, the others would be left in the table's folder with no snapshot to name them.
	err = forEach(ctx, filesAtOnce, staged, p.Store.CheckStaged)
	if err == nil {
		// No reader looks at a file until a snapshot names it.
		err = forEach(ctx, filesAtOnce, staged, p.Store.Publish)
	}
	if errors.Is(err, store.ErrNotFound) {
		return p.abandon(ctx, changes, staged)
	}
	if err != nil {
		return nil, err
	}
	_, err = p.update(ctx, t)
	return nil, err
}

// abandon gives up all the changes to a table, because a snapshot with only some of them would mix two runs.
func (p *Publisher) abandon(ctx context.Context, changes []publish.Change, staged []store.Staged) ([]publish.Partition, error) {
	var lost []publish.Partition
	for _, change := range changes {
		if !change.Drop {
			lost = append(lost, change.Partition)
		}
	}
	return lost, forEach(ctx, filesAtOnce, staged, p.Store.Discard)
}

// Tidy does what is left after the commits of a run, or of a run that was cut short. It
// creates the tables that are missing, deletes the dropped ones, expires old snapshots, brings
// the catalog up to date, and deletes the files that no snapshot needs. No change may be pending.
// A table that fails does not stop the others.
func (p *Publisher) Tidy(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(tablesAtOnce)
	for name := range p.Tables {
		group.Go(func() error { return p.tidyTable(ctx, name) })
	}
	return group.Wait()
}

func (p *Publisher) tidyTable(ctx context.Context, name string) error {
	definition := p.Tables[name]
	t, err := p.load(ctx, name)
	switch {
	case definition.Dropped && errors.Is(err, errNotOurs):
		return nil
	case err != nil:
		return err
	case definition.Dropped:
		return p.drop(ctx, t)
	case definition.Optional && t.version == 0 && len(definition.Files) == 0:
		return nil
	}
	t, err = p.update(ctx, t)
	if err != nil {
		return err
	}
	if p.Catalog != nil {
		if err := p.Catalog.Follow(ctx, t); err != nil {
			return err
		}
	}
	return p.deleteUnused(ctx, t)
}

// forEach calls do for several items at once, until one fails.
func forEach[T any](ctx context.Context, atOnce int, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}
