package warehouse

import (
	"crypto/rand"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// Where clickmill's own state lies.
const (
	statePrefix    = "_clickmill/"
	rootKey        = statePrefix + "manifest.json"
	partsPrefix    = statePrefix + "manifest/"
	shardsPrefix   = statePrefix + "shards/"
	RejectedPrefix = statePrefix + "rejected/"
	WorkPrefix     = statePrefix + "work/" // plans, results, and what one phase hands the next
)

const (
	success      = "_SUCCESS"
	resultEnding = ".result.json"
)

// Keys name the objects that are written during one generation.
type Keys struct{ Generation int64 }

// fresh returns a name that is never used again.
func (k Keys) fresh() string { return k.named(strings.ToLower(rand.Text()[:16])) }

func (k Keys) named(name string) string { return fmt.Sprintf("%d-%s", k.Generation, name) }

// Segment returns a new key for shards.
func (k Keys) Segment(day model.Day) string { return shardsPrefix + day.String() + "/" + k.fresh() }

// Rejects returns a new key for rejected lines.
func (k Keys) Rejects() string { return RejectedPrefix + k.fresh() + ".jsonl" }

// Scratch returns a new key for what is needed only until the commit. S3 limits the requests to a prefix, so each day has its own.
func (k Keys) Scratch(day model.Day) string { return WorkPrefix + day.String() + "/" + k.fresh() }

// Work returns the key of a plan or the like, by its name.
func (k Keys) Work(name string) string { return WorkPrefix + k.named(name) }

// Result returns the key of a task's result: a JSON object, whose member "files" lists the Files that it staged.
func (k Keys) Result(task string) string { return k.Results() + task + resultEnding }

// Results returns the prefix of the keys of results.
func (k Keys) Results() string { return k.Work("task-") }

// File returns a new key for a file of a table.
func (k Keys) File(table string, day model.Day, extension string) string {
	return PartitionPrefix(table, day) + "part-" + k.fresh() + extension
}

// Made reports whether a key is one of these.
func (k Keys) Made(key string) bool { return strings.HasPrefix(path.Base(key), k.named("")) }

// PartitionPrefix is the folder of a partition.
func PartitionPrefix(table string, day model.Day) string {
	return table + "/datestr=" + day.String() + "/"
}

// generationOf reads the generation in a key under statePrefix.
func generationOf(key string) (generation int64, found bool) {
	number, _, found := strings.Cut(path.Base(key), "-")
	generation, err := strconv.ParseInt(number, 10, 64)
	return generation, found && err == nil
}
