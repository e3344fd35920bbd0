package rest

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	spec "github.com/apache/iceberg-go"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
)

// The properties that say what clickmill last committed to a table.
const (
	uuidProperty      = "clickmill.table-uuid"
	snapshotProperty  = "clickmill.snapshot"
	signatureProperty = "clickmill.signature"
)

// lastAdded stands for the schema, the partition spec or the sort order that the same commit adds.
const lastAdded = -1

// Some catalogs name their metadata files vN.metadata.json too, and would overwrite ours. They get ownFolder as the table's location.
const ownFolder = "/_catalog"

var ourMetadataName = regexp.MustCompile(`/v\d+\.metadata\.json$`)

// A loadedTable is a table as the catalog has it.
type loadedTable struct {
	MetadataLocation string           `json:"metadata-location"`
	Metadata         iceberg.Metadata `json:"metadata"`
}

// schema returns nil if the table has no current one. Unlike ours, a catalog's schemas may be in any order.
func (l *loadedTable) schema() *spec.Schema {
	for _, s := range l.Metadata.Schemas {
		if s != nil && s.ID == l.Metadata.CurrentSchemaID {
			return s
		}
	}
	return nil
}

// hasSchema compares what decides how the files are read, since catalogs may drop comments.
func (l *loadedTable) hasSchema(wanted *spec.Schema) bool {
	found := l.schema()
	return found != nil && slices.EqualFunc(found.Fields(), wanted.Fields(), func(a, b spec.NestedField) bool {
		return a.ID == b.ID && a.Name == b.Name && a.Type.Equals(b.Type)
	})
}

// hasOtherWriter reports whether someone else has added a snapshot, a tag or a branch, rolled the table back, or changed its columns.
func (l *loadedTable) hasOtherWriter(t *iceberg.Table) bool {
	m := l.Metadata
	if len(m.Refs) > 1 || slices.ContainsFunc(m.Snapshots, func(s iceberg.Snapshot) bool { return !s.IsOurs() }) {
		return true
	}
	if m.Properties[uuidProperty] == "" {
		return false // a user has registered one of clickmill's metadata files
	}
	isRolledBack := m.Properties[snapshotProperty] != strconv.FormatInt(m.CurrentSnapshotID, 10)
	isSameTable := m.Properties[uuidProperty] == t.Metadata.TableUUID
	return isRolledBack || isSameTable && !slices.ContainsFunc(t.Metadata.Schemas, l.hasSchema)
}

// isOurs reports whether a table points into the warehouse, or did before --location changed.
func (c *Catalog) isOurs(old *loadedTable, t *iceberg.Table) bool {
	location := old.Metadata.Location
	return catalog.SameLocation(location, old.locationFor(t)) || old.Metadata.Properties[signatureProperty] == c.signature(location)
}

// locationFor returns the location that the catalog's table should have.
func (l *loadedTable) locationFor(t *iceberg.Table) string {
	if strings.HasSuffix(l.Metadata.Location, ownFolder) {
		return t.Metadata.Location + ownFolder
	}
	return t.Metadata.Location
}

func (c *Catalog) signature(location string) string { return catalog.Digest(c.target.Owner, location) }

// create stages a table and then commits it whole. A plain create would number
// the columns anew, and they have to keep the ids that they have in the files.
func (c *Catalog) create(ctx context.Context, t *iceberg.Table) error {
	if err := c.ensureNamespace(ctx); err != nil {
		return err
	}
	m := t.Metadata
	location := m.Location
	staged, err := c.stage(ctx, t, location)
	if err == nil && ourMetadataName.MatchString(staged.MetadataLocation) {
		location += ownFolder
		staged, err = c.stage(ctx, t, location)
	}
	if err != nil {
		return err
	}
	updates := slices.Concat(
		[]object{
			{"action": "assign-uuid", "uuid": staged.Metadata.TableUUID},
			{"action": "upgrade-format-version", "format-version": m.FormatVersion},
		},
		schemaUpdates(m),
		[]object{
			{"action": "add-spec", "spec": m.PartitionSpecs[0]},
			{"action": "set-default-spec", "spec-id": lastAdded},
			{"action": "add-sort-order", "sort-order": m.SortOrders[0]},
			{"action": "set-default-sort-order", "sort-order-id": lastAdded},
			{"action": "set-location", "location": location},
		},
		c.snapshotUpdates(m, location, nil),
	)
	return c.commit(ctx, t, []object{{"type": "assert-create"}}, updates)
}

// stage sends no partition spec. Some catalogs would keep it as spec 0, which our
// manifests refer to, but with the column id that they have assigned instead of ours.
func (c *Catalog) stage(ctx context.Context, t *iceberg.Table, location string) (staged loadedTable, err error) {
	request := object{"name": t.Name, "location": location, "schema": t.Metadata.CurrentSchema(), "stage-create": true}
	err = c.call(ctx, http.MethodPost, c.namespace()+"/tables", request, &staged)
	return staged, err
}

// update commits the difference between the catalog's table and ours.
func (c *Catalog) update(ctx context.Context, old *loadedTable, t *iceberg.Table) error {
	m := t.Metadata
	var updates []object
	if !old.hasSchema(m.CurrentSchema()) {
		updates = schemaUpdates(m)
	}
	location := old.locationFor(t)
	if old.Metadata.Location != location {
		updates = append(updates, object{"action": "set-location", "location": location})
	}
	if old.Metadata.CurrentSnapshotID != m.CurrentSnapshotID {
		updates = append(updates, c.snapshotUpdates(m, location, &old.Metadata.CurrentSnapshotID)...)
	}
	var expired []int64
	for _, s := range old.Metadata.Snapshots {
		if !slices.ContainsFunc(m.Snapshots, func(kept iceberg.Snapshot) bool { return kept.SnapshotID == s.SnapshotID }) {
			expired = append(expired, s.SnapshotID)
		}
	}
	for _, id := range expired { // older servers take only one in each update
		updates = append(updates, object{"action": "remove-snapshots", "snapshot-ids": []int64{id}})
	}
	if len(updates) == 0 {
		return nil
	}
	return c.commit(ctx, t, []object{
		{"type": "assert-table-uuid", "uuid": old.Metadata.TableUUID},
		{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": old.Metadata.CurrentSnapshotID},
		{"type": "assert-current-schema-id", "current-schema-id": old.Metadata.CurrentSchemaID},
	}, updates)
}

func schemaUpdates(m *iceberg.Metadata) []object {
	return []object{
		{"action": "add-schema", "schema": m.CurrentSchema(), "last-column-id": m.LastColumnID},
		{"action": "set-current-schema", "schema-id": lastAdded},
	}
}

// snapshotUpdates make our current snapshot the catalog's. It gets the present time, since catalogs
// reject a snapshot that is older than their last change, and no schema id, since they number schemas themselves.
func (c *Catalog) snapshotUpdates(m *iceberg.Metadata, location string, parent *int64) []object {
	s := m.CurrentSnapshot()
	snapshot := object{
		"snapshot-id": s.SnapshotID, "sequence-number": s.SequenceNumber, "timestamp-ms": time.Now().UnixMilli(),
		"manifest-list": s.ManifestList, "summary": s.Summary,
	}
	if parent != nil {
		snapshot["parent-snapshot-id"] = *parent
	}
	properties := map[string]string{
		"comment":         m.Properties["comment"],
		uuidProperty:      m.TableUUID,
		snapshotProperty:  strconv.FormatInt(s.SnapshotID, 10),
		signatureProperty: c.signature(location),

		"write.metadata.delete-after-commit.enabled": "true", // or the catalog's own files pile up
	}
	return []object{
		{"action": "add-snapshot", "snapshot": snapshot},
		{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": s.SnapshotID},
		{"action": "set-properties", "updates": properties},
	}
}

func (c *Catalog) commit(ctx context.Context, t *iceberg.Table, requirements, updates []object) error {
	identifier := object{"namespace": []string{c.target.Database}, "name": t.Name}
	var result loadedTable
	err := c.call(ctx, http.MethodPost, c.tableAddress(t.Name), object{"identifier": identifier, "requirements": requirements, "updates": updates}, &result)
	if err == nil && !result.hasSchema(t.Metadata.CurrentSchema()) {
		return errors.New("the catalog has given the columns other ids than the files have, so it can't hold this table")
	}
	return err
}
