package tabletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"

	"github.com/clickmill/clickmill/internal/store"
)

const versionHint = "/metadata/version-hint.text"

// An IcebergTable is one version of a table, read as Iceberg's specification says.
type IcebergTable struct {
	Location  string
	Current   int64 `json:"current-snapshot-id"`
	Snapshots []IcebergSnapshot
	Schemas   []struct {
		ID     int `json:"schema-id"`
		Fields []icebergField
	}
	MetadataLog []struct {
		File string `json:"metadata-file"`
	} `json:"metadata-log"`

	t        testing.TB
	store    store.Store
	name     string
	metadata string // the key of this version
}

// An IcebergSnapshot is one of a table's snapshots.
type IcebergSnapshot struct {
	ID           int64  `json:"snapshot-id"`
	SchemaID     int    `json:"schema-id"`
	ManifestList string `json:"manifest-list"`
	Summary      map[string]string
}

type icebergField struct {
	ID   int
	Name string
}

type icebergBound struct {
	ID    int    `json:"key"`
	Value []byte `json:"value"`
}

type icebergFile struct {
	Path      string         `json:"file_path"`
	Partition map[string]any `json:"partition"`
	Rows      int64          `json:"record_count"`
	Size      int64          `json:"file_size_in_bytes"`
	Lower     []icebergBound `json:"lower_bounds"`
	Upper     []icebergBound `json:"upper_bounds"`
}

type icebergEntry struct {
	Status int         `json:"status"`
	File   icebergFile `json:"data_file"`
}

// OpenIceberg returns the version of a table that its hint names.
func OpenIceberg(t testing.TB, s store.Store, name string) *IcebergTable {
	t.Helper()
	table := &IcebergTable{t: t, store: s, name: name}
	table.metadata = fmt.Sprintf("%s/metadata/v%s.metadata.json", name, load(t, s, name+versionHint))
	if err := json.Unmarshal(load(t, s, table.metadata), table); err != nil {
		t.Fatal(err)
	}
	return table
}

// icebergTablesAmong returns the names of the tables that have a version hint.
func icebergTablesAmong(keys []string) (names []string) {
	for _, key := range keys {
		if name, found := strings.CutSuffix(key, versionHint); found {
			names = append(names, name)
		}
	}
	return names
}

// keyOf makes a location relative, so that a copy of a warehouse can be read too.
func (it *IcebergTable) keyOf(location string) string {
	rest, isInside := strings.CutPrefix(location, it.Location+"/")
	if !isInside {
		it.t.Fatalf("%s is not under %s", location, it.Location)
	}
	return it.name + "/" + rest
}

// readAvro goes by way of JSON, which can fill a struct that has only some of a record's fields.
func readAvro[T any](it *IcebergTable, key string) (records []T) {
	var whole []any
	reader, err := ocf.NewReader(bytes.NewReader(load(it.t, it.store, key)))
	for err == nil {
		var record any
		err = reader.Decode(&record)
		if err == nil {
			whole = append(whole, record)
		}
	}
	if !errors.Is(err, io.EOF) {
		it.t.Fatalf("read %s: %v", key, err)
	}
	text, err := json.Marshal(whole)
	if err == nil {
		err = json.Unmarshal(text, &records)
	}
	if err != nil {
		it.t.Fatalf("read %s: %v", key, err)
	}
	return records
}

// contents returns the keys of a snapshot's manifest list and manifests, and its data files.
func (it *IcebergTable) contents(snapshot IcebergSnapshot) (keys []string, files []icebergFile) {
	type listed struct {
		Path string `json:"manifest_path"`
	}
	const deleted = 2
	list := it.keyOf(snapshot.ManifestList)
	keys = append(keys, list)
	for _, manifest := range readAvro[listed](it, list) {
		key := it.keyOf(manifest.Path)
		keys = append(keys, key)
		for _, e := range readAvro[icebergEntry](it, key) {
			if e.Status != deleted {
				files = append(files, e.File)
			}
		}
	}
	return keys, files
}

// Keys returns the keys of all the files that this version of the table needs or names.
func (it *IcebergTable) Keys() []string {
	keys := []string{it.name + versionHint, it.metadata}
	for _, earlier := range it.MetadataLog {
		keys = append(keys, it.keyOf(earlier.File))
	}
	for _, snapshot := range it.Snapshots {
		manifests, files := it.contents(snapshot)
		keys = append(keys, manifests...)
		for _, file := range files {
			keys = append(keys, it.keyOf(file.Path))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Bounds returns every bound in the table's manifests, also those of the files that they mark as deleted.
func (it *IcebergTable) Bounds() (bounds []string) {
	for _, snapshot := range it.Snapshots {
		keys, _ := it.contents(snapshot)
		for _, manifest := range keys[1:] {
			for _, e := range readAvro[icebergEntry](it, manifest) {
				for _, bound := range slices.Concat(e.File.Lower, e.File.Upper) {
					bounds = append(bounds, string(bound.Value))
				}
			}
		}
	}
	return bounds
}

// Rows returns the sorted rows of a snapshot, as Read does. It fails if the metadata misdescribes a file.
func (it *IcebergTable) Rows(snapshotID int64) (rows []string) {
	it.t.Helper()
	position := slices.IndexFunc(it.Snapshots, func(s IcebergSnapshot) bool { return s.ID == snapshotID })
	if position < 0 {
		it.t.Fatalf("%s has no snapshot %d", it.metadata, snapshotID)
	}
	snapshot := it.Snapshots[position]
	_, files := it.contents(snapshot)
	for _, file := range files {
		key := it.keyOf(file.Path)
		ofFile, err := file.rows(load(it.t, it.store, key), it.fieldsOf(snapshot))
		if err != nil {
			it.t.Fatalf("%s: %v", key, err)
		}
		rows = append(rows, ofFile...)
	}
	if total := snapshot.Summary["total-records"]; total != fmt.Sprint(len(rows)) {
		it.t.Fatalf("%s has %d rows, but its summary says %s", it.metadata, len(rows), total)
	}
	slices.Sort(rows)
	return rows
}

func (it *IcebergTable) fieldsOf(snapshot IcebergSnapshot) []icebergField {
	for _, schema := range it.Schemas {
		if schema.ID == snapshot.SchemaID {
			return schema.Fields
		}
	}
	it.t.Fatalf("%s has no schema %d", it.metadata, snapshot.SchemaID)
	return nil
}

// rows finds the columns by their ids. One that the file lacks is NULL.
func (f icebergFile) rows(data []byte, fields []icebergField) (rows []string, err error) {
	datestr, isPartitioned := f.Partition["datestr"].(string)
	if folder := path.Base(path.Dir(f.Path)); isPartitioned != strings.HasPrefix(folder, "datestr=") {
		return nil, fmt.Errorf("its partition is %v", f.Partition)
	}
	err = scanParquet(data, func(columns []parquet.Field, row parquet.Row) error {
		var values []string
		for _, field := range fields {
			var value parquet.Value
			if at := slices.IndexFunc(columns, func(c parquet.Field) bool { return c.ID() == field.ID }); at >= 0 {
				value = row[at]
			}
			if !f.admits(field.ID, value) {
				return fmt.Errorf("the %s %v is outside the manifest's bounds", field.Name, value)
			}
			switch text := formatValue(value, field.Name); {
			case !isPartitioned || field.Name != "datestr":
				values = append(values, text)
			case text == datestr:
				values = slices.Insert(values, 0, text)
			default:
				return fmt.Errorf("it has the datestr %s in the partition %s", text, datestr)
			}
		}
		rows = append(rows, strings.Join(values, "|"))
		return nil
	})
	if err == nil && (f.Rows != int64(len(rows)) || f.Size != int64(len(data))) {
		err = fmt.Errorf("it has %d rows and %d bytes, but its manifest says %d and %d", len(rows), len(data), f.Rows, f.Size)
	}
	return rows, err
}

// admits reports whether an engine that looks for a value would read the file. A number must have bounds.
func (f icebergFile) admits(id int, value parquet.Value) bool {
	if value.IsNull() {
		return true
	}
	lower, hasLower := boundOf(f.Lower, id, value.Kind())
	upper, hasUpper := boundOf(f.Upper, id, value.Kind())
	if !hasLower || !hasUpper {
		return value.Kind() == parquet.ByteArray
	}
	compare := parquetTypes[value.Kind()].Compare
	return compare(lower, value) <= 0 && compare(value, upper) <= 0
}

var parquetTypes = map[parquet.Kind]parquet.Type{
	parquet.ByteArray: parquet.ByteArrayType, parquet.Int32: parquet.Int32Type, parquet.Int64: parquet.Int64Type, parquet.Double: parquet.DoubleType,
}

func boundOf(bounds []icebergBound, id int, kind parquet.Kind) (_ parquet.Value, found bool) {
	for _, bound := range bounds {
		if bound.ID == id {
			return kind.Value(bound.Value), true
		}
	}
	return parquet.Value{}, false
}
