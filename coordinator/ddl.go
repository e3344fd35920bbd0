package coordinator

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

// DDLOptions are the flags of ddl. Empty ones have their defaults.
type DDLOptions struct {
	Database, Location string
	From, To           model.Day
	Recreate           bool
}

// WriteDDL writes the HiveQL for a warehouse's tables and published partitions.
func WriteDDL(ctx context.Context, env Environment, location string, o DDLOptions, out io.Writer) error {
	if o.Recreate && (o.From != 0 || o.To != 0) {
		return model.Refusef("--recreate drops every partition from the metastore, so it has to add them all: leave out --from and --to")
	}
	s, err := env.Open(ctx, location)
	if err != nil {
		return err
	}
	database := table.Database{Name: o.Database, Location: o.Location, Recreate: o.Recreate}
	if o.Location == "" {
		database.Location = engineURL(s.URL(""))
	}
	err = read(ctx, s, func(v warehouse.Snapshot) error {
		database.Format, database.Tables = worker.Format(v.Settings), nil
		always, days := tables.Tables(0), v.SortedDays()
		for _, schema := range tables.Tables(model.AllKinds) {
			t, used := table.Partitioned{Schema: schema}, slices.Contains(always, schema)
			for _, d := range days {
				p := d.Partitions[schema.Name]
				switch used = used || p != nil; {
				case p == nil:
				case p.Dropped: // whatever the range: a partition with no folder breaks queries
					t.Dropped = append(t.Dropped, d.Day)
				case !p.Pending && !p.Lost && d.Day >= o.From && (o.To == 0 || d.Day <= o.To):
					t.Days = append(t.Days, d.Day)
				}
			}
			if used {
				database.Tables = append(database.Tables, t)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return table.DDL(out, database)
}

// engineURL spells out that a path is local, or Hadoop would look for it on its default file system.
func engineURL(url string) string {
	if filepath.IsAbs(url) {
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(url), "/")
	}
	return url
}
