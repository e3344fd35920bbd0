package warehouse

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// requestsAtOnce is how many small requests overlap, where each would mostly wait.
const requestsAtOnce = 32

type partitionKey struct {
	table string
	day   model.Day
}

// Publish makes the pending partitions of a committed manifest match it, and
// commits that they do. Doing it again, after a crash at any point, is harmless.
func (w *Warehouse) Publish(ctx context.Context, m *Manifest) error {
	// A failure starts no more partitions, but lets those under way finish:
	// to cancel them would leave them without their rows.
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, d := range m.SortedDays() {
		for table, p := range d.Partitions {
			if p.Pending && failed.Err() == nil {
				w.touched = append(w.touched, partitionKey{table, d.Day})
				group.Go(func() error { return w.publish(ctx, PartitionPrefix(table, d.Day), p) })
			}
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil || len(w.touched) == 0 {
		return err
	}
	if err := w.Commit(ctx, m); err != nil {
		return err
	}
	for _, key := range w.touched {
		if !m.Days[key.day].Partitions[key.table].Dropped {
			w.published = append(w.published, key.day)
		}
	}
	slices.Sort(w.published)
	w.touched, w.published = nil, slices.Compact(w.published)
	return nil
}

// Published returns the days that this run has published, in order.
func (w *Warehouse) Published() []model.Day { return w.published }

// publish removes the old rows before it shows the new, so that none is ever
// there twice, and the partition has no _SUCCESS while any is missing. It removes
// nothing until it knows that every new file is there to be shown.
func (w *Warehouse) publish(ctx context.Context, prefix string, p *Partition) error {
	for _, file := range p.Files {
		err := w.store.CheckStaged(ctx, file.Staged)
		if errors.Is(err, store.ErrNotFound) {
			return w.giveUp(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	if err := w.check(ctx); err != nil {
		return err
	}
	if err := w.store.Delete(ctx, prefix+success); err != nil {
		return err
	}
	var retired []string
	for _, file := range p.Retired {
		retired = append(retired, file.Key)
	}
	if err := w.store.Delete(ctx, retired...); err != nil {
		return err
	}
	for i, file := range p.Files {
		if err := w.store.Publish(ctx, file.Staged); errors.Is(err, store.ErrNotFound) {
			p.Lost = true
		} else if err != nil {
			return err
		}
		p.Files[i].Staged = store.Staged{Key: file.Key}
	}
	if !p.Dropped && !p.Lost {
		if err := w.check(ctx); err != nil {
			return err
		}
		if err := store.Put(ctx, w.store, prefix+success, nil); err != nil {
			return err
		}
	}
	p.Pending, p.Retired = false, nil
	return nil
}

// giveUp marks a partition as lost, because one of its new files is gone. The
// old files stay, and stay retired, until the day has been computed again.
func (w *Warehouse) giveUp(ctx context.Context, p *Partition) error {
	for _, file := range p.Files {
		if err := w.store.Discard(ctx, file.Staged); err != nil {
			return err
		}
	}
	p.Pending = false
	p.Lost = true
	return nil
}

func (w *Warehouse) publishAgain(ctx context.Context, m *Manifest, partitions []partitionKey) error {
	for _, key := range partitions {
		if p := m.Day(key.day).Partitions[key.table]; p != nil {
			p.Pending = true
		}
	}
	if err := w.Commit(ctx, m); err != nil {
		return err
	}
	if err := w.Publish(ctx, m); err != nil {
		return err
	}
	return w.Sweep(ctx, m)
}
