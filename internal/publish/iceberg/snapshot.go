package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// A dataFile is a file that the table should have.
type dataFile struct {
	publish.File
	day model.Day
}

// A snapshotWriter writes the manifests of a table's next snapshot.
type snapshotWriter struct {
	*Publisher
	table    *Table
	next     *Metadata
	snapshot Snapshot
}

// addSnapshot adds a snapshot with the files of the table's Definition to next, if they
// differ from the current ones or always is set. It reports whether it has added one.
func (p *Publisher) addSnapshot(ctx context.Context, t *Table, next *Metadata, always bool) (bool, error) {
	var current map[month]iceberg.ManifestFile
	if t.Metadata != nil {
		var err error
		current, err = p.readManifestList(ctx, t, t.Metadata.CurrentSnapshot())
		if err != nil && !model.IsDamage(err) {
			return false, err
		}
	}
	w := &snapshotWriter{Publisher: p, table: t, next: next, snapshot: Snapshot{
		SnapshotID:     1 + rand.Int64N(math.MaxInt64),
		SequenceNumber: t.version + 1,
		TimestampMS:    next.LastUpdatedMS,
		SchemaID:       next.CurrentSchemaID,
	}}
	wanted := p.Tables[t.Name].filesByMonth()
	months := slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(current))
	slices.Sort(months)
	months = slices.Compact(months)

	manifests := make([]iceberg.ManifestFile, len(months))
	for i, m := range months {
		var err error
		manifests[i], err = w.manifestOf(ctx, m, current[m], wanted[m])
		if err != nil {
			return false, err
		}
	}
	manifests = slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool { return m == nil })
	isUnchanged := current != nil && len(manifests) == len(current) && !slices.ContainsFunc(manifests, w.added)
	if isUnchanged && !always {
		return false, nil
	}
	return true, w.finish(ctx, manifests)
}

// filesByMonth leaves out the lost partitions.
func (d *Definition) filesByMonth() map[month][]dataFile {
	byMonth := map[month][]dataFile{}
	for _, day := range slices.Sorted(maps.Keys(d.Files)) {
		for _, file := range d.Files[day] {
			if !d.Lost[day] && publish.IsIcebergKey(file.Key) {
				byMonth[monthOf(day)] = append(byMonth[monthOf(day)], dataFile{File: file, day: day})
			}
		}
	}
	return byMonth
}

// digestOf is the same for the same files, in any order.
func digestOf(files []dataFile) string {
	var sum uint64
	for _, file := range files {
		sum += xxh3.HashString(file.Key)
	}
	return fmt.Sprintf("%016x", sum)
}

// manifestOf returns a month's manifest in the new snapshot: old if that will do, a new one, or nil if it needs none.
func (w *snapshotWriter) manifestOf(ctx context.Context, m month, old iceberg.ManifestFile, files []dataFile) (iceberg.ManifestFile, error) {
	if w.canReuse(old, files) {
		return old, nil
	}
	var oldEntries []entry
	if old != nil {
		var err error
		oldEntries, err = w.readManifest(ctx, w.table, old)
		if err != nil && !model.IsDamage(err) {
			return nil, err
		}
	}
	for _, e := range oldEntries {
		if w.Tables[w.table.Name].Lost[e.day] {
			files = append(files, e.dataFile)
		}
	}
	if w.canReuse(old, files) {
		return old, nil
	}
	if w.table.Metadata != nil && w.table.Metadata.Location != w.next.Location {
		oldEntries = nil // they name the files by their old location
	}
	if len(files)+len(oldEntries) == 0 {
		return nil, nil
	}
	return w.writeManifest(ctx, m, oldEntries, files)
}

// canReuse reports whether a manifest of the current snapshot is whole, in its place, and has just these files.
func (w *snapshotWriter) canReuse(old iceberg.ManifestFile, files []dataFile) bool {
	if old == nil {
		return false
	}
	_, _, digest := describeManifest(old.FilePath())
	isWhole := w.table.sizes[path.Base(old.FilePath())] == old.Length()
	return isWhole && w.table.Metadata.Location == w.next.Location && digest == digestOf(files)
}

// added reports whether a manifest is new in this snapshot.
func (w *snapshotWriter) added(m iceberg.ManifestFile) bool {
	return m.SnapshotID() == w.snapshot.SnapshotID
}

// finish writes the manifest list, and adds the snapshot to the metadata.
func (w *snapshotWriter) finish(ctx context.Context, manifests []iceberg.ManifestFile) error {
	// A manifest with no files left only records what its own snapshot deleted.
	manifests = slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool {
		return !w.added(m) && m.AddedDataFiles()+m.ExistingDataFiles() == 0
	})
	s := &w.snapshot
	if len(w.next.Snapshots) > 0 {
		s.ParentSnapshotID = new(w.next.CurrentSnapshot().SnapshotID)
	}
	var list bytes.Buffer
	err := iceberg.WriteManifestList(formatVersion, &list, s.SnapshotID, s.ParentSnapshotID, &s.SequenceNumber, 0, manifests)
	if err != nil {
		return err
	}
	s.ManifestList, err = w.put(ctx, fmt.Sprintf("snap-%d-%d.avro", s.SequenceNumber, s.SnapshotID), list.Bytes())
	if err != nil {
		return err
	}
	s.Summary = w.summarize(manifests)
	w.next.Snapshots = append(w.next.Snapshots, *s)
	return nil
}

// put writes a file to the table's metadata folder, and returns its location.
func (w *snapshotWriter) put(ctx context.Context, name string, data []byte) (string, error) {
	key := metadataKey(w.table.Name, name)
	w.table.sizes[name] = int64(len(data))
	return w.locationOf(key), store.Put(ctx, w.Store, key, data)
}

// summarize returns the snapshot's summary. Engines answer count(*) from it, and plan joins by it.
func (w *snapshotWriter) summarize(manifests []iceberg.ManifestFile) map[string]string {
	counts := map[string]int64{
		generationProperty: w.Generation, "total-records": 0, "total-data-files": 0,
		"total-delete-files": 0, "total-position-deletes": 0, "total-equality-deletes": 0,
	}
	for _, m := range manifests {
		counts["total-records"] += m.AddedRows() + m.ExistingRows()
		counts["total-data-files"] += int64(m.AddedDataFiles() + m.ExistingDataFiles())
		if w.added(m) {
			counts["added-records"] += m.AddedRows()
			counts["added-data-files"] += int64(m.AddedDataFiles())
			counts["deleted-records"] += m.DeletedRows()
			counts["deleted-data-files"] += int64(m.DeletedDataFiles())
		}
	}
	summary := map[string]string{}
	for name, count := range counts {
		summary[name] = strconv.FormatInt(count, 10)
	}
	switch {
	case counts["deleted-data-files"] == 0:
		summary["operation"] = "append"
	case counts["added-data-files"] == 0:
		summary["operation"] = "delete"
	default:
		summary["operation"] = "overwrite"
	}
	return summary
}
