package unpack

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
)

// A Cursor opens the members of one file. It stays where the last member was,
// so that opening all in the order of their listing reads the file only once.
type Cursor struct {
	openFile func() *Stream
	archives []*Stream // the file, and then each archive on the way to the last member
	path     []Entry   // where each of archives[1:] is in the one before it
}

// NewCursor returns a cursor on the file that openFile opens, each time at its start.
func NewCursor(openFile func() *Stream) *Cursor { return &Cursor{openFile: openFile} }

// Open returns the decompressed bytes of the member at path. Close them before the next call.
func (c *Cursor) Open(path []Entry) (*Stream, error) {
	member, err := c.open(path)
	if err != nil {
		c.Close()
	}
	return member, err
}

func (c *Cursor) open(path []Entry) (*Stream, error) {
	c.closeFrom(c.reusable(path))
	if len(c.archives) == 0 {
		file := c.openFile()
		c.archives = append(c.archives, file)
		if err := file.Decompress(); err != nil {
			return nil, err
		}
	}
	for {
		depth := len(c.archives) - 1
		archive, entry := c.archives[depth], path[depth]
		if err := archive.SkipTo(entry.Offset); err != nil {
			return nil, explain(entry.format(), err)
		}
		inner, err := archive.openEntry(entry, archive)
		if err != nil || depth == len(path)-1 {
			return inner, err
		}
		c.archives = append(c.archives, inner)
		c.path = append(c.path, entry)
	}
}

// reusable returns how many of the open archives lie on path, and can still reach their next step of it.
func (c *Cursor) reusable(path []Entry) int {
	count := min(len(c.archives), len(path))
	for count > 0 {
		last := count - 1
		if slices.Equal(c.path[:last], path[:last]) && c.archives[last].canReach(path[last].Offset) {
			break
		}
		count--
	}
	return count
}

func (c *Cursor) closeFrom(depth int) {
	for _, archive := range slices.Backward(c.archives[depth:]) {
		archive.Close()
	}
	c.archives = c.archives[:depth]
	c.path = c.path[:max(depth-1, 0)]
}

// Close frees what is open. The cursor can be used again, and then starts over.
func (c *Cursor) Close() { c.closeFrom(0) }

func (e Entry) isZip() bool { return e.Zip.Method != "" }

func (e Entry) format() string {
	if e.isZip() {
		return "zip"
	}
	return "tar"
}

// openEntry returns the decompressed bytes of a member of s. Data is at its first byte.
func (s *Stream) openEntry(entry Entry, data io.Reader) (*Stream, error) {
	member := &Stream{Layers: append(slices.Clip(s.Layers), entry.format()), memory: s.memory}
	var err error
	if entry.isZip() {
		data, err = member.unzip(entry.Zip, data)
	} else if s.Seekable() {
		member.seekable = io.NewSectionReader(s.seekable, entry.Offset, entry.Size)
	}
	if err == nil {
		checked := &checkedReader{in: data, entry: entry, left: entry.Size}
		member.readFrom(&explainingReader{in: checked, format: entry.format()})
		err = member.Decompress()
	}
	if err != nil {
		member.Close()
		return nil, explain(entry.format(), err)
	}
	return member, nil
}

// zipMethodNames has the methods that can be read, by their numbers in PKWARE's APPNOTE.
var zipMethodNames = map[uint16]string{zip.Store: "store", zip.Deflate: "deflate", 12: "bzip2", 93: "zstd", 95: "xz"}

var flateReaders = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// unzip undoes the zip's own compression of a member.
func (s *Stream) unzip(entry ZipEntry, data io.Reader) (io.Reader, error) {
	s.readFrom(io.LimitReader(data, entry.CompressedSize))
	if entry.Method == "deflate" {
		reader := flateReaders.Get().(io.Reader)
		s.onClose(func() { flateReaders.Put(reader) })
		return reader, reader.(flate.Resetter).Reset(s.buffer, nil)
	}
	for _, c := range codecs {
		if c.name == entry.Method {
			return c.open(s)
		}
	}
	return s.buffer, nil
}

// A checkedReader reads a member, and fails unless it has the size and checksum that its archive states.
type checkedReader struct {
	in    io.Reader
	entry Entry
	left  int64
	crc   uint32
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		if r.crc != r.entry.Zip.CRC {
			return 0, zip.ErrChecksum
		}
		return 0, io.EOF
	}
	n, err := r.in.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	if r.entry.isZip() {
		r.crc = crc32.Update(r.crc, crc32.IEEETable, p[:n])
	}
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if r.left > 0 {
		return n, io.ErrUnexpectedEOF
	}
	return n, nil
}
