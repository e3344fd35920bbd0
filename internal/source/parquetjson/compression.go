package parquetjson

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// maxWindow is how far back the compression of a page on disk may refer. Writers stay well below it.
const maxWindow = 8 << 20

var errPageSize = errors.New("a page does not have the size that its header states")

// decoders are shared by the columns, which load their pages one at a time.
type decoders struct {
	gzip gzip.Reader
	zstd *zstd.Decoder
}

func (d *decoders) close() {
	if d.zstd != nil {
		d.zstd.Close()
	}
}

// load decompresses storedSize bytes of body into a storage. After a failure the result is empty.
func (r *Reader) load(s *storage, body io.Reader, codec format.CompressionCodec, storedSize, size int) pageData {
	data := pageData{reader: r}
	var err error
	switch {
	case size == 0:
	case r.canAfford(s.buf, size+max(storedSize-cap(r.compressed), 0)) || size <= diskBuffer || codec == format.Lz4Raw:
		s.buf = r.resize(s.buf, size)
		data.next = s.buf
		err = r.decompress(s.buf, body, codec, storedSize)
	default:
		err = r.decompressToDisk(s, body, codec, size)
		data.file = s.file
		data.end = int64(size)
	}
	r.fail(err)
	if r.err != nil {
		return pageData{reader: r}
	}
	return data
}

// decompress fills page.
func (r *Reader) decompress(page []byte, body io.Reader, codec format.CompressionCodec, storedSize int) error {
	if codec != format.Snappy && codec != format.Lz4Raw {
		stream, err := r.decoders.open(body, codec)
		if err == nil {
			_, err = io.ReadFull(stream, page)
		}
		return err
	}
	// The libraries of these two decode whole blocks.
	r.compressed = r.resize(r.compressed, storedSize)
	if _, err := io.ReadFull(body, r.compressed); err != nil {
		return err
	}
	var size int
	var err error
	if codec == format.Lz4Raw {
		size, err = lz4.UncompressBlock(r.compressed, page)
	} else {
		size, err = s2.DecodedLen(r.compressed)
		if size == len(page) {
			_, err = s2.Decode(page, r.compressed)
		}
	}
	if err == nil && size != len(page) {
		return errPageSize
	}
	return err
}

func (r *Reader) decompressToDisk(s *storage, body io.Reader, codec format.CompressionCodec, size int) error {
	stream, err := r.decoders.open(body, codec)
	if err != nil {
		return err
	}
	s.buf = s.buf[:0]
	out := &storageWriter{storage: s}
	if err := out.moveToDisk(); err != nil {
		return err
	}
	if _, err := io.CopyN(out, stream, int64(size)); err != nil {
		return err
	}
	return out.flush()
}

// open returns the decompressed bytes of body.
func (d *decoders) open(body io.Reader, codec format.CompressionCodec) (io.Reader, error) {
	switch codec {
	case format.Uncompressed:
		return body, nil
	case format.Snappy:
		return newSnappyReader(body)
	case format.Gzip:
		return &d.gzip, d.gzip.Reset(body)
	case format.Brotli:
		return brotli.NewReader(body), nil
	case format.Zstd:
		if d.zstd != nil {
			return d.zstd, d.zstd.Reset(body)
		}
		var err error
		d.zstd, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		return d.zstd, err
	default:
		return nil, fmt.Errorf("it is compressed with %v: write it with Snappy, zstd or gzip", codec)
	}
}

// A snappyReader decodes one Snappy block as a stream, which no library does.
// The format is described in format_description.txt of github.com/google/snappy.
type snappyReader struct {
	in      *bufio.Reader
	decoded []byte // its end has not been read yet, and the rest is what copies refer to
	unread  int
	literal int // bytes of the current literal that are still in in
}

// snappyWindow is how much a snappyReader keeps. Snappy's own encoder refers back 64 KiB at most.
const snappyWindow = 1 << 20

func newSnappyReader(block io.Reader) (io.Reader, error) {
	r := &snappyReader{in: bufio.NewReaderSize(block, diskBuffer), decoded: make([]byte, 0, 2*snappyWindow+2*diskBuffer)}
	_, err := binary.ReadUvarint(r.in) // the decoded size
	return r, err
}

func (r *snappyReader) Read(p []byte) (int, error) {
	if r.unread == 0 {
		if len(r.decoded) > 2*snappyWindow {
			r.decoded = append(r.decoded[:0], r.decoded[len(r.decoded)-snappyWindow:]...)
		}
		before := len(r.decoded)
		var err error
		for err == nil && len(r.decoded)-before < diskBuffer {
			err = r.decodeElement()
		}
		r.unread = len(r.decoded) - before
		if r.unread == 0 || err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
	}
	n := copy(p, r.decoded[len(r.decoded)-r.unread:])
	r.unread -= n
	return n, nil
}

// decodeElement decodes a copy, the length of a literal, or some of that literal.
func (r *snappyReader) decodeElement() error {
	if r.literal > 0 {
		end := len(r.decoded)
		n, err := r.in.Read(r.decoded[end : end+min(r.literal, diskBuffer)])
		r.decoded = r.decoded[:end+n]
		r.literal -= n
		return err
	}
	tag, err := r.in.ReadByte()
	if err != nil {
		return err
	}
	length := int(tag>>2) + 1
	var distance int
	switch tag & 3 {
	case 0:
		const longestInTag = 60 // a larger length says how many bytes hold the real one
		if length > longestInTag {
			length, err = r.readNumber(length - longestInTag)
			length++
		}
		r.literal = length
		return err
	case 1:
		length = 4 + int(tag>>2&7)
		distance, err = r.readNumber(1)
		distance |= int(tag>>5) << 8
	case 2:
		distance, err = r.readNumber(2)
	default:
		distance, err = r.readNumber(4)
	}
	if err != nil {
		return err
	}
	if distance == 0 || distance > len(r.decoded) {
		return errors.New("a Snappy page is damaged, or needs more --memory")
	}
	for length > 0 { // a copy may overlap what it writes
		start := len(r.decoded) - distance
		n := min(length, distance)
		r.decoded = append(r.decoded, r.decoded[start:start+n]...)
		length -= n
	}
	return nil
}

// readNumber reads a little-endian number of size bytes.
func (r *snappyReader) readNumber(size int) (number int, err error) {
	for i := 0; i < size && err == nil; i++ {
		var b byte
		b, err = r.in.ReadByte()
		number |= int(b) << (8 * i)
	}
	return number, err
}
