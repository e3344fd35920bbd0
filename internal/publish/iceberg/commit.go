package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/clickmill/clickmill/internal/store"
)

// commitTries bounds the retries after a conflict. Another writer's commit is refused, so
// only an earlier run that has lost its lease can cause one, and it commits at most once.
const commitTries = 3

// update makes a table what its Definition says, and returns its newest version.
func (p *Publisher) update(ctx context.Context, t *Table) (*Table, error) {
	for try := 1; ; try++ {
		err := p.commit(ctx, t)
		if err == nil {
			err = p.writeHint(ctx, t)
		}
		if !errors.Is(err, store.ErrConflict) || try == commitTries {
			return t, err
		}
		t, err = p.load(ctx, t.Name)
		if err != nil {
			return nil, err
		}
	}
}

// commit writes the table's next version, unless nothing would change, and makes t that version.
func (p *Publisher) commit(ctx context.Context, t *Table) error {
	next, err := p.nextMetadata(ctx, t)
	if next == nil || err != nil {
		return err
	}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := p.CheckLease(ctx); err != nil {
		return err
	}
	name := versionName(t.version + 1)
	if _, err := p.Store.Swap(ctx, metadataKey(t.Name, name), data, ""); err != nil {
		return err
	}
	t.version++
	t.Metadata = next
	t.MetadataLocation = p.locationOf(metadataKey(t.Name, name))
	t.sizes[name] = int64(len(data))
	return nil
}

// nextMetadata returns the table's next version, or nil if it needs none. It writes the manifests of any new snapshot.
func (p *Publisher) nextMetadata(ctx context.Context, t *Table) (*Metadata, error) {
	definition := p.Tables[t.Name]
	now := p.Now()
	old := t.Metadata
	next := newMetadata(definition.Schema)
	if old != nil {
		next = old.clone()
		next.MetadataLog = append(next.MetadataLog, MetadataLogEntry{MetadataFile: t.MetadataLocation, TimestampMS: old.LastUpdatedMS})
		next.LastUpdatedMS = old.LastUpdatedMS + 1 // engines reject a history that goes backwards, as a clock may
	}
	next.LastUpdatedMS = max(next.LastUpdatedMS, now.UnixMilli())
	next.Location = p.locationOf(t.Name)
	hasMoved := old != nil && old.Location != next.Location
	hasNewColumns := next.setSchema(definition.Schema)

	hasNewSnapshot, err := p.addSnapshot(ctx, t, next, hasMoved || hasNewColumns)
	if err != nil {
		return nil, err
	}

	erasures := strconv.Itoa(p.Erasures)
	mustErase := old != nil && old.Properties[erasuresProperty] != erasures
	if mustErase && len(definition.Lost) > 0 {
		erasures = old.Properties[erasuresProperty] // the old rows of those partitions are still to go
	}
	snapshots := len(next.Snapshots)
	// The old snapshots of a table that has moved name files that are no longer there.
	if mustErase || hasMoved || p.KeepSnapshots == 0 {
		next.expire(time.UnixMilli(next.LastUpdatedMS))
	} else {
		next.expire(now.Add(-p.KeepSnapshots))
	}
	if !hasNewSnapshot && !mustErase && len(next.Snapshots) == snapshots {
		return nil, nil
	}
	next.deriveFromSnapshots()
	next.Properties = map[string]string{
		"comment":         "A row for each " + definition.Schema.Comment,
		warehouseProperty: p.WarehouseID,
		versionProperty:   strconv.FormatInt(t.version+1, 10),
		erasuresProperty:  erasures,
	}
	return next, nil
}

// writeHint writes the table's version to its version hint.
func (p *Publisher) writeHint(ctx context.Context, t *Table) error {
	key := metadataKey(t.Name, hintName)
	hint := strconv.FormatInt(t.version, 10)
	old, version, err := p.Store.Load(ctx, key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if string(old) == hint {
		return nil
	}
	// The lease is checked between the read and the conditional write, so a run that stalls can't set the hint back.
	if err := p.CheckLease(ctx); err != nil {
		return err
	}
	_, err = p.Store.Swap(ctx, key, []byte(hint), version)
	return err
}
