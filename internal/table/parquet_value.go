package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// isNull is also true of a number too large for an int, as Hive reads it in text.
func (t Type) isNull(cell *Value) bool {
	if t == String {
		return cell.Text == nil
	}
	return cell.Number == Null || t == Int && cell.Number != int64(int32(cell.Number))
}

// appendPlain appends a cell that is not NULL, in Parquet's plain encoding.
func (t Type) appendPlain(values []byte, cell *Value) []byte {
	switch t {
	case String:
		text := unlikeNull(cell.Text)
		return bytesutil.Append(binary.LittleEndian.AppendUint32(values, uint32(len(text))), text)
	case Int:
		return binary.LittleEndian.AppendUint32(values, uint32(cell.Number))
	case Percent:
		return binary.LittleEndian.AppendUint64(values, math.Float64bits(float64(cell.Number)/100))
	default:
		return binary.LittleEndian.AppendUint64(values, uint64(cell.Number))
	}
}

// plainSize returns the length of the first of some values in plain encoding.
func (t Type) plainSize(values []byte) int {
	switch t {
	case String:
		return 4 + int(binary.LittleEndian.Uint32(values))
	case Int:
		return 4
	default:
		return 8
	}
}

// bounds are the least and the greatest value of a chunk, by which readers skip it.
type bounds struct {
	least, greatest []byte // nil while there is no value
	tooLong         bool   // for the footer, so the chunk has no bounds
}

const maxBoundSize = 128

// include widens the bounds to values in plain encoding.
func (b *bounds) include(kind Type, values []byte) {
	if b.tooLong {
		return
	}
	compare, prefix := comparisons[kind], 0
	if kind == String {
		prefix = 4
	}
	least, greatest := b.least, b.greatest
	for len(values) > 0 {
		size := kind.plainSize(values)
		switch value := values[prefix:size]; {
		case least == nil:
			least, greatest = value, value
		case compare(value, least) < 0:
			least = value
		case compare(value, greatest) > 0:
			greatest = value
		}
		values = values[size:]
	}
	if max(len(least), len(greatest)) > maxBoundSize {
		*b = bounds{tooLong: true}
	} else {
		b.least, b.greatest = bytes.Clone(least), bytes.Clone(greatest)
	}
}

var comparisons = [...]func(a, b []byte) int{
	String: bytes.Compare,
	Int: func(a, b []byte) int {
		return cmp.Compare(int32(binary.LittleEndian.Uint32(a)), int32(binary.LittleEndian.Uint32(b)))
	},
	BigInt: func(a, b []byte) int {
		return cmp.Compare(int64(binary.LittleEndian.Uint64(a)), int64(binary.LittleEndian.Uint64(b)))
	},
	Percent: func(a, b []byte) int {
		return cmp.Compare(math.Float64frombits(binary.LittleEndian.Uint64(a)), math.Float64frombits(binary.LittleEndian.Uint64(b)))
	},
}
