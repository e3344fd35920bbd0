// Package hive is a client of the Hive metastore, without Kerberos.
//
// The methods and the numbers of the fields are those of Hive's hive_metastore.thrift. The
// client that is generated from that file has 195,000 lines, of which this needs a dozen calls.
package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/catalog"
)

// partitionsPerCall keeps each call well within the metastore's timeout.
const partitionsPerCall = 100

// user owns the tables that clickmill creates, and its locks.
const user = "clickmill"

// A Metastore implements catalog.Metastore.
type Metastore struct {
	connection
	database string
	agent    string // names the warehouse in its locks
}

// New returns the metastore of a thrift:// target.
func New(target catalog.Target) *Metastore {
	return &Metastore{connection: connection{address: target.URL.Host}, database: target.Database, agent: "clickmill-" + target.Owner}
}

// threw reports whether err is the exception with that number.
func threw(err error, number int16) bool {
	e, ok := errors.AsType[exception](err)
	return ok && e.number == number
}

// Tables implements catalog.Metastore. No other Thrift method reads many tables in both Hive 2.3 and 4.0.1.
func (m *Metastore) Tables(ctx context.Context, names []string) ([]catalog.Table, error) {
	const unknownDatabase = 3
	result, err := m.call(ctx, "get_table_objects_by_name_req", message{1: message{1: m.database, 2: names}})
	switch {
	case threw(err, unknownDatabase):
		return nil, nil
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%w (is it a metastore's port, with neither Kerberos nor TLS?)", err)
	case err != nil:
		return nil, err
	}
	var tables []catalog.Table
	for _, t := range field[[]message](field[message](result, 0), 1) {
		tables = append(tables, decodeTable(t))
	}
	return tables, nil
}

// EnsureDatabase implements catalog.Metastore. It asks first, because the right to create databases is rare.
func (m *Metastore) EnsureDatabase(ctx context.Context) error {
	const noSuchObject, alreadyExists = 1, 1
	_, err := m.call(ctx, "get_database", message{1: m.database})
	if !threw(err, noSuchObject) {
		return err
	}
	_, err = m.call(ctx, "create_database", message{1: message{1: m.database, 4: map[string]string{}}})
	if threw(err, alreadyExists) {
		return nil
	}
	return err
}

// CreateTable implements catalog.Metastore.
func (m *Metastore) CreateTable(ctx context.Context, t catalog.Table) error {
	_, err := m.call(ctx, "create_table", message{1: m.encodeTable(t)})
	return err
}

// UpdateTable implements catalog.Metastore.
func (m *Metastore) UpdateTable(ctx context.Context, t catalog.Table) error {
	return m.alterTable(ctx, t, map[string]string{})
}

func (m *Metastore) alterTable(ctx context.Context, t catalog.Table, options map[string]string) error {
	options["DO_NOT_UPDATE_STATS"] = "true" // or the metastore lists the table's files
	_, err := m.call(ctx, "alter_table_with_environment_context", message{1: m.database, 2: t.Name, 3: m.encodeTable(t), 4: message{1: options}})
	return err
}

// DropTable implements catalog.Metastore.
func (m *Metastore) DropTable(ctx context.Context, name string) error {
	const deleteData = false
	_, err := m.call(ctx, "drop_table", message{1: m.database, 2: name, 3: deleteData})
	return err
}

const partitionPrefix = catalog.PartitionKey + "="

// Partitions implements catalog.Metastore.
func (m *Metastore) Partitions(ctx context.Context, table string) ([]string, error) {
	const noLimit = int16(-1)
	result, err := m.call(ctx, "get_partition_names", message{1: m.database, 2: table, 3: noLimit})
	var values []string
	for _, name := range field[[]string](result, 0) {
		values = append(values, strings.TrimPrefix(name, partitionPrefix))
	}
	return values, err
}

// AddPartitions implements catalog.Metastore.
func (m *Metastore) AddPartitions(ctx context.Context, t catalog.Table, values []string) error {
	const ifNotExists, needResult = true, false
	return m.callInBatches(ctx, "add_partitions_req", values, func(batch []string) message {
		return message{1: message{1: m.database, 2: t.Name, 3: m.encodePartitions(t, batch), 4: ifNotExists, 5: needResult}}
	})
}

// UpdatePartitions implements catalog.Metastore.
func (m *Metastore) UpdatePartitions(ctx context.Context, t catalog.Table, values []string) error {
	return m.callInBatches(ctx, "alter_partitions", values, func(batch []string) message {
		return message{1: m.database, 2: t.Name, 3: m.encodePartitions(t, batch)}
	})
}

// DropPartitions implements catalog.Metastore.
func (m *Metastore) DropPartitions(ctx context.Context, table string, values []string) error {
	const deleteData, ifExists, needResult = false, true, false
	return m.callInBatches(ctx, "drop_partitions_req", values, func(batch []string) message {
		var names []string
		for _, value := range batch {
			names = append(names, partitionPrefix+value)
		}
		return message{1: message{1: m.database, 2: table, 3: message{1: names}, 4: deleteData, 5: ifExists, 8: needResult}}
	})
}

func (m *Metastore) callInBatches(ctx context.Context, method string, values []string, arguments func(batch []string) message) error {
	for batch := range slices.Chunk(values, partitionsPerCall) {
		if _, err := m.call(ctx, method, arguments(batch)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Metastore) encodeTable(t catalog.Table) message {
	return message{
		1: t.Name, 2: m.database, 3: cmp.Or(t.Owner, user), 7: encodeStorage(t.Storage),
		8: encodeColumns(t.PartitionKeys), 9: t.Parameters, 12: "EXTERNAL_TABLE",
	}
}

func decodeTable(t message) catalog.Table {
	return catalog.Table{
		Name: field[string](t, 1), Owner: field[string](t, 3), Storage: decodeStorage(field[message](t, 7)),
		PartitionKeys: decodeColumns(field[[]message](t, 8)), Parameters: field[map[string]string](t, 9),
	}
}

func (m *Metastore) encodePartitions(t catalog.Table, values []string) (partitions []message) {
	for _, value := range values {
		partitions = append(partitions, message{
			1: []string{value}, 2: m.database, 3: t.Name, 6: encodeStorage(t.PartitionStorage(value)), 7: map[string]string{},
		})
	}
	return partitions
}

func encodeStorage(s catalog.Storage) message {
	const noBuckets = int32(-1)
	return message{
		1: encodeColumns(s.Columns), 2: s.Location, 3: s.InputFormat, 4: s.OutputFormat, 6: noBuckets,
		7: message{2: s.SerDe, 3: s.SerDeParameters},
		8: []string{}, 9: []message{}, 10: map[string]string{}, // clients expect these, even if empty
	}
}

func decodeStorage(s message) catalog.Storage {
	serDe := field[message](s, 7)
	return catalog.Storage{
		Columns: decodeColumns(field[[]message](s, 1)), Location: field[string](s, 2),
		InputFormat: field[string](s, 3), OutputFormat: field[string](s, 4),
		SerDe: field[string](serDe, 2), SerDeParameters: field[map[string]string](serDe, 3),
	}
}

func encodeColumns(columns []catalog.Column) (encoded []message) {
	for _, c := range columns {
		encoded = append(encoded, message{1: c.Name, 2: c.Type, 3: c.Comment})
	}
	return encoded
}

func decodeColumns(encoded []message) (columns []catalog.Column) {
	for _, c := range encoded {
		columns = append(columns, catalog.Column{Name: field[string](c, 1), Type: field[string](c, 2), Comment: field[string](c, 3)})
	}
	return columns
}
