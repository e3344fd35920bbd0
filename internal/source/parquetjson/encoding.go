package parquetjson

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"
)

// A hybridDecoder reads Parquet's mixture of repeated and bit-packed numbers, one at a time.
type hybridDecoder struct {
	data  pageData
	width int // of a number, in bits

	repeated int // how often value is still to come
	value    uint32

	packed   int    // how many packed numbers are still to come
	bits     uint64 // those that have been read from data, and not used
	bitCount int
}

func (d *hybridDecoder) reset(data pageData, width int) { *d = hybridDecoder{data: data, width: width} }

func (d *hybridDecoder) next() uint32 {
	if d.repeated > 0 {
		d.repeated--
		return d.value
	}
	return d.nextOutsideRun()
}

func (d *hybridDecoder) nextOutsideRun() uint32 {
	for d.packed == 0 {
		header, err := binary.ReadUvarint(&d.data)
		if err != nil {
			d.data.reader.fail(err)
			return 0
		}
		count := int(min(header>>1, math.MaxInt32))
		if header&1 == 1 {
			d.packed = 8 * count
			continue
		}
		var value [4]byte
		copy(value[:], d.data.take((d.width+7)/8))
		d.value = binary.LittleEndian.Uint32(value[:])
		if count > 0 {
			d.repeated = count - 1
			return d.value
		}
	}
	for d.bitCount < d.width {
		d.bits |= uint64(d.data.take(1)[0]) << d.bitCount
		d.bitCount += 8
	}
	number := d.bits & (1<<d.width - 1)
	d.bits >>= d.width
	d.bitCount -= d.width
	d.packed--
	return uint32(number)
}

// convertToPlain has the library decode a page in one of the rarer encodings, all at once.
func (c *column) convertToPlain(encoding format.Encoding, entries int) error {
	r := c.reader
	const copies = 3 // the encoded values, the decoded ones and the PLAIN ones
	if copies*max(c.values.size(), entries*max(c.width, 4)) > r.memory+cap(c.plain) {
		return errMemory
	}
	values, err := c.decode(encoding, c.values.take(c.values.size()))
	if err != nil {
		return err
	}
	c.plain = r.resize(c.plain, len(values))
	copy(c.plain, values)
	c.values = pageData{reader: r, next: c.plain}
	return nil
}

// decode returns the values in the PLAIN encoding.
func (c *column) decode(encoding format.Encoding, encoded []byte) ([]byte, error) {
	switch {
	case encoding == format.DeltaBinaryPacked && c.typ == format.Int32:
		numbers, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, encoded)
		if err != nil {
			return nil, err
		}
		return new(plain.Encoding).EncodeInt32(nil, numbers)
	case encoding == format.DeltaBinaryPacked && c.typ == format.Int64:
		numbers, err := new(delta.BinaryPackedEncoding).DecodeInt64(nil, encoded)
		if err != nil {
			return nil, err
		}
		return new(plain.Encoding).EncodeInt64(nil, numbers)
	case encoding == format.DeltaLengthByteArray && c.typ == format.ByteArray:
		return plainTexts(new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, encoded, nil))
	case encoding == format.DeltaByteArray && c.typ == format.ByteArray:
		return plainTexts(new(delta.ByteArrayEncoding).DecodeByteArray(nil, encoded, nil))
	case encoding == format.DeltaByteArray && c.typ == format.FixedLenByteArray:
		return new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(nil, encoded, c.width)
	case encoding == format.ByteStreamSplit && c.width > 0:
		return new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, encoded, c.width)
	default:
		return nil, fmt.Errorf("a column of %v has the encoding %v", c.typ, encoding)
	}
}

func plainTexts(texts []byte, offsets []uint32, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return new(plain.Encoding).EncodeByteArray(make([]byte, 0, len(texts)+4*len(offsets)), texts, offsets)
}
