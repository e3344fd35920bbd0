package table

import (
	"github.com/clickmill/clickmill/internal/textid"
)

// nullIndex is what a NULL has in place of an index into a dictionary.
const nullIndex = -1

// isNullIndex returns 1 for nullIndex, which is the only negative one, and 0 for any other.
func isNullIndex(index int32) int { return int(uint32(index) >> 31) }

// A keyList is some rows of a batch, with the keys to look their values up by.
type keyList[K any] struct {
	count int
	rows  [batchRows]uint8
	keys  [batchRows]K
}

func (l *keyList[K]) add(row uint8, key K) {
	at := uint(l.count) % batchRows
	l.rows[at] = row
	l.keys[at] = key
	l.count++
}

// batchKeys are the keys of one column of a batch. A value has a code if the column's
// directIndex covers that, and otherwise an id.
type batchKeys struct {
	codes   keyList[int64]
	ids     keyList[textid.ID]
	indexes [batchRows]int32 // that the keys of one list have in the dictionary
}

// lookUp sets c.found for some rows of a batch, and adds their new values to the dictionary.
func (c *parquetColumn) lookUp(b *batch, rows rowList) {
	k, d := &b.keys, &c.dictionary
	k.codes.count, k.ids.count = 0, 0
	if c.kind == String {
		c.findKeysOfTexts(b, rows)
	} else {
		c.findKeysOfNumbers(b, rows)
	}

	d.direct.getAll(k.codes.keys[:k.codes.count], k.indexes[:])
	for i, row := range k.codes.rows[:k.codes.count] {
		index := k.indexes[i]
		if index == textid.Unknown {
			index = d.addWithCode(k.codes.keys[i], c.kind, b, &c.batch[row])
		}
		c.found[row] = index
	}

	d.indexes.GetAll(k.ids.keys[:k.ids.count], k.indexes[:])
	for i, row := range k.ids.rows[:k.ids.count] {
		index := k.indexes[i]
		if index == textid.Unknown {
			index = d.addWithID(k.ids.keys[i], c.kind, b, &c.batch[row])
		}
		c.found[row] = index
	}
}

// findKeysOfTexts sets c.found for the NULLs, and puts the other rows in b.keys.
func (c *parquetColumn) findKeysOfTexts(b *batch, rows rowList) {
	var lastStart, lastEnd uint32
	var lastID textid.ID
	for _, row := range rows {
		value := &c.batch[row]
		switch {
		case value.isNullText():
			c.found[row] = nullIndex
		case value.number > 0 && c.dictionary.direct.covers(value.number, c.dictionarySize):
			b.keys.codes.add(row, value.number)
		default:
			if value.start != lastStart || value.end != lastEnd { // a Repeated value is the same bytes of the batch
				lastStart, lastEnd = value.start, value.end
				lastID = textid.Of(escapeNull(b.text(value)))
			}
			b.keys.ids.add(row, lastID)
		}
	}
}

// findKeysOfNumbers is findKeysOfTexts for the other types.
func (c *parquetColumn) findKeysOfNumbers(b *batch, rows rowList) {
	for _, row := range rows {
		value := &c.batch[row]
		code, hasCode := codeOfNumber(value.number)
		switch {
		case c.kind.isNull(value):
			c.found[row] = nullIndex
		case hasCode && c.dictionary.direct.covers(code, c.dictionarySize):
			b.keys.codes.add(row, code)
		default:
			b.keys.ids.add(row, textid.OfNumber(uint64(value.number)))
		}
	}
}
