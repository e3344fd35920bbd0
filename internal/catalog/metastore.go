package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/table"
)

// A Metastore is one database of a catalog with Hive's data model: a Hive metastore or Glue.
// Partitions are named by their value of datestr. No method deletes a file, and calls don't overlap.
type Metastore interface {
	// Tables returns those of the named tables that exist. The database need not.
	Tables(ctx context.Context, names []string) ([]Table, error)
	// EnsureDatabase creates the database if it is missing.
	EnsureDatabase(ctx context.Context) error

	CreateTable(ctx context.Context, t Table) error
	// UpdateTable changes a table, and none of its partitions.
	UpdateTable(ctx context.Context, t Table) error
	// SwapTable is UpdateTable for Iceberg. It fails if another writer has committed since old was read.
	SwapTable(ctx context.Context, old, next Table) error
	DropTable(ctx context.Context, name string) error

	Partitions(ctx context.Context, table string) ([]string, error)
	// AddPartitions passes over those that exist.
	AddPartitions(ctx context.Context, t Table, values []string) error
	// UpdatePartitions gives partitions the columns, the format and the location of their table.
	UpdatePartitions(ctx context.Context, t Table, values []string) error
	// DropPartitions passes over those that don't exist.
	DropPartitions(ctx context.Context, table string, values []string) error

	Close() error
}

// A Table is a metastore's record of an external table.
type Table struct {
	Name          string
	Owner         string
	Storage       Storage
	PartitionKeys []Column
	Parameters    map[string]string
	// Version is Glue's number for this state of the record.
	Version string
}

// Storage says where the files of a table or a partition are, and how to read them.
type Storage struct {
	Location                         string
	Columns                          []Column
	InputFormat, OutputFormat, SerDe string
	SerDeParameters                  map[string]string
}

// A Column has a type of Hive's.
type Column struct{ Name, Type, Comment string }

// PartitionKey is the one column that tables are partitioned by.
const PartitionKey = "datestr"

// PartitionStorage returns the Storage of one of the table's partitions.
func (t Table) PartitionStorage(value string) Storage {
	s := t.Storage
	s.Location += "/" + PartitionKey + "=" + value
	return s
}

// The parameters of a table that are clickmill's own. They let a run see from one call that nothing needs doing.
const (
	// storageParameter is a digest of the Storage that all the table's partitions are known to have.
	storageParameter = "clickmill.storage"
	// partitionsParameter is a digest of the partitions that the table is known to have.
	partitionsParameter = "clickmill.partitions"
	// signatureParameter shows that this warehouse has made the table point where it does.
	signatureParameter = "clickmill.signature"
)

// MetadataLocationParameter names the current metadata file of an Iceberg table.
const MetadataLocationParameter = "metadata_location"

func (t Table) metadataLocation() string { return t.Parameters[MetadataLocationParameter] }

func (t Table) isIceberg() bool { return t.metadataLocation() != "" }

// signature covers all that says where the table's rows are, so it no longer matches once someone else has changed that.
func (t Table) signature(owner string) string {
	return Digest(owner, splitLocation(t.Storage.Location), t.metadataLocation())
}

func (t Table) isSignedBy(owner string) bool {
	return t.Parameters[signatureParameter] == t.signature(owner)
}

// Digest returns a short text that differs if any of the values does.
func Digest(values ...any) string {
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q", values)))
}

// maxComment is the longest comment of a column that both Glue and Hive take.
const maxComment = 255

func newColumn(name, hiveType, comment string) Column {
	return Column{Name: name, Type: hiveType, Comment: strings.ToValidUTF8(comment[:min(len(comment), maxComment)], "")}
}

// hiveTable returns the record that the DDL of a table would make.
func hiveTable(s *table.Schema, format table.Format, location string) Table {
	t := Table{
		Name:       s.Name,
		Parameters: map[string]string{"EXTERNAL": "TRUE", "comment": "A row for each " + s.Comment},
		Storage: Storage{
			InputFormat:     "org.apache.hadoop.mapred.TextInputFormat",
			OutputFormat:    "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
			SerDe:           lazySimpleSerDe,
			SerDeParameters: map[string]string{"serialization.format": "1"}, // the number of the byte between fields
		},
	}
	if format.Name == "parquet" {
		t.Storage.InputFormat = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
		t.Storage.OutputFormat = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"
		t.Storage.SerDe = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"
	}
	t.Storage.Location = location
	for _, c := range s.Columns {
		t.Storage.Columns = append(t.Storage.Columns, newColumn(c.Name, c.Type.String(), c.Comment))
	}
	if !s.Unpartitioned {
		t.PartitionKeys = []Column{{Name: PartitionKey, Type: "string", Comment: "The day, as YYYYMMDD"}}
	}
	return t
}

const lazySimpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

// sameColumns ignores comments, which users may edit.
func sameColumns(a, b []Column) bool {
	return slices.EqualFunc(a, b, func(x, y Column) bool { return x.Name == y.Name && x.Type == y.Type })
}

// canBecome reports whether a metastore will alter t into next. Hive refuses most changes of the type at a position.
func (t Table) canBecome(next Table) bool {
	old, columns := t.Storage.Columns, next.Storage.Columns
	onlyAdds := len(old) <= len(columns) && sameColumns(old, columns[:len(old)])
	return onlyAdds && !t.isIceberg() && sameColumns(t.PartitionKeys, next.PartitionKeys)
}

// inherit keeps what others have recorded in the table's old record.
func (t *Table) inherit(old Table) {
	t.Owner = old.Owner
	for name, value := range old.Parameters {
		_, isSet := t.Parameters[name]
		// Spark prefers its own copy of the columns, which would hide new ones.
		isOutdated := strings.HasPrefix(name, "clickmill.") || strings.HasPrefix(name, "spark.sql.sources.schema")
		if !isSet && !isOutdated {
			t.Parameters[name] = value
		}
	}
}
