package coordinator

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

// publishers returns how the warehouse on s publishes its tables.
func (env Environment) publishers(s store.Store) warehouse.Publishers {
	return func(m *warehouse.Manifest, settings *settings.Settings, checkLease func(context.Context) error) (publish.Publisher, error) {
		if !settings.IsIceberg() && m.Iceberg.ID == "" {
			return publish.Hive{Store: s, CheckLease: checkLease}, nil
		}
		p, err := env.icebergPublisher(s, m, settings, checkLease)
		if settings.IsIceberg() {
			return p, err
		}
		return iceberg.ToHive{From: p}, err
	}
}

// icebergPublisher returns the publisher of the tables that a manifest has. Unless the settings are for Iceberg, they are all to be dropped.
func (env Environment) icebergPublisher(s store.Store, m *warehouse.Manifest, settings *settings.Settings, checkLease func(context.Context) error) (*iceberg.Publisher, error) {
	chosen, err := tables.Choose(settings.Tables)
	if err != nil {
		return nil, err
	}
	p := &iceberg.Publisher{
		Store: s, CheckLease: checkLease, Location: engineLocation(s, &m.Header),
		WarehouseID: m.Iceberg.ID, Generation: m.Generation, Tables: map[string]*iceberg.Definition{},
		KeepSnapshots: m.Iceberg.Retention(), Erasures: m.Iceberg.Erasures, Now: time.Now,
	}
	for _, t := range tables.All() {
		p.Tables[t.Name] = &iceberg.Definition{
			Schema: t.Schema, Files: map[model.Day][]publish.File{}, Lost: map[model.Day]bool{},
			Optional: len(t.OnlyFor) > 0, Dropped: !settings.IsIceberg() || !chosen.Has(t),
		}
	}
	for name, partition := range m.Partitions() {
		definition := p.Tables[name.Table]
		if definition == nil {
			continue
		}
		definition.Files[name.Day] = partition.Files
		if partition.Lost {
			definition.Lost[name.Day] = true
		}
	}
	return p, nil
}

// recordIceberg puts in the manifest what the run means for Iceberg tables.
func (a *attempt) recordIceberg() {
	m := a.manifest
	changesRedact := m.Settings != nil && !slices.Equal(m.Settings.Redact, a.Settings.Redact)
	if a.hidesMore() || changesRedact {
		m.Iceberg.ExpireOldSnapshots()
	}
	if a.Settings.IsIceberg() && m.Iceberg.ID == "" {
		m.Iceberg.ID = rand.Text()
		a.needsCommit = true
	}
	if a.KeepSnapshots != nil && *a.KeepSnapshots != m.Iceberg.Retention() {
		m.Iceberg.KeepSnapshots = a.KeepSnapshots
		a.needsCommit = true
	}
}

// cleanUpIceberg expires old snapshots and deletes their files, or after a rebuild to another format deletes the tables.
func (env Environment) cleanUpIceberg(ctx context.Context, s store.Store, w *warehouse.Warehouse, c iceberg.Catalog) error {
	header, err := w.Header()
	if err != nil || header.Iceberg.ID == "" {
		return err
	}
	m, err := w.Manifest(ctx)
	if err != nil {
		return err
	}
	p, err := env.icebergPublisher(s, m, m.Settings, w.CheckLease)
	if err != nil {
		return err
	}
	p.Catalog = c
	if err := p.Tidy(ctx); err != nil {
		return err
	}
	if m.Settings.IsIceberg() || hasIcebergFiles(m) {
		return nil
	}
	m.Iceberg.ID = ""
	return w.Commit(ctx, m)
}

// hasIcebergFiles reports whether any partition has Iceberg files. After a rebuild to another format, a damaged day still may.
func hasIcebergFiles(m *warehouse.Manifest) bool {
	for _, partition := range m.Partitions() {
		if slices.ContainsFunc(partition.Files, func(f warehouse.File) bool { return publish.IsIcebergKey(f.Key) }) {
			return true
		}
	}
	return false
}
