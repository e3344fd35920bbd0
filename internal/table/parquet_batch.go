package table

// A Parquet writer copies rows into a batch, and then encodes the batch one column after
// another. The loops are then short and predictable, and their cache misses overlap.
const (
	batchRows     = 256
	maxBatchBytes = 64 << 10
)

// batchMemory is what a batch takes: its texts, with room to grow, and a value and an index for each column of each row.
func batchMemory(columns int) int { return 2*maxBatchBytes + columns*batchRows*(16+4) }

// A batchValue is a Value whose text lies in its batch's texts.
type batchValue struct {
	number     int64
	start, end uint32
}

// isNullText relies on the batch's texts never starting at zero.
func (v *batchValue) isNullText() bool { return v.end == 0 }

// A batch holds what the columns share. Each column holds its own values.
type batch struct {
	rows  int
	texts []byte
	keys  batchKeys // of the column that is being encoded
}

func (b *batch) reset() {
	if cap(b.texts) > 2*maxBatchBytes { // a huge value has grown it
		b.texts = nil
	}
	b.rows = 0
	b.texts = append(b.texts[:0], 0)
}

func (b *batch) isFull() bool { return b.rows == batchRows || len(b.texts) > maxBatchBytes }

// add copies a text, which may be nil.
func (b *batch) add(text []byte) batchValue {
	if text == nil {
		return batchValue{}
	}
	start := len(b.texts)
	b.texts = append(b.texts, text...)
	return batchValue{start: uint32(start), end: uint32(len(b.texts))}
}

// text returns the text of a value that is not NULL.
func (b *batch) text(v *batchValue) []byte { return b.texts[v.start:v.end] }

// A rowList selects some rows of a batch, in order. A byte holds any row, which spares the loops their bounds checks.
type rowList []uint8

var allRows = func() (rows rowList) {
	for row := range batchRows {
		rows = append(rows, uint8(row))
	}
	return rows
}()
