package table

import (
	"bytes"
	"encoding/binary"
	"reflect"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const parquetMagic = "PAR1"

var physicalTypes = [...]format.Type{String: format.ByteArray, Int: format.Int32, BigInt: format.Int64, Percent: format.Double, Double: format.Double}

// A parquetFile lays out chunks, and ends with the footer that says where they are.
type parquetFile struct {
	schema    *Schema
	positions []int // of its columns among the writer's
	to        *sink
	size      int64
	groups    []encodedGroup
	metadata  *thriftBuffer
}

func newParquetFile(output Output, whole *Schema) *parquetFile {
	f := &parquetFile{schema: output.Schema, positions: output.Schema.positionsIn(whole), to: newSink(output.To), metadata: newThriftBuffer()}
	f.write([]byte(parquetMagic))
	return f
}

func (f *parquetFile) write(p []byte) {
	f.size += int64(len(p))
	_, _ = f.to.Write(p) // the sink reports a failure when it is closed
}

func (f *parquetFile) writeGroup(chunks []chunk, rows int64) {
	group := format.RowGroup{
		NumRows: rows, FileOffset: f.size, Ordinal: int16(len(f.groups)),
		Columns: make([]format.ColumnChunk, len(f.positions)),
	}
	for i, at := range f.positions {
		group.Columns[i].MetaData = f.writeChunk(&chunks[at], rows)
		group.TotalByteSize += int64(chunks[at].uncompressed)
	}
	group.TotalCompressedSize = f.size - group.FileOffset
	f.groups = append(f.groups, bytes.Clone(f.metadata.encode(&group)))
}

func (f *parquetFile) writeChunk(c *chunk, rows int64) format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Type:                  physicalTypes[c.kind],
		Encoding:              []format.Encoding{format.RLE},
		PathInSchema:          []string{c.name},
		Codec:                 c.codec,
		NumValues:             rows,
		TotalUncompressedSize: int64(c.uncompressed),
		TotalCompressedSize:   int64(c.size),
		Statistics:            format.Statistics{NullCount: int64(c.nulls), MinValue: c.bounds.least, MaxValue: c.bounds.greatest},
	}
	// Readers skip a chunk whose dictionary lacks a value, unless it lists the plain encoding too.
	if c.plain {
		meta.Encoding = append(meta.Encoding, format.Plain)
	}
	if c.indexed {
		meta.Encoding = append(meta.Encoding, dictionaryEncoding)
		meta.DictionaryPageOffset = f.size
		f.write(c.dictionary)
	}
	meta.DataPageOffset = f.size
	for _, page := range c.pages {
		f.write(page)
	}
	return meta
}

func (f *parquetFile) close(rows int64) error {
	// Readers parse CreatedBy, to work around the bugs of certain writers. So it must have this form.
	end := footer{Version: 1, NumRows: rows, RowGroups: f.groups, CreatedBy: "clickmill version 1"}
	end.Schema = make([]format.SchemaElement, 1, 1+len(f.schema.Columns))
	end.Schema[0] = format.SchemaElement{Name: f.schema.Name, NumChildren: thrift.New(int32(len(f.schema.Columns)))}
	for _, c := range f.schema.Columns {
		element := format.SchemaElement{
			Name:           c.Name,
			FieldID:        int32(c.ID),
			Type:           thrift.New(physicalTypes[c.Type]),
			RepetitionType: thrift.New(format.Optional),
		}
		if c.Type == String {
			element.ConvertedType = thrift.New(deprecated.UTF8)
			element.LogicalType.Value = new(format.StringType)
		}
		end.Schema = append(end.Schema, element)
		end.ColumnOrders = append(end.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	encoded := f.metadata.encode(&end)
	f.write(encoded)
	f.write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), parquetMagic...))
	return f.to.close()
}

// A footer is a format.FileMetaData whose row groups are already encoded. In that
// form they take a tenth of the memory until the file is closed.
type footer struct {
	Version      int32                  `thrift:"1,required"`
	Schema       []format.SchemaElement `thrift:"2,required"`
	NumRows      int64                  `thrift:"3,required"`
	RowGroups    []encodedGroup         `thrift:"4,required"`
	CreatedBy    string                 `thrift:"6,optional"`
	ColumnOrders []format.ColumnOrder   `thrift:"7,optional"`
}

// An encodedGroup is a format.RowGroup, as a thrift.Value that is only written.
type encodedGroup []byte

func (encodedGroup) Type() thrift.Type                                   { return thrift.STRUCT }
func (encodedGroup) DecodeFunc(thrift.DecodeFuncCache) thrift.DecodeFunc { return nil }
func (encodedGroup) NullFunc() thrift.NullFunc                           { return reflect.Value.IsNil }

func (encodedGroup) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := w.Writer().Write(v.Bytes())
		return err
	}
}
