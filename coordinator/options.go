// Package coordinator carries out clickmill's commands. For a run it lists the
// inputs, plans each phase as tasks, has an Executor run them, and publishes.
package coordinator

import (
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/erasure"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

// An Environment is what every command works with.
type Environment struct {
	Open      source.Opener
	Store     store.Options // what Open was made with, for workers elsewhere
	Resources worker.Resources
	Log       hclog.Logger
	// OpenCatalog is called only for a warehouse that has a catalog.
	OpenCatalog catalog.Opener
	// LimitHeap sets the limit of Go's collector. It may be nil.
	LimitHeap func(bytes int64)
}

// raiseHeapLimit makes room for the manifest's records of a number of files. Otherwise the collector would run constantly.
func (env Environment) raiseHeapLimit(files int) {
	const perFile = 2 << 10 // 1 KiB for its record, and room to collect in
	if env.LimitHeap != nil {
		env.LimitHeap(env.Resources.HeapLimit() + int64(files)*perFile)
	}
}

// Logs says which logs to read, and how.
type Logs struct {
	source.Selection
	Reading  source.Options
	Settings settings.Settings
}

// RunOptions are the flags of a run.
type RunOptions struct {
	Logs
	Output       string
	MaxRejected  float64 // a share of a file's lines
	ChangedFiles string  // reconcile.ReplaceChanged or reconcile.AddChanged; any other value leaves an edited file out
	Rebuild      bool
	Lock         warehouse.LockOptions
	// GeoDB is --geo-db. If it is nil, the run uses the database that the warehouse remembers.
	GeoDB *string
	// KeepSnapshots is nil to keep what the warehouse remembers.
	KeepSnapshots *time.Duration
	Catalog       CatalogOptions
	// Inherited names the settings to take from the warehouse, if it exists.
	Inherited []string

	// None of these changes a row. Zero is the default.
	Executor  Executor
	Shards    int
	SplitSize int64
	Progress  Progress

	forgetFiles  []string         // see ForgetFiles
	forgetPeople []erasure.Person // see ForgetPeople
}

// Progress is told how a run is getting on.
type Progress interface {
	// Phase begins a phase, and ends the one before.
	Phase(name string, tasks int)
	// Done says how many of the phase's tasks are done. Calls don't overlap.
	Done(tasks int)
}

// prepare refuses flags that make no sense, and returns the rules that they give.
func (l *Logs) prepare() (*rules.Rules, error) {
	if err := l.Settings.Normalize(); err != nil {
		return nil, err
	}
	if err := l.Settings.CheckSecret(); err != nil {
		return nil, err
	}
	if _, err := tables.Choose(l.Settings.Tables); err != nil {
		return nil, err
	}
	l.Reading.Extra = l.Settings.ExtraFields()
	l.Reading.KeptFields = l.Settings.KeepFields
	if err := l.Reading.Check(); err != nil {
		return nil, err
	}
	return rules.New(&l.Settings)
}
