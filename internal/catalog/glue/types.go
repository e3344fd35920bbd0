package glue

import "github.com/clickmill/clickmill/internal/catalog"

// A table is Glue's TableInput, or with a VersionId its Table.
type table struct {
	Name              string
	Owner             string `json:",omitempty"`
	TableType         string
	StorageDescriptor storageDescriptor
	PartitionKeys     []catalog.Column
	Parameters        map[string]string
	VersionID         string `json:"VersionId,omitempty"`
}

type partition struct {
	Values            []string
	StorageDescriptor storageDescriptor
}

type storageDescriptor struct {
	Columns                             []catalog.Column
	Location, InputFormat, OutputFormat string
	NumberOfBuckets                     int // Trino fails if it is missing
	SerdeInfo                           serdeInfo
}

type serdeInfo struct {
	SerializationLibrary string
	Parameters           map[string]string `json:",omitempty"`
}

func encodeTable(t catalog.Table) table {
	return table{
		Name: t.Name, Owner: t.Owner, TableType: "EXTERNAL_TABLE", StorageDescriptor: encodeStorage(t.Storage), Parameters: t.Parameters,
		PartitionKeys: append([]catalog.Column{}, t.PartitionKeys...), // Athena needs the list, even if empty
	}
}

func encodePartition(t catalog.Table, value string) partition {
	return partition{Values: []string{value}, StorageDescriptor: encodeStorage(t.PartitionStorage(value))}
}

func encodeStorage(s catalog.Storage) storageDescriptor {
	const noBuckets = -1
	return storageDescriptor{
		Columns: s.Columns, Location: s.Location, InputFormat: s.InputFormat, OutputFormat: s.OutputFormat,
		SerdeInfo: serdeInfo{SerializationLibrary: s.SerDe, Parameters: s.SerDeParameters}, NumberOfBuckets: noBuckets,
	}
}

func (t table) decode() catalog.Table {
	s := t.StorageDescriptor
	return catalog.Table{
		Name: t.Name, Owner: t.Owner, PartitionKeys: t.PartitionKeys, Parameters: t.Parameters, Version: t.VersionID,
		Storage: catalog.Storage{
			Columns: s.Columns, Location: s.Location, InputFormat: s.InputFormat, OutputFormat: s.OutputFormat,
			SerDe: s.SerdeInfo.SerializationLibrary, SerDeParameters: s.SerdeInfo.Parameters,
		},
	}
}
