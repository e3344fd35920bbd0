package coordinator

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

// DDLOptions are the flags of ddl. Empty ones have their defaults.
type DDLOptions struct {
	Dialect            table.Dialect
	Database, Location string
	From, To           model.Day
	Recreate           bool
}

// WriteDDL writes the DDL for a warehouse's tables and published partitions.
func WriteDDL(ctx context.Context, env Environment, location string, o DDLOptions, out io.Writer) error {
	if o.Recreate && (o.From != 0 || o.To != 0) {
		return model.Refusef("--recreate drops every partition from the metastore, so it has to add them all: leave out --from and --to")
	}
	listsPartitions := o.Dialect == "" || o.Dialect == table.Hive
	if !listsPartitions && (o.From != 0 || o.To != 0) {
		return model.Refusef("with --dialect %s the engine finds the partitions itself: leave out --from and --to", o.Dialect)
	}
	s, err := env.Open(ctx, location)
	if err != nil {
		return err
	}
	var database table.Database
	err = read(ctx, s, func(v warehouse.Snapshot) (err error) {
		database, err = o.describe(v.Manifest)
		database.Location = cmp.Or(o.Location, engineURL(s.URL("")))
		if o.Location == "" && v.Settings.IsIceberg() {
			database.Location = engineLocation(s, &v.Header) // as its metadata spells it
		}
		return err
	})
	if err != nil {
		return err
	}
	return table.DDL(out, database)
}

// NeedsDDL reports whether a metastore learns of the warehouse's partitions only from ddl.
func NeedsDDL(ctx context.Context, env Environment, location string) (bool, error) {
	s, err := env.Open(ctx, location)
	if err != nil {
		return false, err
	}
	h, err := warehouse.ReadHeader(ctx, s)
	return err == nil && h.Settings != nil && h.Catalog.URL == "" && !h.Settings.IsIceberg(), err
}

// describe returns the tables and the partitions that a metastore should have. It leaves the location unset.
func (o DDLOptions) describe(m *warehouse.Manifest) (table.Database, error) {
	database := table.Database{
		Dialect: o.Dialect, Name: o.Database, Recreate: o.Recreate, Format: worker.Format(m.Settings), FirstDay: firstPublishedDay(m),
	}
	chosen, err := tables.Choose(m.Settings.Tables)
	if err != nil {
		return database, err
	}
	for _, t := range tables.All() {
		partitioned, wasWritten := o.partitionsOf(m, t)
		// A table that every log fills is created at once, unless only a migration will bring it.
		isExpected := len(t.OnlyFor) == 0 && !m.NeedsMigration()
		switch {
		case chosen.Has(t) && (wasWritten || isExpected):
			database.Tables = append(database.Tables, partitioned)
		case wasWritten:
			database.Removed = append(database.Removed, t.Name)
		}
	}
	return database, nil
}

// partitionsOf returns the partitions of a table that a metastore should add and drop.
func (o DDLOptions) partitionsOf(m *warehouse.Manifest, t *tables.Table) (_ table.Partitioned, wasWritten bool) {
	partitioned := table.Partitioned{Schema: t.Schema}
	hasFiles := func(p *warehouse.Partition) bool { return p != nil && !p.Dropped && len(p.Files) > 0 }
	whole := m.Day(publish.NoDay).Partitions[t.Name]
	wasWritten = whole != nil
	partitioned.HasFiles = hasFiles(whole)
	for _, d := range m.SortedDays() {
		p := d.Partitions[t.Name]
		if p == nil {
			continue
		}
		wasWritten = true
		partitioned.HasFiles = partitioned.HasFiles || hasFiles(p)
		isInRange := d.Day >= o.From && (o.To == 0 || d.Day <= o.To)
		switch {
		case p.Dropped: // whatever the range, because a partition with no folder breaks queries
			partitioned.Dropped = append(partitioned.Dropped, d.Day)
		case isInRange && !p.Pending && !p.Lost:
			partitioned.Days = append(partitioned.Days, d.Day)
		}
	}
	return partitioned, wasWritten
}

func firstPublishedDay(m *warehouse.Manifest) model.Day {
	for _, d := range m.SortedDays() {
		for _, p := range d.Partitions {
			if !p.Dropped {
				return d.Day
			}
		}
	}
	return m.Pruned
}

// engineURL says outright that a path is local, or Hadoop would look for it on its default file system.
func engineURL(url string) string {
	if filepath.IsAbs(url) {
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(url), "/")
	}
	return url
}
