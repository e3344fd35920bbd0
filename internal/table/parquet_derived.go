package table

// A derivedColumn makes a column's texts from those of its source. While both use
// their dictionaries, it does that once for each entry of the source's.
type derivedColumn struct {
	source *parquetColumn
	derive func(source []byte) []byte
	// indexes has the column's index for each entry of the source's dictionary, and one for NULL: see placeOf.
	indexes []int32
	others  [batchRows]uint8 // backs the list that fill returns
}

// unknownIndex stands for an entry of the source that nothing has been derived from yet.
const unknownIndex = nullIndex - 1

func placeOf(sourceIndex int32) int32 { return sourceIndex - nullIndex }

func (d *derivedColumn) memoryUsed() int { return 4 * cap(d.indexes) }

// forget must be called when the dictionaries start again.
func (d *derivedColumn) forget() { d.indexes = nil }

// fill sets c.found for the rows of a batch whose indexes it remembers. It gives the other rows their values, and returns them.
func (d *derivedColumn) fill(c *parquetColumn, b *batch) rowList {
	rows := allRows[:b.rows]
	if !c.plain && !d.source.plain {
		rows = d.recall(c.found[:b.rows])
	}
	for _, row := range rows {
		var text []byte
		if source := &d.source.batch[row]; !source.isNullText() {
			text = d.derive(b.text(source))
		}
		c.batch[row] = b.add(text)
	}
	return rows
}

func (d *derivedColumn) recall(found []int32) (others rowList) {
	places := int(placeOf(int32(d.source.dictionary.entries)))
	for len(d.indexes) < places {
		d.indexes = append(d.indexes, unknownIndex)
	}
	indexes := d.indexes
	for row, sourceIndex := range d.source.found[:len(found)] {
		found[row] = indexes[placeOf(sourceIndex)]
	}
	others = d.others[:0]
	for row, index := range found {
		if index == unknownIndex {
			others = append(others, uint8(row))
		}
	}
	return others
}

// remember takes the rows that fill returned, once c has looked them up.
func (d *derivedColumn) remember(c *parquetColumn, rows rowList) {
	if d.source.plain {
		return
	}
	for _, row := range rows {
		d.indexes[placeOf(d.source.found[row])] = c.found[row]
	}
}
