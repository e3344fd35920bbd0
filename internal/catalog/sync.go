package catalog

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
)

// A metastoreCatalog is the Catalog on top of a Metastore.
type metastoreCatalog struct {
	Target
	metastore Metastore

	guard       Guard
	tables      map[string]Table // as last read or written
	hasDatabase bool
}

// InMetastore returns the Catalog that keeps its tables in m.
func InMetastore(m Metastore, target Target) Catalog {
	return &metastoreCatalog{Target: target, metastore: m}
}

func (c *metastoreCatalog) Close() error { return c.metastore.Close() }

// withTable calls change with the record of a table, or with nil if it has none.
func (c *metastoreCatalog) withTable(ctx context.Context, name string, change func(old *Table) error) error {
	return c.guard.Do(c.Database, name, func() error { return c.readTables(ctx) }, func() error {
		if old, exists := c.tables[name]; exists {
			return change(&old)
		}
		return change(nil)
	})
}

func (c *metastoreCatalog) readTables(ctx context.Context) error {
	found, err := c.metastore.Tables(ctx, c.Tables)
	c.tables = map[string]Table{}
	for _, t := range found {
		c.tables[t.Name] = t
	}
	c.hasDatabase = len(found) > 0
	return err
}

// isOurs reports whether a table points into the warehouse, or did before --location changed.
func (c *metastoreCatalog) isOurs(t Table) bool {
	return SameLocation(t.Storage.Location, c.locationOf(t.Name)) || t.isSignedBy(c.Owner)
}

// replace creates a table, in the place of old unless that is nil.
func (c *metastoreCatalog) replace(ctx context.Context, old *Table, t Table) error {
	if old != nil {
		if err := c.drop(ctx, t.Name); err != nil {
			return err
		}
	}
	if !c.hasDatabase {
		if err := c.metastore.EnsureDatabase(ctx); err != nil {
			return err
		}
		c.hasDatabase = true
	}
	c.tables[t.Name] = t
	return c.metastore.CreateTable(ctx, t)
}

func (c *metastoreCatalog) drop(ctx context.Context, name string) error {
	delete(c.tables, name)
	return c.metastore.DropTable(ctx, name)
}

// Sync goes on after a table that it has to refuse, and returns the first error.
func (c *metastoreCatalog) Sync(ctx context.Context, format table.Format, tables []table.Partitioned, removed []string) error {
	var first error
	for _, t := range tables {
		wanted := hiveTable(t.Schema, format, c.locationOf(t.Schema.Name))
		err := c.withTable(ctx, wanted.Name, func(old *Table) error { return c.syncTable(ctx, old, wanted, t.Days) })
		first = cmp.Or(first, err)
	}
	for _, name := range removed {
		err := c.withTable(ctx, name, func(old *Table) error {
			if old == nil || old.isIceberg() || !c.isOurs(*old) {
				return nil
			}
			return c.drop(ctx, name)
		})
		first = cmp.Or(first, err)
	}
	return first
}

// syncTable updates a table and its partitions. It removes the outdated digests first and writes
// the new ones last, so that the next run does not skip a table that this one left half done.
func (c *metastoreCatalog) syncTable(ctx context.Context, old *Table, t Table, days []model.Day) error {
	switch {
	case old == nil:
	case !c.isOurs(*old):
		return c.PointsElsewhere(t.Name, old.Storage.Location)
	case old.isIceberg() && !old.isSignedBy(c.Owner):
		return c.OtherWriter(t.Name, old.metadataLocation())
	}
	var values []string
	for _, day := range days {
		values = append(values, day.String())
	}
	t.Parameters[signatureParameter] = t.signature(c.Owner)
	storageDigest, partitionsDigest := Digest(t.Storage), Digest(values)

	var existing []string
	hasStorage := old != nil && old.Parameters[storageParameter] == storageDigest &&
		sameColumns(old.Storage.Columns, t.Storage.Columns) && old.Storage.SerDe == t.Storage.SerDe
	switch {
	case old == nil || !old.canBecome(t):
		if err := c.replace(ctx, old, t); err != nil {
			return err
		}
	case hasStorage && old.Parameters[partitionsParameter] == partitionsDigest:
		return nil
	default:
		t.inherit(*old)
		if hasStorage {
			t.Storage.Columns = old.Storage.Columns // with any comments that users have written
			t.Parameters[storageParameter] = storageDigest
		}
		var err error
		existing, err = c.beginUpdate(ctx, t)
		if err != nil {
			return err
		}
	}
	if err := c.syncPartitions(ctx, t, existing, values, hasStorage); err != nil {
		return err
	}
	t.Parameters = maps.Clone(t.Parameters)
	t.Parameters[storageParameter] = storageDigest
	t.Parameters[partitionsParameter] = partitionsDigest
	c.tables[t.Name] = t
	return c.metastore.UpdateTable(ctx, t)
}

var dayValue = regexp.MustCompile(`^\d{8}$`)

// beginUpdate writes a table's record, and returns the partitions that it has for days.
func (c *metastoreCatalog) beginUpdate(ctx context.Context, t Table) ([]string, error) {
	if err := c.metastore.UpdateTable(ctx, t); err != nil || len(t.PartitionKeys) == 0 {
		return nil, err
	}
	values, err := c.metastore.Partitions(ctx, t.Name)
	values = slices.DeleteFunc(values, func(value string) bool { return !dayValue.MatchString(value) })
	slices.Sort(values)
	return values, err
}

// syncPartitions takes two sorted lists. It drops first, because a partition with no folder breaks queries.
func (c *metastoreCatalog) syncPartitions(ctx context.Context, t Table, existing, wanted []string, haveStorage bool) error {
	kept, gone := splitBy(existing, wanted)
	_, missing := splitBy(wanted, existing)
	if err := c.metastore.DropPartitions(ctx, t.Name, gone); err != nil {
		return err
	}
	if !haveStorage {
		if err := c.metastore.UpdatePartitions(ctx, t, kept); err != nil {
			return err
		}
	}
	return c.metastore.AddPartitions(ctx, t, missing)
}

// splitBy returns the values that are in a sorted list, and those that are not.
func splitBy(values, sorted []string) (in, out []string) {
	for _, value := range values {
		if _, found := slices.BinarySearch(sorted, value); found {
			in = append(in, value)
		} else {
			out = append(out, value)
		}
	}
	return in, out
}
