package worker

import (
	"github.com/clickmill/clickmill/internal/store"
)

// Resources are what one process may use.
type Resources struct {
	Workers int // tasks at once
	Memory  int // in bytes, for the whole process
}

const (
	// MinMemory is the smallest limit that a process can stay within.
	MinMemory = 256 << 20
	// programMemory is what the process takes outside Go's heap: mostly its own code.
	programMemory = 32 << 20
	// A task gets by with minTaskMemory, and gains little from more than maxTaskMemory.
	minTaskMemory = 48 << 20
	maxTaskMemory = 1 << 30
	// maxOpenFiles is how many objects a task writes at once: the seven line-level tables, and its sightings.
	maxOpenFiles = 8
)

// HeapLimit is the limit to give Go's collector, so that the process stays within Memory.
func (r Resources) HeapLimit() int64 { return int64(max(r.Memory, MinMemory)-programMemory) / 10 * 9 }

// Share returns how many tasks run at once, and what each may hold. Two fifths
// of the heap are left for the collector to work in, the store and the coordinator.
func (r Resources) Share(s store.Store) (tasks, memory int) {
	if store.IsFolder(s) {
		return r.share(0)
	}
	return r.share(maxOpenFiles * store.WriterMemory)
}

// ShareReading is Share for tasks that write nothing to the store.
func (r Resources) ShareReading() (tasks, memory int) { return r.share(0) }

// share sets aside uploadMemory for each task.
func (r Resources) share(uploadMemory int) (tasks, memory int) {
	usable := int(r.HeapLimit() / 5 * 3)
	tasks = max(min(r.Workers, usable/(minTaskMemory+uploadMemory)), 1)
	// Below MinMemory the limit isn't kept, but tasks still spill sooner.
	return tasks, min(usable/tasks-uploadMemory, r.Memory/2, maxTaskMemory)
}
