// Package publish shows staged table files to the engines that read a warehouse.
// It knows how a table is laid out, and nothing of what the rows mean or of the manifest.
package publish

import (
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// A Publisher decides which files of a table its readers see.
type Publisher interface {
	// Publish applies all the changes of one commit. It returns the partitions
	// that it could not change because one of their new files no longer exists.
	// It deletes no file of a partition before it knows that all the new ones
	// exist. Calling it again, after a failure at any point, finishes the job.
	Publish(ctx context.Context, changes []Change) (lost []Partition, err error)

	// Inspect returns what readers see in the given partitions.
	Inspect(ctx context.Context, partitions []Partition) (map[Partition]Contents, error)

	// Claim is called before partitions are written. It refuses a table that is another writer's,
	// and returns the keys of the files that readers would see beside the new ones, unless they are retired.
	Claim(ctx context.Context, partitions []Partition) (keys []string, err error)
}

// NoDay is the day of a table that has no partitions. No line has that date.
const NoDay model.Day = 0

// A Partition is one day of a table, or with NoDay the whole of an unpartitioned table.
type Partition struct {
	Table string
	Day   model.Day
}

// Prefix is the folder that holds the partition's files.
func (p Partition) Prefix() string {
	if p.Day == NoDay {
		return p.Table + "/"
	}
	return p.Table + "/datestr=" + p.Day.String() + "/"
}

// IcebergPrefix is the folder that holds the partition's files in an Iceberg table. No reader of Hive's partitions looks there.
func (p Partition) IcebergPrefix() string {
	return IcebergDataPrefix(p.Table) + strings.TrimPrefix(p.Prefix(), p.Table+"/")
}

// IcebergDataPrefix is the folder of an Iceberg table's data files.
func IcebergDataPrefix(table string) string { return table + "/data/" }

// IcebergMetadataPrefix is the folder of an Iceberg table's metadata and manifests.
func IcebergMetadataPrefix(table string) string { return table + "/metadata/" }

// IsIcebergKey reports whether a key is in one of the folders of an Iceberg table.
func IsIcebergKey(key string) bool {
	table, _, _ := strings.Cut(key, "/")
	return strings.HasPrefix(key, IcebergDataPrefix(table)) || strings.HasPrefix(key, IcebergMetadataPrefix(table))
}

// A Change gives a partition new contents.
type Change struct {
	Partition
	Files   []File   // all that it is to hold; some may be published already
	Retired []string // the keys of the files that it is to lose
	Drop    bool     // it is to be removed, rather than to stay with no rows
}

// Keys returns the keys of all the files in some partitions.
func Keys(found map[Partition]Contents) (keys []string) {
	for _, contents := range found {
		keys = slices.AppendSeq(keys, maps.Keys(contents.Sizes))
	}
	return keys
}

// A File is one file of a table.
type File struct {
	store.Staged
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	CRC32C uint32 `json:"crc32c"`
}

// Castagnoli is the CRC table of File.CRC32C.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Contents are what readers see in a partition.
type Contents struct {
	Sizes map[string]int64 // of the files that they take rows from, by key
	Fault string           // why the partition does not look completely published; empty if it does
}
