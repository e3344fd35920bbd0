// Package catalog keeps a catalog in step with a warehouse's tables. It decides what
// has to change, and the packages below it speak the protocols of the catalogs.
//
// Each step compares the catalog with what the warehouse holds now. So there is no list of
// missed changes to keep, and after a failure at any call the next run finishes the job.
package catalog

import (
	"context"
	"net/url"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
	"github.com/clickmill/clickmill/internal/table"
)

// A Catalog is one database of a catalog, as seen by one run. It connects when it is first used.
type Catalog interface {
	// Follow and Drop are for Iceberg tables.
	iceberg.Catalog
	// Sync is for tables in Hive's layout. It creates or updates the tables, and drops those that are named in removed.
	Sync(ctx context.Context, format table.Format, tables []table.Partitioned, removed []string) error
	Close() error
}

// A Target says which catalog a warehouse keeps in step.
type Target struct {
	URL      *url.URL
	Database string
	// Location is the warehouse's URL as engines spell it, with no slash at its end.
	Location string
	// Owner differs between any two warehouses, even if one is a copy of the other.
	Owner string
	// Tables names all that the warehouse may have.
	Tables []string
	// CheckLease is called between reading an Iceberg table and changing it. A run that has
	// stalled would otherwise put back an old version, whose files may have been deleted.
	CheckLease func(context.Context) error
	// Followed has the version of each table that a REST catalog was last given, and Follow updates it.
	// REST has no call that loads many tables, so without it an idle run would load each one.
	Followed map[string]string
}

// An Opener returns the catalog of a target.
type Opener func(context.Context, Target) (Catalog, error)

func (t Target) locationOf(table string) string { return t.Location + "/" + table }

// PointsElsewhere is the refusal of a table that belongs to someone else.
func (t Target) PointsElsewhere(table, location string) error {
	return model.Refusef("the table %s.%s points to %q, not to %s, so clickmill leaves it alone: "+
		"choose another --database, correct --location, or remove that table from the catalog", t.Database, table, location, t.locationOf(table))
}

// OtherWriter is the refusal of an Iceberg table that someone else has committed to.
func (t Target) OtherWriter(table, metadataLocation string) error {
	return model.Refusef("the table %s.%s has another writer's commit (%s), which clickmill won't discard: "+
		"copy what you need of it to another table, remove the table from the catalog without its files, and run again", t.Database, table, metadataLocation)
}

// SameLocation reports whether a location in a catalog is the wanted one, however the catalog spells it.
func SameLocation(found, wanted string) bool {
	a, b := splitLocation(found), splitLocation(wanted)
	if b.host == "" { // a metastore adds the default name node to hdfs:///path
		a.host = ""
	}
	return a == b
}

type locationParts struct{ scheme, host, path string }

// splitLocation doesn't use url.Parse, because Hadoop leaves the path of a location unescaped.
func splitLocation(location string) locationParts {
	scheme, path, _ := strings.Cut(location, ":")
	parts := locationParts{scheme: strings.ToLower(scheme)}
	if parts.scheme == "s3a" || parts.scheme == "s3n" {
		parts.scheme = "s3"
	}
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		parts.host, path, _ = strings.Cut(rest, "/")
	}
	parts.path = strings.Trim(path, "/")
	return parts
}
