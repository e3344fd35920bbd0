package parquetjson

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/clickmill/clickmill/internal/source/unpack"
)

// diskBuffer is how much is read or written at a time, of a page that is on disk.
const diskBuffer = 16 << 10

// A storage holds one page or dictionary after another: in memory if that has room, and otherwise in a temporary file.
type storage struct {
	buf  []byte
	file *unpack.TempFile
}

func (s *storage) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// A storageWriter replaces the content of a storage.
type storageWriter struct {
	storage *storage
	size    int
	file    *bufio.Writer // nil while the content fits in storage.buf
}

// newWriter returns a writer that stays in memory for up to size bytes, if r can afford those.
func (s *storage) newWriter(r *Reader, size int) *storageWriter {
	if r.canAfford(s.buf, size) {
		s.buf = r.resize(s.buf, size)
	}
	s.buf = s.buf[:0]
	return &storageWriter{storage: s}
}

func (w *storageWriter) Write(p []byte) (int, error) {
	s := w.storage
	w.size += len(p)
	if w.size > math.MaxInt32 {
		return 0, errors.New("a dictionary is over 2 GiB")
	}
	if w.file == nil && w.size <= cap(s.buf) {
		s.buf = append(s.buf, p...)
		return len(p), nil
	}
	if w.file == nil {
		if err := w.moveToDisk(); err != nil {
			return 0, err
		}
	}
	return w.file.Write(p)
}

func (w *storageWriter) moveToDisk() (err error) {
	s := w.storage
	if s.file == nil {
		s.file, err = unpack.NewTempFile()
		if err != nil {
			return err
		}
	}
	w.file = bufio.NewWriterSize(io.NewOffsetWriter(s.file, 0), diskBuffer)
	_, err = w.file.Write(s.buf)
	return err
}

func (w *storageWriter) flush() error {
	if w.file == nil {
		return nil
	}
	return w.file.Flush()
}

// pageData reads a decompressed page, or a part of one, from memory or from disk.
type pageData struct {
	reader *Reader
	next   []byte // the next bytes; all of them unless there is a file

	file        io.ReaderAt
	offset, end int64 // of what comes after next
	buf         []byte
}

var errShortPage = errors.New("a page is shorter than its values")

func (d *pageData) size() int { return len(d.next) + int(d.end-d.offset) }

// take returns the next n bytes, which are valid until the next call. If there are not that many, it fails and returns zeros.
func (d *pageData) take(n int) []byte {
	if n > len(d.next) {
		d.refill(n)
	}
	taken := d.next[:n]
	d.next = d.next[n:]
	return taken
}

func (d *pageData) refill(n int) {
	if n > d.size() {
		d.reader.fail(errShortPage)
		d.next = make([]byte, n)
		return
	}
	start := d.offset - int64(len(d.next))
	size := min(max(n, diskBuffer), d.size())
	if size > cap(d.buf) {
		d.buf = make([]byte, size)
	}
	d.next = d.buf[:size]
	d.offset = start + int64(size)
	_, err := d.file.ReadAt(d.next, start)
	d.reader.fail(err)
}

// takeSize reads the size that stands before a text or a block of levels.
func (d *pageData) takeSize() int {
	size := int(binary.LittleEndian.Uint32(d.take(4)))
	if size > d.size() {
		d.reader.fail(errShortPage)
		return 0
	}
	return size
}

// cut passes the next n bytes, which must be there, and returns them to be read on their own.
func (d *pageData) cut(n int) pageData {
	if d.file == nil {
		return pageData{reader: d.reader, next: d.take(n)}
	}
	start := d.offset - int64(len(d.next))
	d.next = nil
	d.offset = start + int64(n)
	return pageData{reader: d.reader, file: d.file, offset: start, end: d.offset}
}

// ReadByte implements io.ByteReader.
func (d *pageData) ReadByte() (byte, error) { return d.take(1)[0], d.reader.err }
