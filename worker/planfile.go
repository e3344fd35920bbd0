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
// each, so that a worker holds only those that it is running.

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
	err = encoder.Encode(p)
	for i := 0; i < len(p.Tasks) && err == nil; i++ {
		err = encoder.Encode(&p.Tasks[i])
	}
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		_, err = object.Finish()
	}
	return err
}

// RunSaved is Run for a plan that is saved at key in a warehouse.
func RunSaved(ctx context.Context, warehouse, key string, open source.Opener, resources Resources, done func()) error {
	s, err := open(ctx, warehouse)
	if err != nil {
		return err
	}
	object, err := s.Stat(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return model.Refusef("there is no plan at %s: its run has ended, or this worker does not see the coordinator's warehouse; "+
			"a folder must be on a volume that every pod mounts at the same path", s.URL(key))
	} else if err != nil {
		return err
	}
	body, err := s.Read(ctx, key, "", 0, object.Size)
	if err != nil {
		return err
	}
	defer body.Close()
	decoder := json.NewDecoder(body)
	var plan Plan
	// Another version's plan may not fit this one's types, and yet has its version read.
	if err := decoder.Decode(&plan); plan.Version != "" && plan.Version != Version() {
		return model.Refusef("the plan is for clickmill %s, and this is %s: give the workers an image of the coordinator's version", plan.Version, Version())
	} else if err != nil {
		return fmt.Errorf("reading the plan %s: %w", s.URL(key), err)
	}
	var unread error
	err = plan.runEach(ctx, s, open, resources, done, func(yield func(*Task) bool) {
		for unread == nil {
			var task Task
			if unread = decoder.Decode(&task); unread == nil && !yield(&task) {
				return
			}
		}
	})
	if err == nil && !errors.Is(unread, io.EOF) {
		return fmt.Errorf("reading the plan %s: %w", s.URL(key), unread)
	}
	return err
}
