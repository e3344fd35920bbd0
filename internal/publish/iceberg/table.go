package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// A Table is the newest version of an Iceberg table.
type Table struct {
	Name             string
	MetadataLocation string
	// Metadata is nil if there is no table yet, or if its newest version is damaged.
	Metadata *Metadata

	version int64            // 0 if there is none
	sizes   map[string]int64 // of the files in its metadata folder, by name
}

// Wrote reports whether a location is that of a metadata file of clickmill's, in this table.
func (t *Table) Wrote(metadataLocation string) bool {
	folder, name := path.Split(metadataLocation)
	ourFolder, _ := path.Split(t.MetadataLocation)
	version := numberIn(metadataName, name)
	return folder == ourFolder && version > 0 && version <= t.version
}

// errNotOurs is the cause of refusing a table that this warehouse did not create.
var errNotOurs = errors.New("is an Iceberg table that this warehouse did not create")

// load finds a table's newest version. It goes by a listing, because the hint
// may be behind. It refuses a table that another writer has created or changed.
func (p *Publisher) load(ctx context.Context, name string) (*Table, error) {
	t := &Table{Name: name, sizes: map[string]int64{}}
	prefix := publish.IcebergMetadataPrefix(name)
	err := p.Store.List(ctx, prefix, func(o store.Object) error {
		file := strings.TrimPrefix(o.Key, prefix)
		t.sizes[file] = o.Size
		t.version = max(t.version, numberIn(metadataName, file))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if t.version > 0 {
		if err := p.loadNewest(ctx, t); err != nil {
			return nil, err
		}
	}
	return t, p.checkOtherCatalogs(ctx, t)
}

// A metadataHead is the part of a metadata file that says who wrote it. Any writer's file has this form.
type metadataHead struct {
	Properties map[string]string `json:"properties"`
	Snapshots  []Snapshot        `json:"snapshots"`
}

func (p *Publisher) loadNewest(ctx context.Context, t *Table) error {
	key := metadataKey(t.Name, versionName(t.version))
	data, _, err := p.Store.Load(ctx, key)
	if err != nil {
		return err
	}
	var head metadataHead
	isDamaged := json.Unmarshal(data, &head) != nil
	switch {
	case isDamaged && p.WarehouseID != "":
		return nil
	case p.WarehouseID == "" || head.Properties[warehouseProperty] != p.WarehouseID:
		return p.notOurs(t)
	case head.Properties[versionProperty] != strconv.FormatInt(t.version, 10):
		return p.otherWriter(key)
	}
	var m Metadata
	if json.Unmarshal(data, &m) == nil && m.isWellFormed() {
		t.Metadata = &m
		t.MetadataLocation = m.Location + "/metadata/" + versionName(t.version)
	}
	return nil
}

// checkOtherCatalogs looks at the metadata files that engines have written through a catalog of their
// own. If one has a snapshot that is not ours, it rests on files that we would go on to delete.
func (p *Publisher) checkOtherCatalogs(ctx context.Context, t *Table) error {
	for name := range t.sizes {
		if !strings.HasSuffix(name, ".metadata.json") || metadataName.MatchString(name) || strings.HasPrefix(name, ".") {
			continue
		}
		if t.version == 0 {
			return p.notOurs(t)
		}
		if p.Catalog != nil {
			return nil // it says which of them count, and may write one for each of our commits
		}
		key := metadataKey(t.Name, name)
		data, _, err := p.Store.Load(ctx, key)
		if err != nil {
			return err
		}
		var head metadataHead
		if json.Unmarshal(data, &head) != nil { // engines can compress it, which we never ask for
			return p.otherWriter(key)
		}
		for _, s := range head.Snapshots {
			if !s.IsOurs() {
				return p.otherWriter(key)
			}
		}
	}
	return nil
}

func (p *Publisher) notOurs(t *Table) error {
	return model.Refusef("%s %w: move it away, or choose another --output", p.Store.URL(t.Name), errNotOurs)
}

func (p *Publisher) otherWriter(key string) error {
	return model.Refusef("%s is another writer's commit, which clickmill won't discard: "+
		"copy what you need of it to another table, delete that writer's metadata files, and run again", p.Store.URL(key))
}

// locationOf returns the URL by which engines read an object.
func (p *Publisher) locationOf(key string) string { return p.Location + "/" + key }

// keyOf returns the key of a file that the table's metadata names. The table may have been moved since.
func (t *Table) keyOf(location string) string {
	return t.Name + strings.TrimPrefix(location, t.Metadata.Location)
}
