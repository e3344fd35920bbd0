package worker

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A MergeTask merges the sightings of a range of buckets, and fills the tables that are made from them.
type MergeTask struct {
	Tables []string `json:"tables"`
	// The task has the buckets [First, End).
	First int `json:"first"`
	End   int `json:"end"`
	// InputsKey names a JSON list of the segments of sightings. It is long, and the same for every task.
	InputsKey string `json:"inputs"`
	// Fragmented are the tables of which the shard has too few rows for a file of their own.
	Fragmented []string      `json:"fragmented,omitempty"`
	Period     tables.Period `json:"period"`
	// Checkpoints are the last days of the checkpoints to write. Each of their segments has that as its Day.
	Checkpoints []model.Day `json:"checkpoints,omitempty"`
	DropPruned  bool        `json:"drop_pruned,omitempty"` // see sightings.Merger
}

func (a *attempt) merge(task *MergeTask) error {
	shard, err := a.loadMergeShard(task)
	if err != nil {
		return err
	}
	scanMemory := a.memory / 2
	job := fillJob{
		day:        publish.NoDay,
		tables:     tables.Named(task.Tables...),
		fragmented: tables.Named(task.Fragmented...),
		memory:     a.memory - scanMemory,
	}
	return a.fill(job, func(ctx context.Context, out *filling) error {
		sink := tables.NewHistorySink(job.tables, task.Period, out)
		merger := &sightings.Merger{Pruned: task.Period.Pruned, DropPruned: task.DropPruned, Visit: sink.Add}
		for _, through := range task.Checkpoints {
			write := func(s *sightings.Sighting) { out.sightings.add(through, s) }
			merger.Checkpoints = append(merger.Checkpoints, sightings.Checkpoint{Through: through, Write: write})
		}
		if err := shard.mergeSightings(ctx, a.store, scanMemory, merger); err != nil {
			return err
		}
		sink.Close()
		return nil
	})
}

func (a *attempt) loadMergeShard(task *MergeTask) (*Shard, error) {
	list, _, err := a.store.Load(a.ctx, task.InputsKey)
	if err != nil {
		return nil, err
	}
	var inputs []segment.Input
	if err := json.Unmarshal(list, &inputs); err != nil {
		return nil, model.Refusef("%s is damaged (%w): run again, which writes it again", a.store.URL(task.InputsKey), err)
	}
	// Each task starts at another input. Otherwise all would read one day's prefix on S3 at the same time.
	start := len(inputs) * task.First / segment.Buckets
	return &Shard{First: task.First, End: task.End, Own: slices.Concat(inputs[start:], inputs[:start])}, nil
}
