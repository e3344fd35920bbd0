package table

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// FileStatistics sum up the row groups of a Parquet file.
type FileStatistics struct {
	Columns      []ColumnStatistics
	GroupOffsets []int64
}

// ColumnStatistics sum up one column of a file.
type ColumnStatistics struct {
	ID           int
	Type         Type // Double for a Percent too
	Bytes, Nulls int64
	// Least and Greatest are in Parquet's plain encoding, without a text's length. They are nil if they are not known.
	Least, Greatest []byte
}

// ErrBadFooter means that a file does not end as the Parquet files of this package do.
var ErrBadFooter = errors.New("the Parquet footer is damaged")

const (
	// footerGuess is enough for most footers, so that one read does.
	footerGuess = 32 << 10
	// maxFooterSize keeps a damaged length from taking all the memory.
	maxFooterSize = 16 << 20
	// trailerSize is that of the footer's length and the magic number after it.
	trailerSize = 4 + len(parquetMagic)
)

var typesOfPhysical = map[format.Type]Type{format.ByteArray: String, format.Int32: Int, format.Int64: BigInt, format.Double: Double}

// ReadStatistics reads the footer of a Parquet file that this package wrote.
// readTail returns so many of the file's last bytes, or the whole of a shorter file.
func ReadStatistics(readTail func(length int64) ([]byte, error)) (*FileStatistics, error) {
	encoded, err := readFooter(readTail)
	if err != nil {
		return nil, err
	}
	var file format.FileMetaData
	if thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &file) != nil || len(file.Schema) == 0 {
		return nil, ErrBadFooter
	}
	elements := file.Schema[1:] // the first is the table itself
	statistics := &FileStatistics{}
	for _, group := range file.RowGroups {
		if len(group.Columns) != len(elements) {
			return nil, ErrBadFooter
		}
		statistics.GroupOffsets = append(statistics.GroupOffsets, group.FileOffset)
	}
	for i, element := range elements {
		column := sumUpColumn(file.RowGroups, i)
		column.ID = int(element.FieldID)
		statistics.Columns = append(statistics.Columns, column)
	}
	return statistics, nil
}

func readFooter(readTail func(length int64) ([]byte, error)) ([]byte, error) {
	tail, err := readTail(footerGuess)
	if err != nil {
		return nil, err
	}
	if len(tail) < trailerSize || !bytes.HasSuffix(tail, []byte(parquetMagic)) {
		return nil, ErrBadFooter
	}
	needed := int(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:])) + trailerSize
	if needed > maxFooterSize {
		return nil, ErrBadFooter
	}
	if needed > len(tail) {
		tail, err = readTail(int64(needed))
		if err != nil {
			return nil, err
		}
	}
	if needed > len(tail) {
		return nil, ErrBadFooter
	}
	return tail[len(tail)-needed : len(tail)-trailerSize], nil
}

func sumUpColumn(groups []format.RowGroup, position int) (c ColumnStatistics) {
	allHaveBounds := true
	for _, group := range groups {
		chunk := &group.Columns[position].MetaData
		least, greatest := chunk.Statistics.MinValue, chunk.Statistics.MaxValue
		c.Type = typesOfPhysical[chunk.Type]
		c.Bytes += chunk.TotalCompressedSize
		c.Nulls += chunk.Statistics.NullCount
		if chunk.Statistics.NullCount == chunk.NumValues {
			continue
		}
		if !c.Type.isBound(least) || !c.Type.isBound(greatest) {
			allHaveBounds = false
			continue
		}
		compare := comparisons[c.Type]
		if c.Least == nil || compare(least, c.Least) < 0 {
			c.Least = bytes.Clone(least)
		}
		if c.Greatest == nil || compare(greatest, c.Greatest) > 0 {
			c.Greatest = bytes.Clone(greatest)
		}
	}
	if !allHaveBounds {
		c.Least, c.Greatest = nil, nil
	}
	return c
}

// isBound reports whether a footer's bound is there, and has the size of its type.
func (t Type) isBound(value []byte) bool {
	if t == String {
		return value != nil
	}
	return len(value) == t.plainSize(nil)
}
