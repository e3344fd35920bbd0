package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// isNull is also true of a number that is too large for its int column, because Hive reads that as NULL in text.
func (t Type) isNull(value *batchValue) bool {
	if t == String {
		return value.isNullText()
	}
	return value.number == Null || t == Int && value.number != int64(int32(value.number))
}

// appendPlain appends a value that is not NULL, in Parquet's plain encoding.
func (t Type) appendPlain(values []byte, b *batch, value *batchValue) []byte {
	switch t {
	case String:
		text := escapeNull(b.text(value))
		return bytesutil.Append(binary.LittleEndian.AppendUint32(values, uint32(len(text))), text)
	case Int:
		return binary.LittleEndian.AppendUint32(values, uint32(value.number))
	case Percent:
		return binary.LittleEndian.AppendUint64(values, math.Float64bits(float64(value.number)/100))
	default: // the number of a Double is its bits already
		return binary.LittleEndian.AppendUint64(values, uint64(value.number))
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
	compare := comparisons[kind]
	prefix := 0 // the bytes before a value that hold its length
	if kind == String {
		prefix = 4
	}
	least, greatest := b.least, b.greatest
	for len(values) > 0 {
		size := kind.plainSize(values)
		value := values[prefix:size]
		switch {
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
	Percent: compareDoubles,
	Double:  compareDoubles,
}

func compareDoubles(a, b []byte) int {
	return cmp.Compare(math.Float64frombits(binary.LittleEndian.Uint64(a)), math.Float64frombits(binary.LittleEndian.Uint64(b)))
}
