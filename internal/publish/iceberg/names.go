package iceberg

import (
	"fmt"
	"path"
	"regexp"
	"strconv"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
)

// The names of a table's files say enough about them to find, from a listing, those that
// are no longer needed. A file whose name has none of these forms is never deleted.
var (
	metadataName = regexp.MustCompile(`^v(\d+)\.metadata\.json$`)
	// A manifest list's name has its snapshot's sequence number and id. A manifest's has
	// those of the snapshot that added it, its month, and a digest of its files' keys.
	manifestListName = regexp.MustCompile(`^snap-(\d+)-(\d+)\.avro$`)
	manifestName     = regexp.MustCompile(`^m-(\d+)-(\d+)-(\d{6}|all)-([0-9a-f]{16})\.avro$`)
	// A data file's name has the generation of the warehouse in which it was written.
	dataFileName = regexp.MustCompile(`^part-(\d+)-[a-z0-9]+\.parquet$`)
)

const hintName = "version-hint.text"

func metadataKey(table, name string) string { return publish.IcebergMetadataPrefix(table) + name }

func versionName(version int64) string { return fmt.Sprintf("v%d.metadata.json", version) }

// numberIn returns the first number in a name of the given form, or -1 if it has another form.
func numberIn(form *regexp.Regexp, name string) int64 {
	match := form.FindStringSubmatch(name)
	if match == nil {
		return -1
	}
	number, err := strconv.ParseInt(match[1], 10, 64)
	if err != nil {
		return -1
	}
	return number
}

// A month, such as 202403, names the partitions that share a manifest. That keeps the
// manifest that a run rewrites small, and a table of ten years still has few of them.
type month string

// wholeTable is the only month of an unpartitioned table.
const wholeTable month = "all"

func monthOf(day model.Day) month {
	if day == publish.NoDay {
		return wholeTable
	}
	return month(day.String()[:len("200601")])
}

// dataPrefix is what the keys of the month's data files begin with.
func (m month) dataPrefix(table string) string {
	if m == wholeTable {
		return publish.IcebergDataPrefix(table)
	}
	return publish.IcebergDataPrefix(table) + "datestr=" + string(m)
}

// describeManifest returns what a manifest's name says. The month is empty if it is not the name of a manifest.
func describeManifest(location string) (snapshotID string, m month, digest string) {
	match := manifestName.FindStringSubmatch(path.Base(location))
	if match == nil {
		return "", "", ""
	}
	return match[2], month(match[3]), match[4]
}
