package iceberg

import (
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/clickmill/clickmill/internal/table"
)

const (
	formatVersion = 2
	// partitionFieldID is the first id that Iceberg gives to a partition field.
	partitionFieldID = 1000
	// maxOldVersions is how many metadata files stay beside the current one, as in Iceberg's own default.
	maxOldVersions = 100
)

// The properties of a table, and of a snapshot's summary, that are clickmill's own.
const (
	warehouseProperty = "clickmill.warehouse"
	// versionProperty is the N of vN.metadata.json. Other writers copy it unchanged, which gives their commits away.
	versionProperty    = "clickmill.version"
	erasuresProperty   = "clickmill.erasures"
	generationProperty = "clickmill.generation"
)

// Metadata is the content of a vN.metadata.json.
type Metadata struct {
	FormatVersion      int                     `json:"format-version"`
	TableUUID          string                  `json:"table-uuid"`
	Location           string                  `json:"location"`
	LastSequenceNumber int64                   `json:"last-sequence-number"`
	LastUpdatedMS      int64                   `json:"last-updated-ms"`
	LastColumnID       int                     `json:"last-column-id"`
	Schemas            []*iceberg.Schema       `json:"schemas"`
	CurrentSchemaID    int                     `json:"current-schema-id"`
	PartitionSpecs     []iceberg.PartitionSpec `json:"partition-specs"`
	DefaultSpecID      int                     `json:"default-spec-id"`
	LastPartitionID    int                     `json:"last-partition-id"`
	SortOrders         []SortOrder             `json:"sort-orders"`
	DefaultSortOrderID int                     `json:"default-sort-order-id"`
	Properties         map[string]string       `json:"properties"`
	CurrentSnapshotID  int64                   `json:"current-snapshot-id"`
	Refs               map[string]Ref          `json:"refs"`
	// Snapshots has the oldest first. Each is the parent of the next, and the last is the current one.
	Snapshots   []Snapshot         `json:"snapshots"`
	SnapshotLog []SnapshotLogEntry `json:"snapshot-log"`
	MetadataLog []MetadataLogEntry `json:"metadata-log,omitempty"`
}

// A Snapshot is one state of a table's rows.
type Snapshot struct {
	SnapshotID       int64             `json:"snapshot-id"`
	ParentSnapshotID *int64            `json:"parent-snapshot-id,omitempty"`
	SequenceNumber   int64             `json:"sequence-number"`
	TimestampMS      int64             `json:"timestamp-ms"`
	ManifestList     string            `json:"manifest-list"`
	Summary          map[string]string `json:"summary"`
	SchemaID         int               `json:"schema-id"`
}

// IsOurs reports whether clickmill made the snapshot.
func (s Snapshot) IsOurs() bool { return s.Summary[generationProperty] != "" }

// A SortOrder has no fields, because the tables promise no order.
type SortOrder struct {
	OrderID int   `json:"order-id"`
	Fields  []any `json:"fields"`
}

// A Ref is a branch or a tag.
type Ref struct {
	SnapshotID int64  `json:"snapshot-id"`
	Type       string `json:"type"`
}

// A SnapshotLogEntry says when a snapshot became the current one.
type SnapshotLogEntry struct {
	SnapshotID  int64 `json:"snapshot-id"`
	TimestampMS int64 `json:"timestamp-ms"`
}

// A MetadataLogEntry names an earlier metadata file, and says when it was written.
type MetadataLogEntry struct {
	MetadataFile string `json:"metadata-file"`
	TimestampMS  int64  `json:"timestamp-ms"`
}

// newMetadata starts a table. It has no schema and no snapshot yet.
func newMetadata(s *table.Schema) *Metadata {
	m := &Metadata{
		FormatVersion: formatVersion, TableUUID: uuid.NewString(), SortOrders: []SortOrder{{Fields: []any{}}},
		PartitionSpecs: []iceberg.PartitionSpec{iceberg.NewPartitionSpec()}, LastPartitionID: partitionFieldID - 1,
	}
	if !s.Unpartitioned {
		m.PartitionSpecs[0] = iceberg.NewPartitionSpec(iceberg.PartitionField{
			SourceIDs: []int{table.Datestr.ID}, FieldID: partitionFieldID, Name: table.Datestr.Name, Transform: iceberg.IdentityTransform{},
		})
		m.LastPartitionID = partitionFieldID
	}
	return m
}

// clone returns a copy whose lists can be changed.
func (m *Metadata) clone() *Metadata {
	c := *m
	c.Schemas = slices.Clone(m.Schemas)
	c.Snapshots = slices.Clone(m.Snapshots)
	c.MetadataLog = slices.Clone(m.MetadataLog)
	return &c
}

// CurrentSchema returns the table's columns.
func (m *Metadata) CurrentSchema() *iceberg.Schema { return m.Schemas[m.CurrentSchemaID] }

// CurrentSnapshot returns the snapshot that readers get.
func (m *Metadata) CurrentSnapshot() Snapshot { return m.Snapshots[len(m.Snapshots)-1] }

// isWellFormed reports whether m has what the other methods rely on.
func (m *Metadata) isWellFormed() bool {
	hasSchema := m.CurrentSchemaID >= 0 && m.CurrentSchemaID < len(m.Schemas) && !slices.Contains(m.Schemas, nil)
	return hasSchema && len(m.PartitionSpecs) == 1 && len(m.Snapshots) > 0
}

var icebergTypes = map[table.Type]iceberg.Type{
	table.String:  iceberg.PrimitiveTypes.String,
	table.Int:     iceberg.PrimitiveTypes.Int32,
	table.BigInt:  iceberg.PrimitiveTypes.Int64,
	table.Percent: iceberg.PrimitiveTypes.Float64,
	table.Double:  iceberg.PrimitiveTypes.Float64,
}

// setSchema makes the columns of s current, and reports whether they are new.
// Earlier schemas stay, for the snapshots that were written with them.
func (m *Metadata) setSchema(s *table.Schema) bool {
	var fields []iceberg.NestedField
	for _, c := range s.WithDatestr().Columns {
		fields = append(fields, iceberg.NestedField{ID: c.ID, Name: c.Name, Type: icebergTypes[c.Type], Doc: c.Comment})
	}
	schema := iceberg.NewSchema(len(m.Schemas), fields...)
	if len(m.Schemas) > 0 && m.CurrentSchema().Equals(schema) {
		return false
	}
	m.Schemas = append(m.Schemas, schema)
	m.CurrentSchemaID = schema.ID
	m.LastColumnID = max(m.LastColumnID, schema.HighestFieldID())
	return true
}

// expire removes the snapshots and the earlier metadata files that were replaced at or before a time.
func (m *Metadata) expire(replacedBy time.Time) {
	limit := replacedBy.UnixMilli()
	for len(m.Snapshots) > 1 && m.Snapshots[1].TimestampMS <= limit {
		m.Snapshots = m.Snapshots[1:]
	}
	for len(m.MetadataLog) > 0 {
		replaced := m.LastUpdatedMS
		if len(m.MetadataLog) > 1 {
			replaced = m.MetadataLog[1].TimestampMS
		}
		if replaced > limit && len(m.MetadataLog) <= maxOldVersions {
			break
		}
		m.MetadataLog = m.MetadataLog[1:]
	}
}

// deriveFromSnapshots fills in the fields that only repeat what Snapshots says.
func (m *Metadata) deriveFromSnapshots() {
	current := m.CurrentSnapshot()
	m.CurrentSnapshotID = current.SnapshotID
	m.LastSequenceNumber = current.SequenceNumber
	m.Refs = map[string]Ref{"main": {SnapshotID: current.SnapshotID, Type: "branch"}}
	m.SnapshotLog = nil
	for _, s := range m.Snapshots {
		m.SnapshotLog = append(m.SnapshotLog, SnapshotLogEntry{SnapshotID: s.SnapshotID, TimestampMS: s.TimestampMS})
	}
}
