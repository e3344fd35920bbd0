package table

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const dictionaryEncoding = format.PlainDictionary //nolint:staticcheck // older readers know no other name for it

// A pageEncoder makes pages of the first version, in the encodings that every
// reader has. Its buffers serve all the columns of a writer.
type pageEncoder struct {
	codec format.CompressionCodec

	packed, levels, body, compressed []byte
	header                           *thriftBuffer
}

func newPageEncoder(compression string) pageEncoder {
	e := pageEncoder{codec: format.Snappy, header: newThriftBuffer()}
	if compression == "zstd" {
		e.codec = format.Zstd
	}
	return e
}

// indexes encodes indexes into a dictionary of so many entries. The result is valid until the next call.
func (e *pageEncoder) indexes(indexes []int32, entries int) []byte {
	width := bits.Len(uint(max(entries-1, 0)))
	e.packed = must((&rle.Encoding{BitWidth: width}).EncodeInt32(e.packed, indexes))
	e.packed = slices.Insert(e.packed, 0, byte(width))
	return e.packed
}

func (e *pageEncoder) dataPage(present []byte, nulls int, values []byte, encoding format.Encoding) (page []byte, uncompressed int) {
	e.levels = must((&rle.Encoding{BitWidth: 1}).EncodeLevels(e.levels, present))
	e.body = binary.LittleEndian.AppendUint32(e.body[:0], uint32(len(e.levels)))
	e.body = append(e.body, e.levels...)
	e.body = append(e.body, values...)
	return e.page(nil, e.body, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues:               int32(len(present)),
		Encoding:                encoding,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(nulls)},
	})})
}

// dictionaryPage overwrites d's values with their page. The page is valid until d gets new values.
func (e *pageEncoder) dictionaryPage(d *dictionary) (page []byte, uncompressed int) {
	return e.page(d.values[:0], d.values, &format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{
		NumValues: int32(d.entries),
		Encoding:  dictionaryEncoding,
	})})
}

// page appends a header and its compressed body to dst. It also returns the
// size that they would have uncompressed.
func (e *pageEncoder) page(dst, body []byte, h *format.PageHeader) (page []byte, uncompressed int) {
	if e.codec == format.Zstd {
		z := zstdEncoders.Get().(*zstd.Encoder)
		e.compressed = z.EncodeAll(body, e.compressed[:0])
		zstdEncoders.Put(z)
	} else {
		e.compressed = s2.EncodeSnappy(e.compressed, body)
	}
	h.UncompressedPageSize = int32(len(body))
	h.CompressedPageSize = int32(len(e.compressed))
	h.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	header := e.header.encode(h)
	dst = slices.Grow(dst, len(header)+len(e.compressed))
	dst = append(dst, header...)
	dst = append(dst, e.compressed...)
	return dst, len(header) + len(body)
}

var zstdEncoders = sync.Pool{New: func() any {
	return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true)))
}}

// A thriftBuffer encodes Parquet's metadata.
type thriftBuffer struct {
	buf     bytes.Buffer
	encoder *thrift.Encoder
}

func newThriftBuffer() *thriftBuffer {
	t := new(thriftBuffer)
	t.encoder = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&t.buf))
	return t
}

// encode returns bytes that are valid until the next call.
func (t *thriftBuffer) encode(v any) []byte {
	t.buf.Reset()
	err := t.encoder.Encode(v)
	return must(t.buf.Bytes(), err)
}

// must is for work in memory, which can fail only if the program has a wrong constant or type.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
