package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// Prune deletes the partitions before a day, and the lines that later days can't depend on.
// It returns the days whose partitions it deleted.
func Prune(ctx context.Context, env Environment, location string, before model.Day, lock warehouse.LockOptions) (days []model.Day, err error) {
	s, err := env.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	if err := mustExist(ctx, s); err != nil {
		return nil, err
	}
	lock.Log = env.Log
	err = warehouse.Hold(ctx, s, lock, func(ctx context.Context, w *warehouse.Warehouse, m *warehouse.Manifest) error {
		m.Pruned = max(m.Pruned, before)
		for _, d := range m.SortedDays() {
			for table := range d.Partitions {
				if d.Day < m.Pruned && d.Drop(table) {
					days = append(days, d.Day)
				}
			}
			if d.Day < m.Horizon() {
				d.Spills = nil
			}
		}
		for _, s := range m.Sources {
			expire(s, m.Horizon())
		}
		if err := w.Commit(ctx, m); err != nil {
			return err
		}
		if err := w.Publish(ctx, m); err != nil {
			return err
		}
		return w.Sweep(ctx, m)
	})
	return slices.Compact(days), err
}

// expire forgets a source's lines before the horizon. Its digests stay, so that it isn't read again.
func expire(s *source.Source, horizon model.Day) {
	left := false
	for i := range s.Pieces {
		piece := &s.Pieces[i]
		if len(piece.Spans) > 0 && piece.Spans[0].Day < horizon {
			piece.Spans = slices.DeleteFunc(slices.Clone(piece.Spans), func(span source.Span) bool { return span.Day < horizon })
		}
		if left = left || len(piece.Spans) > 0; len(piece.Spans) == 0 && piece.Parsed > 0 {
			piece.Rejects = ""
		}
	}
	if !left && s.First != nil {
		s.Live, s.First = false, nil
	}
}
