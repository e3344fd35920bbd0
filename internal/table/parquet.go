package table

import (
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// These divide a Parquet writer's memory. It gathers rows until they make a page of
// each column. It then keeps the pages until its memory is full, and writes them as a row group.
const (
	// Less memory than this would make row groups of a few rows.
	minParquetMemory = 2 << 20
	// More memory than this would make row groups too large for readers to share out.
	maxParquetMemory = 128 << 20
	// The open pages of all columns take a thirty-second of the memory, up to a size that compresses well.
	pagesShare   = 32
	maxPagesSize = 2 << 20
	// One dictionary may take an eighth, and as much again while it is compressed.
	dictionaryShare   = 8
	maxDictionarySize = 8 << 20
)

// A parquetWriter encodes and compresses each column once, and writes the
// result to every file that has that column.
type parquetWriter struct {
	columns []parquetColumn
	filled  []*parquetColumn // those whose values come with the rows
	batch   batch
	files   []*parquetFile
	encoder pageEncoder

	pagesSize int // the bytes of values that make a page of each column
	room      int // what the columns may hold

	gathered        int // the bytes of values not yet in a page
	pageRows        int // and their rows
	groupRows, rows int64
}

func newParquetWriter(f Format, memory int, outputs []Output) *parquetWriter {
	memory = min(max(memory, minParquetMemory), maxParquetMemory)
	rowColumns := len(outputs[0].Schema.Columns)
	if f.IsIceberg() {
		outputs = slices.Clone(outputs)
		for i := range outputs {
			outputs[i].Schema = outputs[i].Schema.WithDatestr()
		}
	}
	whole := outputs[0].Schema
	w := &parquetWriter{
		columns:   make([]parquetColumn, len(whole.Columns)),
		encoder:   newPageEncoder(f.Compression),
		pagesSize: min(memory/pagesShare, maxPagesSize),
	}
	dictionarySize := min(memory/dictionaryShare, maxDictionarySize)
	// The rest is for the sinks, the batch, the encoder's buffers, and growth between two checks.
	w.room = memory - len(outputs)*sinkSize - batchMemory(len(whole.Columns)) - dictionarySize - 4*w.pagesSize
	for i, column := range whole.Columns {
		c := &w.columns[i]
		*c = parquetColumn{name: column.Name, kind: column.Type, position: i, dictionarySize: dictionarySize}
		switch {
		case i == rowColumns: // Datestr
			c.constant = []byte(outputs[0].Day.String())
		case column.Derive != nil:
			c.derived = &derivedColumn{source: &w.columns[whole.sourceOf(column)], derive: column.Derive}
		default:
			w.filled = append(w.filled, c)
		}
	}
	w.batch.reset()
	for _, output := range outputs {
		w.files = append(w.files, newParquetFile(output, whole))
	}
	return w
}

func (w *parquetWriter) Write(row []Value) {
	at, texts := uint(w.batch.rows)%batchRows, w.batch.texts
	repeated := row[0].Repeated
	if at == 0 {
		repeated = 0
	}
	for _, c := range w.filled {
		value := &row[c.position]
		switch {
		case c.position < repeated:
			c.batch[at] = c.batch[at-1]
		case value.Text == nil:
			c.batch[at] = batchValue{number: value.Number}
		default:
			start := len(texts)
			texts = bytesutil.Append(texts, value.Text)
			c.batch[at] = batchValue{value.Number, uint32(start), uint32(len(texts))}
		}
	}
	w.batch.texts = texts
	w.batch.rows++
	if w.batch.isFull() {
		w.endBatch()
	}
}

func (w *parquetWriter) endBatch() {
	for i := range w.columns {
		w.gathered += w.columns[i].addBatch(&w.batch)
	}
	w.pageRows += w.batch.rows
	w.batch.reset()
	if w.gathered >= w.pagesSize {
		w.endPages()
		if w.memoryUsed() > w.room {
			w.endGroup()
		}
	}
}

func (w *parquetWriter) memoryUsed() (size int) {
	for i := range w.columns {
		size += w.columns[i].memoryUsed()
	}
	return size
}

func (w *parquetWriter) endPages() {
	for i := range w.columns {
		w.columns[i].endPage(&w.encoder)
	}
	w.groupRows += int64(w.pageRows)
	w.pageRows = 0
	w.gathered = 0
}

func (w *parquetWriter) endGroup() {
	chunks := make([]chunk, len(w.columns))
	for i := range w.columns {
		chunks[i] = w.columns[i].endChunk(&w.encoder)
	}
	for _, file := range w.files {
		file.writeGroup(chunks, w.groupRows)
	}
	w.rows += w.groupRows
	w.groupRows = 0
	// The buffers are reused for the next row group, unless they would leave its pages little room.
	if w.memoryUsed() > w.room*7/8 {
		for i := range w.columns {
			w.columns[i].release()
		}
	}
}

func (w *parquetWriter) Close() (rows int64, err error) {
	if w.batch.rows > 0 {
		w.endBatch()
	}
	if w.pageRows > 0 {
		w.endPages()
	}
	if w.groupRows > 0 {
		w.endGroup()
	}
	for _, file := range w.files {
		err = cmp.Or(err, file.close(w.rows))
	}
	rows = w.rows
	*w = parquetWriter{} // frees the buffers
	return rows, err
}
