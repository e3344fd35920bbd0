// Package parquetjson reads the rows of a Parquet file as JSON Lines, so that
// every producer that is known as JSON is known as Parquet too.
//
// It reads pages itself, because a page may be larger than --memory: some writers
// put a whole column of a row group in one. Libraries hold a page of each column.
package parquetjson

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/source/unpack"
)

// Magic is what a Parquet file begins and ends with.
const Magic = "PAR1"

const (
	// batchSize is about how much text is made at a time.
	batchSize = 32 << 10
	// maxDropped is how much of one row is read and dropped before the file is given up.
	maxDropped = 64 << 20
)

// A Reader reads the rows of one file.
type Reader struct {
	file      *io.SectionReader
	in        *bufio.Reader // of the page that is being loaded
	root      *field
	columns   []*column
	rowGroups []format.RowGroup // those that have not been begun
	rowsLeft  int64             // in the current row group

	memory     int // what is left of it
	reserve    int // the part of memory that only buffers which can't move to disk may take
	compressed []byte
	decoders   decoders

	text     []byte // rows that have been made
	textRead int
	rowStart int // in text
	dropped  int // bytes of the current row, which is too long

	// err is the first failure. Decoding goes on with zeros after it, and stops at the end of the row.
	err error
}

var errMemory = &unpack.Unreadable{Reason: "its Parquet footer or pages are too large for this --memory"}

// NewReader reads a file's footer. Its buffers stay within memory bytes. An error that is the file's fault is an *unpack.Unreadable.
func NewReader(file *io.SectionReader, memory int) (*Reader, error) {
	r := &Reader{file: file, in: bufio.NewReader(nil), memory: memory, reserve: memory / 3}
	metadata, err := r.readFooter()
	if err == nil {
		r.rowGroups = metadata.RowGroups
		err = r.readSchema(metadata.Schema)
	}
	if err != nil {
		return nil, explain(err)
	}
	return r, nil
}

// explain blames the file for an error, unless it is that of a temporary file or has a reason already.
func explain(err error) error {
	if errors.As(err, new(*unpack.Unreadable)) || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return &unpack.Unreadable{Reason: fmt.Sprintf("its Parquet data can't be read (%v)", err)}
}

func (r *Reader) readFooter() (*format.FileMetaData, error) {
	var trailer [4 + len(Magic)]byte // the footer's size, and the magic
	footerEnd := r.file.Size() - int64(len(trailer))
	if footerEnd > 0 {
		if _, err := r.file.ReadAt(trailer[:], footerEnd); err != nil {
			return nil, err
		}
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	if string(trailer[4:]) != Magic || size > footerEnd {
		return nil, &unpack.Unreadable{Reason: "its Parquet footer is missing: it is cut short, or still being written"}
	}
	const decodedPerByte = 8 // about how much memory a byte of the footer takes once it is decoded
	if size*decodedPerByte > int64(r.memory) {
		return nil, errMemory
	}
	r.memory -= int(size * decodedPerByte)
	footer := make([]byte, size)
	if _, err := r.file.ReadAt(footer, footerEnd-size); err != nil {
		return nil, err
	}
	var metadata format.FileMetaData
	err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&metadata)
	return &metadata, err
}

func (r *Reader) fail(err error) {
	if r.err == nil && err != nil {
		r.err = explain(err)
	}
}

// canAfford reports whether buf can grow to size without touching the reserve.
func (r *Reader) canAfford(buf []byte, size int) bool {
	return size <= cap(buf) || size-cap(buf) <= r.memory-r.reserve
}

// resize returns a buffer of the given size in place of buf, with any content. If memory does not allow that, it fails and returns nil.
func (r *Reader) resize(buf []byte, size int) []byte {
	if size <= cap(buf) {
		return buf[:size]
	}
	if size-cap(buf) > r.memory {
		r.fail(errMemory)
		return nil
	}
	r.memory -= size - cap(buf)
	return make([]byte, size)
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.textRead == len(r.text) {
		r.text = r.text[:0]
		r.textRead = 0
		for len(r.text) < batchSize && r.nextRow() {
			r.appendRow()
		}
	}
	if r.err != nil {
		return 0, r.err
	}
	if len(r.text) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.text[r.textRead:])
	r.textRead += n
	return n, nil
}

// nextRow reports whether there is another row, and begins the row group that has it.
func (r *Reader) nextRow() bool {
	for r.err == nil && r.rowsLeft <= 0 && len(r.rowGroups) > 0 {
		group := &r.rowGroups[0]
		r.rowGroups = r.rowGroups[1:]
		if len(group.Columns) != len(r.columns) {
			r.fail(errors.New("a row group does not have the schema's columns"))
		}
		r.rowsLeft = group.NumRows
		for i := 0; r.err == nil && r.rowsLeft > 0 && i < len(r.columns); i++ {
			r.columns[i].beginChunk(&group.Columns[i].MetaData)
		}
	}
	return r.err == nil && r.rowsLeft > 0
}

func (r *Reader) appendRow() {
	r.rowStart = len(r.text)
	r.dropped = 0
	r.text = append(r.appendObject(r.text, r.root), '\n')
	r.rowsLeft--
	if r.rowsLeft == 0 && slices.ContainsFunc(r.columns, func(c *column) bool { return !c.hasEnded }) {
		r.fail(errors.New("a column has more values than there are rows"))
	}
}

// limitRow keeps only as much of a row as gets it rejected for its length.
func (r *Reader) limitRow(text []byte) []byte {
	limit := r.rowStart + logformat.MaxLine + 1
	if len(text) <= limit {
		return text
	}
	r.dropped += len(text) - limit
	if r.dropped > maxDropped {
		r.fail(errors.New("a row is far too long"))
	}
	return text[:limit]
}

// Close removes the reader's temporary files.
func (r *Reader) Close() {
	for _, c := range r.columns {
		c.close()
	}
	r.decoders.close()
}
