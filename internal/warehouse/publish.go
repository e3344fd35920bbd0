package warehouse

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
)

// publishPending publishes the pending partitions of a committed manifest, and
// then saves that they are published. Doing it again after a crash is harmless.
func (w *Warehouse) publishPending(ctx context.Context, m *Manifest) error {
	var changes []publish.Change
	for name, p := range m.Partitions() {
		if p.Pending {
			changes = append(changes, publish.Change{Partition: name, Files: p.Files, Retired: p.retiredKeys(), Drop: p.Dropped})
			w.unconfirmed = append(w.unconfirmed, name)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	publisher, err := w.publishers(m, m.Settings, w.lease.check)
	if err != nil {
		return err
	}
	lost, err := publisher.Publish(ctx, changes)
	if err != nil {
		return err
	}
	for _, name := range lost {
		m.Partition(name).Lost = true
	}
	for _, change := range changes {
		p := m.Partition(change.Partition)
		p.endPublishing()
		if !p.Dropped && change.Day != publish.NoDay {
			w.publishedDays = append(w.publishedDays, change.Day)
		}
	}
	if err := w.save(ctx, m); err != nil {
		return err
	}
	w.unconfirmed = nil
	return nil
}

// endPublishing forgets what only the publishing needed.
func (p *Partition) endPublishing() {
	p.Pending = false
	for i, file := range p.Files {
		p.Files[i].Staged = store.Staged{Key: file.Key}
	}
	if !p.Lost { // a lost partition keeps its old files until it has been computed again
		p.Retired = nil
	}
}

// Published returns the days that this run has published, in order.
func (w *Warehouse) Published() []model.Day {
	return slices.Compact(slices.Sorted(slices.Values(w.publishedDays)))
}

// CheckForeign refuses to publish the given days of each table beside another tool's files. The settings are the run's.
func (w *Warehouse) CheckForeign(ctx context.Context, m *Manifest, s *settings.Settings, daysByTable map[string][]model.Day) error {
	var names []publish.Partition
	for table, days := range daysByTable {
		for _, day := range days {
			names = append(names, publish.Partition{Table: table, Day: day})
		}
	}
	publisher, err := w.publishers(m, s, w.lease.check)
	if err != nil {
		return err
	}
	present, err := publisher.Claim(ctx, names)
	if err != nil {
		return err
	}
	foreign := m.foreignFiles(present)
	if len(foreign) == 0 {
		return nil
	}
	return model.Refusef("%s is not clickmill's (%d such files in the partitions to publish), and would mix with its rows: "+
		"move it away, or choose another --output", w.store.URL(foreign[0]), len(foreign))
}

// foreignFiles returns, in order, those of the keys that the manifest doesn't name.
func (m *Manifest) foreignFiles(keys []string) []string {
	ours := m.tableKeys()
	foreign := slices.DeleteFunc(keys, func(key string) bool { return ours[key] })
	slices.Sort(foreign)
	return foreign
}
