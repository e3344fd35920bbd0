package table

import (
	"bytes"

	"github.com/parquet-go/parquet-go/format"
)

// A parquetColumn gathers one column of a row group. Its pages refer to a
// dictionary until that is full or proves useless, and hold values from then on.
type parquetColumn struct {
	position int // in a row
	name     string
	kind     Type
	// At most one of these is set, for a column whose values don't come with the rows.
	derived  *derivedColumn
	constant []byte

	// For each row of the batch, its value, and then that value's index in the dictionary or nullIndex.
	batch [batchRows]batchValue
	found [batchRows]int32

	// The page being gathered.
	plain   bool    // whether it has values, or else indexes
	values  []byte  // in Parquet's plain encoding
	indexes []int32 // into the dictionary
	present []byte  // for each row, 0 if it is NULL and 1 if not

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

func (c *parquetColumn) memoryUsed() int {
	size := cap(c.values) + 4*cap(c.indexes) + cap(c.present) + c.dictionary.memoryUsed() + c.chunk.size
	if c.derived != nil {
		size += c.derived.memoryUsed()
	}
	return size
}

func (c *parquetColumn) release() {
	c.values, c.indexes, c.present, c.dictionary = nil, nil, nil, dictionary{}
}

// addBatch adds the column's values of a batch to its page, and returns the bytes that they take.
func (c *parquetColumn) addBatch(b *batch) (size int) {
	before := len(c.values) + c.dictionary.size()
	rows := allRows[:b.rows]
	switch {
	case c.constant != nil:
		value := b.add(c.constant)
		for _, row := range rows {
			c.batch[row] = value
		}
	case c.derived != nil:
		rows = c.derived.fill(c, b)
	}
	if c.plain {
		c.addValues(b)
	} else {
		c.lookUp(b, rows)
		if c.derived != nil {
			c.derived.remember(c, rows)
		}
		c.addIndexes(c.found[:b.rows])
	}
	const indexAndPresence = 4 + 1
	return len(c.values) + c.dictionary.size() - before + indexAndPresence*b.rows
}

func (c *parquetColumn) addValues(b *batch) {
	for row := range b.rows {
		value := &c.batch[row]
		if c.kind.isNull(value) {
			c.present = append(c.present, 0)
		} else {
			c.present = append(c.present, 1)
			c.values = c.kind.appendPlain(c.values, b, value)
		}
	}
}

var allPresent, nonePresent = bytes.Repeat([]byte{1}, batchRows), make([]byte, batchRows)

func (c *parquetColumn) addIndexes(found []int32) {
	nulls := 0
	for _, index := range found {
		nulls += isNullIndex(index)
	}
	switch nulls {
	case 0:
		c.indexes = append(c.indexes, found...)
		c.present = append(c.present, allPresent[:len(found)]...)
	case len(found):
		c.present = append(c.present, nonePresent[:len(found)]...)
	default:
		// There is no branch on NULL, because the processor could not predict it.
		var indexes [batchRows]int32
		var present [batchRows]byte
		added := 0
		for row, index := range found {
			isPresent := 1 - isNullIndex(index)
			present[row] = byte(isPresent)
			indexes[added] = index
			added += isPresent
		}
		c.indexes = append(c.indexes, indexes[:added]...)
		c.present = append(c.present, present[:len(found)]...)
	}
}

func (c *parquetColumn) endPage(e *pageEncoder) {
	values, encoding := c.values, format.Plain
	if c.plain {
		c.chunk.bounds.include(c.kind, c.values)
		c.chunk.plain = true
	} else {
		values = e.indexes(c.indexes, c.dictionary.entries)
		encoding = dictionaryEncoding
		c.dictionary.endPage(len(c.indexes))
		c.chunk.indexed = true
		c.plain = !c.dictionary.isWorthUsing(c.dictionarySize)
	}
	nulls := bytes.Count(c.present, []byte{0})
	page, uncompressed := e.dataPage(c.present, nulls, values, encoding)
	c.chunk.nulls += nulls
	c.chunk.pages = append(c.chunk.pages, page)
	c.chunk.addSizes(page, uncompressed)
	c.values, c.indexes, c.present = c.values[:0], c.indexes[:0], c.present[:0]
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
	if c.derived != nil {
		c.derived.forget()
	}
	return done
}

func (c *chunk) addSizes(page []byte, uncompressed int) {
	c.size += len(page)
	c.uncompressed += uncompressed
}
