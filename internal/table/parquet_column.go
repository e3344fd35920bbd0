package table

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/clickmill/clickmill/internal/textid"
)

// A parquetColumn gathers one column of a row group. Its pages refer to a
// dictionary until that is full or proves useless, and hold values from then on.
type parquetColumn struct {
	kind Type

	// The page being gathered.
	plain   bool    // whether it has values, or else indexes
	values  []byte  // in Parquet's plain encoding; with indexes, those that wait
	indexes []int32 // in the dictionary; ^n stands for that of the nth value that waits
	nulls   []int32 // the rows that have neither

	waiting []textid.ID
	settled int // so many indexes wait for nothing

	dictionary     dictionary
	dictionarySize int // its limit
	name           string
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
	return cap(c.values) + 4*(cap(c.indexes)+cap(c.nulls)) + c.dictionary.held() + c.chunk.size
}

func (c *parquetColumn) release() {
	c.values, c.indexes, c.nulls, c.dictionary = nil, nil, nil, dictionary{}
}

// addValue returns the bytes that it adds.
func (c *parquetColumn) addValue(cell *Value) (size int) {
	before := len(c.values)
	c.values = c.kind.appendPlain(c.values, cell)
	return len(c.values) - before
}

// addUnknown has a value wait for others, so that they are looked up together.
func (c *parquetColumn) addUnknown(id textid.ID, cell *Value) (size int) {
	c.indexes, c.waiting = append(c.indexes, ^int32(len(c.waiting))), append(c.waiting, id)
	if size = c.addValue(cell); len(c.waiting) == batchSize {
		c.settle()
	}
	return size
}

func (c *parquetColumn) settle() {
	found := c.dictionary.lookUp(c.waiting, c.kind, c.values)
	unsettled := c.indexes[c.settled:]
	for i, index := range unsettled {
		if index < 0 {
			unsettled[i] = found[^index]
		}
	}
	c.values, c.waiting, c.settled = c.values[:0], c.waiting[:0], len(c.indexes)
}

func (c *parquetColumn) endPage(e *pageEncoder, rows int) {
	c.chunk.nulls += len(c.nulls)
	values, encoding := c.values, format.Plain
	if c.plain {
		c.chunk.bounds.include(c.kind, c.values)
		c.chunk.plain = true
	} else {
		c.settle()
		values, encoding = e.indexes(c.indexes, c.dictionary.entries()), dictionaryEncoding
		c.dictionary.endPage(len(c.indexes))
		c.chunk.indexed, c.plain = true, !c.dictionary.pays(c.dictionarySize)
	}
	c.chunk.pages = append(c.chunk.pages, c.chunk.count(e.dataPage(rows, c.nulls, values, encoding)))
	c.values, c.indexes, c.nulls, c.settled = c.values[:0], c.indexes[:0], c.nulls[:0], 0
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
