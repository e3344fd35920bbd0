package table

import (
	"cmp"

	"github.com/clickmill/clickmill/internal/textid"
)

// How a Parquet writer's memory is shared out. Rows are gathered until they
// make a page of each column, pages until memory is full: that is a row group.
const (
	// More memory than this would make row groups too large for readers to share out.
	maxParquetMemory = 128 << 20
	// The pages being gathered take this part of memory, and stay near the core's cache.
	pagesShare, maxPagesSize = 16, 512 << 10
	// One dictionary takes this part and at most a page, and as much again while it is compressed.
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

	gathered        int   // the bytes of values not yet in a page
	pageRows        int32 // and their rows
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
	columns, same, size := w.columns[:len(row)], row[0].Same, 4*len(row)
	for i := range row {
		var id textid.ID
		cell, c := &row[i], &columns[i]
		switch {
		case c.kind.isNull(cell):
			c.nulls = append(c.nulls, w.pageRows)
			continue
		case c.plain:
			size += c.addValue(cell)
			continue
		case i < same && len(c.indexes) > 0:
			c.indexes = append(c.indexes, c.indexes[len(c.indexes)-1])
			continue
		case c.kind == String:
			id = textid.Of(unlikeNull(cell.Text))
		default:
			id = textid.OfNumber(uint64(cell.Number))
		}
		if c.dictionary.entries() < cachedEntries {
			if index, known := c.dictionary.indexes.Get(id); known {
				c.indexes = append(c.indexes, int32(index))
				continue
			}
		}
		size += c.addUnknown(id, cell)
	}
	w.pageRows++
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
		w.columns[i].endPage(&w.encoder, int(w.pageRows))
	}
	w.groupRows, w.pageRows, w.gathered = w.groupRows+int64(w.pageRows), 0, 0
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
