package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

// A parquetColumn gathers one column of a row group. Its pages refer to a
// dictionary until that is full or proves useless, and hold values from then on.
type parquetColumn struct {
	name string
	kind Type

	values []byte // the new ones of the page being gathered, in Parquet's plain encoding
	plain  bool   // whether that page does without the dictionary

	dictionary     dictionary
	dictionarySize int // its limit
	chunk          chunk
}

// A chunk is one column of a row group, ready for any file.
type chunk struct {
	name  string
	kind  Type
	codec format.CompressionCodec

	dictionary     []byte   // its page, if any of the others refers to it
	pages          [][]byte // each with its header
	indexed, plain bool     // which kinds of page it has

	size, uncompressed int
	nulls              int
	bounds             bounds
}

func (c *parquetColumn) held() int {
	return cap(c.values) + c.dictionary.held() + c.chunk.size
}

func (c *parquetColumn) release() {
	c.values, c.dictionary = nil, dictionary{}
}

func (c *parquetColumn) endPage(e *pageEncoder) {
	c.chunk.nulls += e.marks.nulls()
	values, encoding := c.values, format.Plain
	if c.plain {
		c.chunk.bounds.include(c.kind, c.values)
		c.chunk.plain = true
	} else {
		values, encoding = e.indexes(&c.dictionary, c.kind, c.values), dictionaryEncoding
		c.chunk.indexed, c.plain = true, !c.dictionaryPays()
	}
	c.chunk.pages = append(c.chunk.pages, c.chunk.count(e.dataPage(values, encoding)))
	c.values = c.values[:0]
}

// dictionaryPays reports whether another page like the gathered one should use the dictionary.
func (c *parquetColumn) dictionaryPays() bool {
	const fairTrial = 4096 // values
	d := &c.dictionary
	unique := d.lookups >= fairTrial && d.entries() > d.lookups-d.lookups/16
	return !unique && len(d.values)+len(c.values) <= c.dictionarySize
}

func (c *parquetColumn) endChunk(e *pageEncoder) chunk {
	done := c.chunk
	done.name, done.kind, done.codec = c.name, c.kind, e.codec
	if done.indexed {
		done.bounds.include(c.kind, c.dictionary.values)
		done.dictionary = done.count(e.dictionaryPage(&c.dictionary))
	}
	c.chunk, c.plain = chunk{}, false
	c.dictionary.reset()
	return done
}

// count adds a page to the chunk's sizes.
func (c *chunk) count(page []byte, uncompressed int) []byte {
	c.size += len(page)
	c.uncompressed += uncompressed
	return page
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

// plainPrefix returns the bytes before a value in plain encoding.
func (t Type) plainPrefix() int {
	if t == String {
		return 4
	}
	return 0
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
	compare, prefix := comparisons[kind], kind.plainPrefix()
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
