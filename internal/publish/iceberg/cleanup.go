package iceberg

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// A table's history is a straight line, and a file that has left it never comes back. So a file
// that is older than the oldest snapshot, and not part of it, is unused for good. Even a run
// that has lost its lease may delete it.

// deleteUnused deletes the files of expired snapshots and of commits that failed. Data files go
// first: if it is cut short, the next run finds the old manifests and lists, and finishes the job.
func (p *Publisher) deleteUnused(ctx context.Context, t *Table) error {
	roots := slices.Concat(t.unusedManifestLists(), t.unusedVersions())
	oldest := t.Metadata.Snapshots[0]
	// A first snapshot may have replaced lost metadata, whose data files no manifest names any more.
	isFirst := oldest.ParentSnapshotID == nil && len(t.Metadata.Snapshots) == 1
	if len(roots) == 0 && !isFirst {
		return nil
	}
	inOldest, err := p.readManifestList(ctx, t, oldest)
	if err != nil {
		return unlessDamage(err)
	}
	manifests := t.unusedManifests(inOldest)
	months := map[month]bool{}
	for _, key := range manifests {
		_, m, _ := describeManifest(key)
		months[m] = true
	}
	// An erasure leaves one snapshot, and must not miss a file that no manifest ever named.
	if len(t.Metadata.Snapshots) == 1 {
		months = map[month]bool{wholeTable: true}
	}
	for m := range months {
		if err := p.deleteUnusedData(ctx, t, m, inOldest); err != nil {
			return unlessDamage(err)
		}
	}
	if err := p.Store.Delete(ctx, manifests...); err != nil {
		return err
	}
	return p.Store.Delete(ctx, roots...)
}

// unlessDamage drops the error for a damaged snapshot. The files then stay until that snapshot has expired too.
func unlessDamage(err error) error {
	if model.IsDamage(err) {
		return nil
	}
	return err
}

// keysWhere returns the keys of the files in the table's metadata folder whose names pass a test.
func (t *Table) keysWhere(test func(name string) bool) (keys []string) {
	for _, name := range slices.Sorted(maps.Keys(t.sizes)) {
		if test(name) {
			keys = append(keys, metadataKey(t.Name, name))
		}
	}
	return keys
}

func (t *Table) unusedVersions() []string {
	firstKept := t.version - int64(len(t.Metadata.MetadataLog))
	return t.keysWhere(func(name string) bool {
		version := numberIn(metadataName, name)
		return version > 0 && version < firstKept
	})
}

// unusedManifestLists returns those of no snapshot, but not those of later versions, which a newer run may be about to commit.
func (t *Table) unusedManifestLists() []string {
	used := map[string]bool{}
	for _, s := range t.Metadata.Snapshots {
		used[path.Base(s.ManifestList)] = true
	}
	return t.keysWhere(func(name string) bool {
		version := numberIn(manifestListName, name)
		return version > 0 && version <= t.version && !used[name]
	})
}

// unusedManifests returns those that the oldest snapshot doesn't have, and that no later one has added.
func (t *Table) unusedManifests(inOldest map[month]iceberg.ManifestFile) []string {
	isLater := map[string]bool{}
	for _, s := range t.Metadata.Snapshots[1:] {
		isLater[strconv.FormatInt(s.SnapshotID, 10)] = true
	}
	return t.keysWhere(func(name string) bool {
		version := numberIn(manifestName, name)
		snapshotID, m, _ := describeManifest(name)
		isInOldest := inOldest[m] != nil && path.Base(inOldest[m].FilePath()) == name
		return version > 0 && version <= t.version && !isInOldest && !isLater[snapshotID]
	})
}

// deleteUnusedData deletes the files of a month, or of the whole table, that were written before the oldest snapshot and are not in it.
func (p *Publisher) deleteUnusedData(ctx context.Context, t *Table, m month, inOldest map[month]iceberg.ManifestFile) error {
	used := map[string]bool{}
	for manifestMonth, manifest := range inOldest {
		if m != wholeTable && m != manifestMonth {
			continue
		}
		entries, err := p.readManifest(ctx, t, manifest)
		if err != nil {
			return err
		}
		for _, e := range entries {
			used[e.Key] = true
		}
	}
	generation, _ := strconv.ParseInt(t.Metadata.Snapshots[0].Summary[generationProperty], 10, 64) // with none, nothing is deleted
	return p.deleteData(ctx, m.dataPrefix(t.Name), generation, used)
}

// deleteData deletes the data files under a prefix that were written before a generation, apart from those to keep.
func (p *Publisher) deleteData(ctx context.Context, prefix string, generation int64, keep map[string]bool) error {
	var keys []string
	err := p.Store.List(ctx, prefix, func(o store.Object) error {
		written := numberIn(dataFileName, path.Base(o.Key))
		if written >= 0 && written < generation && !keep[o.Key] {
			keys = append(keys, o.Key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.Store.Delete(ctx, keys...)
}

// drop deletes a table with all its snapshots. Its newest version goes last, since that shows the rest to be ours.
func (p *Publisher) drop(ctx context.Context, t *Table) error {
	hasFiles := len(t.sizes) > 0 || len(p.Tables[t.Name].Files) > 0
	if !hasFiles {
		return nil
	}
	if p.Catalog != nil && t.Metadata != nil {
		if err := p.Catalog.Drop(ctx, t); err != nil {
			return err
		}
	}
	if err := p.CheckLease(ctx); err != nil {
		return err
	}
	newest := versionName(t.version)
	others := t.keysWhere(func(name string) bool {
		isOurs := name == hintName || metadataName.MatchString(name) || manifestListName.MatchString(name) || manifestName.MatchString(name)
		return isOurs && name != newest
	})
	if err := p.Store.Delete(ctx, others...); err != nil {
		return err
	}
	// A damaged day keeps the files that it was last published with.
	keep := map[string]bool{}
	for _, files := range p.Tables[t.Name].Files {
		for _, file := range files {
			keep[file.Key] = true
		}
	}
	if err := p.deleteData(ctx, publish.IcebergDataPrefix(t.Name), p.Generation, keep); err != nil {
		return err
	}
	return p.Store.Delete(ctx, metadataKey(t.Name, newest))
}
