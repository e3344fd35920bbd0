package warehouse

import (
	"crypto/rand"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
)

// Where clickmill keeps its own state.
const (
	StatePrefix    = "_clickmill/"
	RejectedPrefix = StatePrefix + "rejected/"
	WorkPrefix     = StatePrefix + "work/" // plans, results, and what one phase hands to the next

	rootKey         = StatePrefix + "manifest.json"
	partsPrefix     = StatePrefix + "manifest/"
	segmentsPrefix  = StatePrefix + "shards/"
	sightingsPrefix = StatePrefix + "sightings/"
)

// The endings of keys that say what an object is.
const (
	resultEnding   = ".result.json"
	partEnding     = ".json.gz"
	rootCopyEnding = ".root.json.gz"
)

// Keys name the objects that are written during one generation. The name of each begins with that generation's number.
type Keys struct{ Generation int64 }

func (k Keys) name(name string) string { return fmt.Sprintf("%d-%s", k.Generation, name) }

// uniqueName returns a name that is never used again.
func (k Keys) uniqueName() string { return k.name(strings.ToLower(rand.Text()[:16])) }

// Segment returns a new key for a segment of stored lines.
func (k Keys) Segment(day model.Day) string {
	return segmentsPrefix + day.String() + "/" + k.uniqueName()
}

// Sightings returns a new key for a segment of sightings.
func (k Keys) Sightings(day model.Day) string {
	return sightingsPrefix + day.String() + "/" + k.uniqueName()
}

// Rejects returns a new key for rejected lines.
func (k Keys) Rejects() string { return RejectedPrefix + k.uniqueName() + ".jsonl" }

// Scratch returns a new key for an object that is needed only until the commit.
// Each day has a prefix of its own, because S3 limits the rate of requests to one prefix.
func (k Keys) Scratch(day model.Day) string { return WorkPrefix + day.String() + "/" + k.uniqueName() }

// Work returns the key of a named working file, such as a plan.
func (k Keys) Work(name string) string { return WorkPrefix + k.name(name) }

// Result returns the key of a task's result.
func (k Keys) Result(task string) string { return k.Results() + task + resultEnding }

// Results returns the prefix of the keys of all results.
func (k Keys) Results() string { return k.Work("task-") }

// File returns a new key for a file of a table. An unpartitioned table's day is publish.NoDay.
func (k Keys) File(table string, day model.Day, extension string) string {
	return publish.Partition{Table: table, Day: day}.Prefix() + "part-" + k.uniqueName() + extension
}

// IcebergFile returns a new key for a data file of an Iceberg table.
func (k Keys) IcebergFile(table string, day model.Day) string {
	return publish.Partition{Table: table, Day: day}.IcebergPrefix() + "part-" + k.uniqueName() + ".parquet"
}

// Made reports whether a key under StatePrefix is of this generation.
func (k Keys) Made(key string) bool {
	generation, found := generationOf(key)
	return found && generation == k.Generation
}

// generationOf returns the generation in which an object under StatePrefix was written, if its key says so.
func generationOf(key string) (generation int64, found bool) {
	number, _, found := strings.Cut(path.Base(key), "-")
	generation, err := strconv.ParseInt(number, 10, 64)
	return generation, found && err == nil
}
