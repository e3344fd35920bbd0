// Package local is the executor that runs tasks in this process.
package local

import (
	"context"
	"sync"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

// An Executor runs each task in a goroutine.
type Executor struct {
	Open      source.Opener
	Resources worker.Resources
	Warehouse store.Store // a task needs more memory for S3 than for a folder
}

// Slots implements coordinator.Executor.
func (e Executor) Slots() int {
	slots, _ := e.Resources.Share(e.Warehouse)
	return slots
}

// Execute implements coordinator.Executor.
func (e Executor) Execute(ctx context.Context, plan *worker.Plan, progress func(tasksDone int)) error {
	var mu sync.Mutex
	done := 0
	return worker.Run(ctx, plan, e.Open, e.Resources, func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		progress(done)
	})
}
