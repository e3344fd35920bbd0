package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A saved plan is JSON Lines: the plan without its tasks, and then a line for
// each task, so that a worker holds only the tasks that it is running.

// IndexKey is where one index's share of the plan at key is saved.
func IndexKey(key string, index int) string { return fmt.Sprintf("%s-%d.jsonl", key, index) }

// Save writes the plan for RunSaved, which starts the tasks in their order.
func (p *Plan) Save(ctx context.Context, s store.Store, key string) error {
	object, err := s.Create(ctx, key)
	if err != nil {
		return err
	}
	defer object.Abandon()
	out := bufio.NewWriter(object)
	encoder := json.NewEncoder(out)
	if err := encoder.Encode(p); err != nil {
		return err
	}
	for i := range p.Tasks {
		if err := encoder.Encode(&p.Tasks[i]); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err = object.Finish()
	return err
}

// RunSaved is Run for a plan that is saved at key in a warehouse.
func RunSaved(ctx context.Context, warehouse, key string, open source.Opener, resources Resources, done func()) error {
	s, err := open(ctx, warehouse)
	if err != nil {
		return err
	}
	body, err := openPlan(ctx, s, key)
	if err != nil {
		return err
	}
	defer body.Close()
	decoder := json.NewDecoder(body)
	var plan Plan
	readErr := decoder.Decode(&plan)
	// This comes first because another version's plan may fail to decode after its version has been read.
	if plan.Version != "" && plan.Version != Version() {
		return model.Refusef("the plan is for clickmill %s, and this is %s: give the workers an image of the coordinator's version", plan.Version, Version())
	}
	if readErr != nil {
		return fmt.Errorf("reading the plan %s: %w", s.URL(key), readErr)
	}
	tasks := func(yield func(*Task) bool) {
		for {
			var task Task
			readErr = decoder.Decode(&task)
			if readErr != nil || !yield(&task) {
				return
			}
		}
	}
	if err := plan.runEach(ctx, s, open, resources, done, tasks); err != nil {
		return err
	}
	if !errors.Is(readErr, io.EOF) {
		return fmt.Errorf("reading the plan %s: %w", s.URL(key), readErr)
	}
	return nil
}

func openPlan(ctx context.Context, s store.Store, key string) (io.ReadCloser, error) {
	object, err := s.Stat(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, model.Refusef("there is no plan at %s: its run has ended, or this worker does not see the coordinator's warehouse; "+
			"a folder must be on a volume that every pod mounts at the same path", s.URL(key))
	}
	if err != nil {
		return nil, err
	}
	return s.Read(ctx, key, "", 0, object.Size)
}
