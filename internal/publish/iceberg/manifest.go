package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/apache/iceberg-go"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
)

// An entry is a file that a manifest has, and has not marked as deleted.
type entry struct {
	dataFile
	stored iceberg.ManifestEntry
}

// readAvro decodes a manifest or a manifest list. If it is missing or can't be decoded, the error is a model.Damage.
func readAvro[T any](ctx context.Context, s store.Store, key string, decode func(*bytes.Reader) ([]T, error)) ([]T, error) {
	data, _, err := s.Load(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, model.Damaged(s.URL(key), store.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	records, err := decode(bytes.NewReader(data))
	if err != nil {
		return nil, model.Damaged(s.URL(key), err)
	}
	return records, nil
}

func (p *Publisher) readManifestList(ctx context.Context, t *Table, s Snapshot) (map[month]iceberg.ManifestFile, error) {
	key := metadataKey(t.Name, path.Base(s.ManifestList))
	manifests, err := readAvro(ctx, p.Store, key, func(data *bytes.Reader) ([]iceberg.ManifestFile, error) {
		return iceberg.ReadManifestList(data)
	})
	if err != nil {
		return nil, err
	}
	byMonth := map[month]iceberg.ManifestFile{}
	for _, manifest := range manifests {
		_, m, _ := describeManifest(manifest.FilePath())
		byMonth[m] = manifest
	}
	return byMonth, nil
}

func (p *Publisher) readManifest(ctx context.Context, t *Table, manifest iceberg.ManifestFile) ([]entry, error) {
	key := metadataKey(t.Name, path.Base(manifest.FilePath()))
	return readAvro(ctx, p.Store, key, func(data *bytes.Reader) ([]entry, error) {
		const discardDeleted = true
		stored, err := iceberg.ReadManifest(manifest, data, discardDeleted)
		if err != nil {
			return nil, err
		}
		entries := make([]entry, len(stored))
		for i := range entries {
			e, file := &entries[i], stored[i].DataFile()
			e.stored = stored[i]
			e.Key = t.keyOf(file.FilePath())
			e.Rows = file.Count()
			e.Bytes = file.FileSizeBytes()
			if datestr, isPartitioned := file.Partition()[partitionFieldID].(string); isPartitioned {
				if err := e.day.UnmarshalText([]byte(datestr)); err != nil {
					return nil, err
				}
			}
		}
		return entries, nil
	})
}

// writeManifest writes a month's manifest, which has the given files in place of the old entries.
func (w *snapshotWriter) writeManifest(ctx context.Context, m month, old []entry, files []dataFile) (iceberg.ManifestFile, error) {
	entries, err := w.entriesOf(ctx, old, files)
	if err != nil {
		return nil, err
	}
	s := w.snapshot
	name := fmt.Sprintf("m-%d-%d-%s-%s.avro", s.SequenceNumber, s.SnapshotID, m, digestOf(files))
	location := w.locationOf(metadataKey(w.table.Name, name))
	var data bytes.Buffer
	manifest, err := iceberg.WriteManifest(location, &data, formatVersion, w.next.PartitionSpecs[0], w.next.CurrentSchema(), s.SnapshotID, entries)
	if err != nil {
		return nil, err
	}
	_, err = w.put(ctx, name, data.Bytes())
	return manifest, err
}

// entriesOf returns an entry for each file that is added, stays or is deleted.
func (w *snapshotWriter) entriesOf(ctx context.Context, old []entry, files []dataFile) ([]iceberg.ManifestEntry, error) {
	toAdd := map[string]dataFile{}
	for _, file := range files {
		toAdd[file.Key] = file
	}
	var entries []iceberg.ManifestEntry
	for _, e := range old {
		status, snapshotID, description := iceberg.EntryStatusEXISTING, e.stored.SnapshotID(), e.stored.DataFile()
		if _, stays := toAdd[e.Key]; !stays {
			// A deleted file is named without its bounds, which may be the id of someone who is being erased.
			bare, err := w.describe(e.dataFile, nil)
			if err != nil {
				return nil, err
			}
			status, snapshotID, description = iceberg.EntryStatusDELETED, w.snapshot.SnapshotID, bare
		}
		entries = append(entries, iceberg.NewManifestEntry(status, &snapshotID, new(e.stored.SequenceNum()), e.stored.FileSequenceNum(), description))
		delete(toAdd, e.Key)
	}

	var added []*entry
	for _, file := range files {
		if _, isNew := toAdd[file.Key]; isNew {
			added = append(added, &entry{dataFile: file})
		}
	}
	if err := forEach(ctx, filesAtOnce, added, w.fillAdded); err != nil {
		return nil, err
	}
	for _, e := range added {
		entries = append(entries, e.stored)
	}
	return entries, nil
}

// fillAdded makes the stored entry of a new file, with the statistics from its footer.
func (w *snapshotWriter) fillAdded(ctx context.Context, e *entry) error {
	statistics, err := w.readStatistics(ctx, e.dataFile)
	if err != nil {
		return err
	}
	description, err := w.describe(e.dataFile, statistics)
	e.stored = iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &w.snapshot.SnapshotID, nil, nil, description)
	return err
}

// describe returns what a manifest says of a file.
func (w *snapshotWriter) describe(file dataFile, statistics *table.FileStatistics) (iceberg.DataFile, error) {
	spec := w.next.PartitionSpecs[0]
	partition := map[int]any{}
	if !spec.IsUnpartitioned() {
		partition[partitionFieldID] = file.day.String()
	}
	builder, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, w.locationOf(file.Key), iceberg.ParquetFile, partition, nil, nil, file.Rows, file.Bytes)
	if err != nil {
		return nil, err
	}
	if statistics != nil {
		setStatistics(builder, statistics, file.Rows)
	}
	return builder.Build(), nil
}
