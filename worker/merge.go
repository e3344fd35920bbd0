package worker

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A MergeTask merges the sightings of a range of buckets, and fills the tables that are made from them.
type MergeTask struct {
	Tables []string `json:"tables"`
	Shard           // whose Own are segments of sightings
	// Fragmented are the tables of which the shard has too few rows for a file of their own.
	Fragmented []string      `json:"fragmented,omitempty"`
	Period     tables.Period `json:"period"`
	// Checkpoints are the last days of the checkpoints to write. Each of their segments has that as its Day.
	Checkpoints []model.Day `json:"checkpoints,omitempty"`
	Forget      bool        `json:"forget,omitempty"` // see sightings.Merger
}

func (a *attempt) merge(task *MergeTask) error {
	scanMemory := a.memory / 2
	job := fillJob{
		day:        publish.NoDay,
		tables:     tables.Named(task.Tables...),
		fragmented: tables.Named(task.Fragmented...),
		memory:     a.memory - scanMemory,
	}
	return a.fill(job, func(ctx context.Context, out *filling) error {
		sink := tables.NewHistorySink(job.tables, task.Period, out)
		merger := &sightings.Merger{Pruned: task.Period.Pruned, Forget: task.Forget, Visit: sink.Add}
		for _, through := range task.Checkpoints {
			write := func(s *sightings.Sighting) { out.sightings.add(through, s) }
			merger.Checkpoints = append(merger.Checkpoints, sightings.Checkpoint{Through: through, Write: write})
		}
		if err := task.mergeSightings(ctx, a.store, scanMemory, merger); err != nil {
			return err
		}
		sink.Close()
		return nil
	})
}

// ScanFirstDays calls visit with the first day of each visitor in a shard of sightings, in no order.
func ScanFirstDays(ctx context.Context, warehouse store.Store, shard Shard, memory int, visit func(uid []byte, first model.Day)) error {
	return shard.mergeSightings(ctx, warehouse, memory, &sightings.Merger{Visit: func(h *sightings.History) {
		if h.Kind == sightings.User && h.Rank != sightings.Forgotten {
			visit(h.Key, h.First)
		}
	}})
}

func (s *Shard) mergeSightings(ctx context.Context, warehouse store.Store, memory int, merger *sightings.Merger) error {
	var entry segment.Entry
	var sighting sightings.Sighting
	scan := sortedScan{Shard: s, store: warehouse, memory: memory, add: (*segment.Entry).AddTo}
	scan.visit = func(sorted []byte) {
		entry.SetSorted(sorted)
		sighting.Key = entry.Key
		sighting.Kind = sightings.Kind(entry.Subkey[0])
		sighting.First = model.Day(entry.Time / nanosForDay)
		sighting.Rank = sightings.Rank(entry.Position)
		sighting.SetBody(entry.Body)
		merger.Add(&sighting)
	}
	scan.endBatch = func() error {
		merger.Flush()
		return nil
	}
	return scan.run(ctx)
}

// nanosForDay stores a day in an entry's Time as so many seconds, which is what a segment stores most compactly.
const nanosForDay = 1_000_000_000

// A sightingWriter stores sightings as entries, which sort in the order that a sightings.Merger needs.
type sightingWriter struct {
	segments *segment.Writer
	entry    segment.Entry
}

func (a *attempt) newSightingWriter(memory int) *sightingWriter {
	return &sightingWriter{segments: segment.NewWriter(a.ctx, a.store, memory, a.Keys().Sightings)}
}

func (w *sightingWriter) add(day model.Day, s *sightings.Sighting) {
	e := &w.entry
	e.ChunkID = notFromChunk
	e.Key = s.Key
	e.Subkey = append(e.Subkey[:0], byte(s.Kind))
	e.Time = int64(s.First) * nanosForDay
	e.Position = int64(s.Rank)
	e.Body = s.AppendBody(e.Body[:0])
	w.segments.Add(day, segment.Bucket(s.Key), e)
}
