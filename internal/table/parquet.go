package table

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// How a Parquet writer's memory is shared out. Rows are gathered until they
// make a page of each column, pages until memory is full: that is a row group.
const (
	// More memory than this would make row groups too large for readers to share out.
	maxParquetMemory = 128 << 20
	// The pages being gathered take this part of memory, and stay near the core's cache.
	pagesShare, maxPagesSize = 16, 512 << 10
	// One dictionary takes at most this part, and as much again while it is compressed.
	dictionaryShare, maxDictionarySize = 8, 8 << 20
)

// A parquetWriter encodes and compresses each column once, and writes the
// result to every file that has that column.
type parquetWriter struct {
	columns []parquetColumn
	files   []*parquetFile
	encoder pageEncoder

	pagesSize int // the bytes of values that make a page of each column
	room      int // what the columns may hold

	marks           []mark // of the cells not yet in a page, row by row
	gathered        int    // the bytes of values not yet in a page
	groupRows, rows int64
}

func newParquetWriter(f Format, memory int, outputs []Output) *parquetWriter {
	memory = min(memory, maxParquetMemory)
	whole := outputs[0].Schema
	w := &parquetWriter{
		columns:   make([]parquetColumn, len(whole.Columns)),
		encoder:   newPageEncoder(f.Compression),
		pagesSize: min(memory/pagesShare, maxPagesSize),
	}
	dictionarySize := min(memory/dictionaryShare, maxDictionarySize)
	// The rest is for the sinks, the encoder's buffers, and growth between two checks.
	w.room = memory - len(outputs)*sinkSize - dictionarySize - 4*w.pagesSize
	for i, column := range whole.Columns {
		w.columns[i] = parquetColumn{name: column.Name, kind: column.Type, dictionarySize: dictionarySize}
	}
	for _, output := range outputs {
		w.files = append(w.files, newParquetFile(output, whole))
	}
	return w
}

func (w *parquetWriter) Write(row []Value) {
	start := len(w.marks)
	w.marks = slices.Grow(w.marks, len(row))[:start+len(row)]
	columns, marks, size := w.columns[:len(row)], w.marks[start:][:len(row)], 8*len(row)
	same := min(row[0].Same, start) // a page's first row repeats nothing
	for i := range row {
		cell, c, mark := &row[i], &columns[i], newValue
		switch n := cell.Number; {
		case i < same && !c.plain:
			mark = w.marks[start-len(row)+i] & sameValue
		case c.kind == String && cell.Text != nil:
			text := unlikeNull(cell.Text)
			c.values = model.Append(binary.LittleEndian.AppendUint32(c.values, uint32(len(text))), text)
			size += len(text)
		case c.kind == String || n == Null:
			mark = noValue
		case c.kind == BigInt:
			c.values = binary.LittleEndian.AppendUint64(c.values, uint64(n))
		case c.kind == Percent:
			c.values = binary.LittleEndian.AppendUint64(c.values, math.Float64bits(float64(n)/100))
		case n == int64(int32(n)):
			c.values = binary.LittleEndian.AppendUint32(c.values, uint32(n))
		default: // too large for an int: NULL, as Hive reads it in text
			mark = noValue
		}
		marks[i] = mark
	}
	w.groupRows++
	if w.gathered += size; w.gathered >= w.pagesSize {
		w.endPages()
		if w.held() > w.room {
			w.endGroup()
		}
	}
}

func (w *parquetWriter) held() (size int) {
	for i := range w.columns {
		size += w.columns[i].held()
	}
	return size
}

func (w *parquetWriter) endPages() {
	for i := range w.columns {
		w.encoder.marks.pick(w.marks, i, len(w.columns))
		w.columns[i].endPage(&w.encoder)
	}
	w.marks, w.gathered = w.marks[:0], 0
}

func (w *parquetWriter) endGroup() {
	chunks := make([]chunk, len(w.columns))
	for i := range w.columns {
		chunks[i] = w.columns[i].endChunk(&w.encoder)
	}
	for _, file := range w.files {
		file.writeGroup(chunks, w.groupRows)
	}
	w.rows, w.groupRows = w.rows+w.groupRows, 0
	// Buffers serve the next group too, unless they leave its pages little room.
	if w.held() > w.room*7/8 {
		for i := range w.columns {
			w.columns[i].release()
		}
	}
}

func (w *parquetWriter) Close() (rows int64, err error) {
	if w.gathered > 0 {
		w.endPages()
	}
	if w.groupRows > 0 {
		w.endGroup()
	}
	for _, file := range w.files {
		err = cmp.Or(err, file.close(w.rows))
	}
	w.columns, w.files, w.encoder = nil, nil, pageEncoder{}
	return w.rows, err
}
