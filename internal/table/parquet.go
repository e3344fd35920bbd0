package table

import (
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/textid"
)

// These divide a Parquet writer's memory. It gathers rows until they make a page of
// each column. It then keeps the pages until its memory is full, and writes them as a row group.
const (
	// More memory than this would make row groups too large for readers to share out.
	maxParquetMemory = 128 << 20
	// The open pages of all columns take a sixteenth of the memory, but no more than suits the core's cache.
	pagesShare   = 16
	maxPagesSize = 512 << 10
	// One dictionary may take an eighth, and as much again while it is compressed.
	dictionaryShare   = 8
	maxDictionarySize = 8 << 20
)

// A parquetWriter encodes and compresses each column once, and writes the
// result to every file that has that column.
type parquetWriter struct {
	columns []parquetColumn
	files   []*parquetFile
	encoder pageEncoder
	datestr Value // of every row, if the last column is Datestr

	pagesSize int // the bytes of values that make a page of each column
	room      int // what the columns may hold

	gathered        int   // the bytes of values not yet in a page
	pageRows        int32 // and their rows
	groupRows, rows int64
}

func newParquetWriter(f Format, memory int, outputs []Output) *parquetWriter {
	memory = min(memory, maxParquetMemory)
	var datestr Value
	if f.IsIceberg() && !outputs[0].Schema.Unpartitioned {
		datestr.Text = []byte(outputs[0].Day.String())
		outputs = slices.Clone(outputs)
		for i := range outputs {
			outputs[i].Schema = outputs[i].Schema.WithDatestr()
		}
	}
	whole := outputs[0].Schema
	w := &parquetWriter{
		datestr:   datestr,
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
	columns := w.columns[:len(row)]
	repeated := row[0].Repeated
	size := 4 * len(row) // a dictionary index for each value
	for i := range row {
		value, c := &row[i], &columns[i]
		switch {
		case c.kind.isNull(value):
			c.nulls = append(c.nulls, w.pageRows)
			continue
		case c.plain:
			size += c.addValue(value)
			continue
		case i < repeated && len(c.indexes) > 0:
			c.indexes = append(c.indexes, c.indexes[len(c.indexes)-1])
			continue
		}
		var id textid.ID
		code, hasCode := c.kind.codeOf(value)
		switch {
		case hasCode && c.dictionary.direct.covers(code, c.dictionarySize):
			id = directID(code)
		case c.kind == String:
			id = textid.Of(escapeNull(value.Text))
		default:
			id = textid.OfNumber(uint64(value.Number))
		}
		// A small dictionary is in the cache, so there is no gain in looking values up together.
		if c.dictionary.entries < cachedEntries {
			if index, known := c.dictionary.get(id); known {
				c.indexes = append(c.indexes, int32(index))
				continue
			}
		}
		size += c.addPending(id, value)
	}
	w.pageRows++
	w.gathered += size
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
	if w.datestr.Text != nil {
		w.columns[len(w.columns)-1].fillPage(&w.datestr, int(w.pageRows))
	}
	for i := range w.columns {
		w.columns[i].endPage(&w.encoder, int(w.pageRows))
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
	if w.gathered > 0 {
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
