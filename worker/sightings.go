package worker

import (
	"context"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/shuffle/segment"
)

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
	e.Time = timeOfDay(s.First)
	e.Position = int64(s.Rank)
	e.Body = s.AppendBody(e.Body[:0])
	w.segments.Add(day, segment.Bucket(s.Key), e)
}

// timeOfDay returns the Time of an entry that stands for a day. It is that many
// seconds, because a segment stores small differences of seconds most compactly.
func timeOfDay(day model.Day) int64 { return int64(day) * 1e9 }

func dayOfTime(nanos int64) model.Day { return model.Day(nanos / 1e9) }

func (s *Shard) mergeSightings(ctx context.Context, warehouse store.Store, memory int, merger *sightings.Merger) error {
	var entry segment.Entry
	var sighting sightings.Sighting
	scan := sortedScan{Shard: s, store: warehouse, memory: memory, add: (*segment.Entry).AddTo}
	scan.visit = func(sorted []byte) {
		entry.SetSorted(sorted)
		sighting.Key = entry.Key
		sighting.Kind = sightings.Kind(entry.Subkey[0])
		sighting.First = dayOfTime(entry.Time)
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

// scanFirstDays calls visit with the first day of each visitor in a shard of sightings, in no order.
func scanFirstDays(ctx context.Context, warehouse store.Store, shard Shard, memory int, visit func(uid []byte, first model.Day)) error {
	return shard.mergeSightings(ctx, warehouse, memory, &sightings.Merger{Visit: func(h *sightings.History) {
		if h.Kind == sightings.User && h.Rank != sightings.Pruned {
			visit(h.Key, h.First)
		}
	}})
}

// rewriteSightings writes the sightings of a day to new segments, as edit leaves them.
func (a *attempt) rewriteSightings(inputs []segment.Input, day model.Day, edit func(*segment.Entry) (keep bool)) error {
	writer := segment.NewWriter(a.ctx, a.store, a.memory/4*3, a.Keys().Sightings)
	err := segment.NewReader(a.store, a.memory/4).Scan(a.ctx, inputs, segment.Everything, func(e *segment.Entry) {
		if edit(e) {
			writer.Add(day, segment.Bucket(e.Key), e)
		}
	})
	if err != nil {
		return err
	}
	a.result.Sightings, err = writer.Close()
	return err
}
