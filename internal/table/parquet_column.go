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
	values  []byte  // in Parquet's plain encoding; in a page of indexes, only the pending values
	indexes []int32 // into the dictionary; ^n is a placeholder for the index of the nth pending value
	nulls   []int32 // the rows that have neither

	pending  []textid.ID // of the values that have not been looked up yet
	resolved int         // how many of the first indexes are known to be no placeholders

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

func (c *parquetColumn) memoryUsed() int {
	return cap(c.values) + 4*(cap(c.indexes)+cap(c.nulls)) + c.dictionary.memoryUsed() + c.chunk.size
}

func (c *parquetColumn) release() {
	c.values, c.indexes, c.nulls, c.dictionary = nil, nil, nil, dictionary{}
}

// addValue returns the bytes that it adds.
func (c *parquetColumn) addValue(value *Value) (size int) {
	before := len(c.values)
	c.values = c.kind.appendPlain(c.values, value)
	return len(c.values) - before
}

// addPending queues a value for the dictionary. Looking up many together overlaps their cache misses.
func (c *parquetColumn) addPending(id textid.ID, value *Value) (size int) {
	// A visitor's rows come together, so a value is often that of the row before.
	if last := len(c.pending) - 1; last >= 0 && c.pending[last] == id {
		c.indexes = append(c.indexes, ^int32(last))
		return 0
	}
	c.indexes = append(c.indexes, ^int32(len(c.pending)))
	c.pending = append(c.pending, id)
	size = c.addValue(value)
	if len(c.pending) == batchSize {
		before := c.dictionary.direct.size
		c.resolvePending()
		size += c.dictionary.direct.size - before
	}
	return size
}

// fillPage gives each row of a page the same text. It is for a column that never has another, so that costs nothing for each row.
func (c *parquetColumn) fillPage(value *Value, rows int) {
	c.addPending(textid.Of(value.Text), value)
	c.resolvePending()
	c.indexes = append(c.indexes, make([]int32, rows-1)...) // the dictionary's only entry has the index 0
	c.resolved = rows
}

// resolvePending looks up the pending values, and puts their indexes in place of the placeholders.
func (c *parquetColumn) resolvePending() {
	found := c.dictionary.lookUp(c.pending, c.kind, c.values)
	unresolved := c.indexes[c.resolved:]
	for i, index := range unresolved {
		if index < 0 {
			unresolved[i] = found[^index]
		}
	}
	c.values = c.values[:0]
	c.pending = c.pending[:0]
	c.resolved = len(c.indexes)
}

func (c *parquetColumn) endPage(e *pageEncoder, rows int) {
	c.chunk.nulls += len(c.nulls)
	values, encoding := c.values, format.Plain
	if c.plain {
		c.chunk.bounds.include(c.kind, c.values)
		c.chunk.plain = true
	} else {
		c.resolvePending()
		values = e.indexes(c.indexes, c.dictionary.entries)
		encoding = dictionaryEncoding
		c.dictionary.endPage(len(c.indexes))
		c.chunk.indexed = true
		c.plain = !c.dictionary.isWorthUsing(c.dictionarySize)
	}
	page, uncompressed := e.dataPage(rows, c.nulls, values, encoding)
	c.chunk.pages = append(c.chunk.pages, page)
	c.chunk.addSizes(page, uncompressed)
	c.values, c.indexes, c.nulls = c.values[:0], c.indexes[:0], c.nulls[:0]
	c.resolved = 0
}

func (c *parquetColumn) endChunk(e *pageEncoder) chunk {
	done := c.chunk
	done.name = c.name
	done.kind = c.kind
	done.codec = e.codec
	if done.indexed {
		done.bounds.include(c.kind, c.dictionary.values)
		page, uncompressed := e.dictionaryPage(&c.dictionary)
		done.dictionary = page
		done.addSizes(page, uncompressed)
	}
	c.chunk = chunk{}
	c.plain = false
	c.dictionary.reset()
	return done
}

func (c *chunk) addSizes(page []byte, uncompressed int) {
	c.size += len(page)
	c.uncompressed += uncompressed
}
