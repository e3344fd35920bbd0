package source

import (
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clickmill/clickmill/internal/source/parquetjson"
	"github.com/clickmill/clickmill/internal/source/unpack"
)

// Unreadable is the error for a file whose own content is at fault. It is no reason to stop a run.
type Unreadable = unpack.Unreadable

// A content is the text that a file holds: decompressed, and in UTF-8. Offsets
// and digests are those of this text, so they are the same however the file is stored.
type content struct {
	text     io.Reader
	stream   *unpack.Stream // what the text is made from
	stored   *storedFile
	isMember bool                // stored is its archive, which stays open for the next member
	parquet  *parquetjson.Reader // nil unless it is a Parquet file
	layers   []string            // the names of the steps from the stored file to the text
}

// openContent opens a file at its start. The caller expects to stop reading at likelyEnd, unless that is zero.
func (r *Reader) openContent(ctx context.Context, split *Split, likelyEnd int64) (*content, error) {
	if split.Fault != "" {
		return nil, &Unreadable{Reason: split.Fault}
	}
	var c content
	var err error
	if split.Member != nil {
		c.stored, c.stream, err = r.openMember(ctx, split.Member)
		c.isMember = true
	} else {
		c.stored, c.stream, err = r.openFile(ctx, split, likelyEnd)
	}
	if err == nil {
		err = c.decode(r.options, r.memory)
	}
	if err != nil {
		c.close()
		return nil, c.stored.explain(err)
	}
	return &c, nil
}

// openFile returns the decompressed bytes of a file that is in no archive.
func (r *Reader) openFile(ctx context.Context, split *Split, likelyEnd int64) (*storedFile, *unpack.Stream, error) {
	stored := &storedFile{ctx: ctx, open: r.open, file: split.File, likelyEnd: likelyEnd}
	data := stored.section()
	if split.prefetched != nil {
		data = io.NewSectionReader(bytes.NewReader(split.prefetched), 0, split.Size)
	}
	stream := unpack.Open(data, r.memory)
	return stored, stream, stream.Decompress()
}

// decode chooses how the decompressed bytes become text.
func (c *content) decode(options *Options, memory int) error {
	c.text = c.stream
	c.layers = c.stream.Layers
	archive, err := c.stream.ArchiveFormat()
	if err != nil {
		return err
	}
	if archive != "" {
		return ErrArchive
	}
	start, err := c.stream.Peek(len(parquetjson.Magic) + 1)
	if err != nil {
		return err
	}
	charset, err := options.charset()
	switch {
	case err != nil:
		return err
	case isParquet(start):
		return c.decodeParquet(memory)
	case bytes.HasPrefix(start, []byte("\xFF\xFE")), bytes.HasPrefix(start, []byte("\xFE\xFF")):
		utf16 := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
		c.addLayer("UTF-16", transform.NewReader(c.stream, utf16.NewDecoder()))
	case charset != nil && !bytes.HasPrefix(start, byteOrderMark):
		c.addLayer(options.Encoding, transform.NewReader(c.stream, charset.NewDecoder()))
	}
	return nil
}

// isParquet tells a Parquet file from a text that begins with the same letters: the magic is followed by Thrift's control bytes.
func isParquet(start []byte) bool {
	rest, hasMagic := bytes.CutPrefix(start, []byte(parquetjson.Magic))
	return hasMagic && len(rest) > 0 && rest[0] < ' '
}

func (c *content) decodeParquet(memory int) error {
	file, err := c.stream.RandomAccess()
	if err != nil {
		return err
	}
	c.stored.likelyEnd = 0 // the columns are read in turns, all over the file
	c.parquet, err = parquetjson.NewReader(file, memory)
	if err != nil {
		return err
	}
	c.addLayer("Parquet", c.parquet)
	return nil
}

func (c *content) addLayer(name string, text io.Reader) {
	c.layers = append(c.layers, name)
	c.text = text
}

// seekable reports whether the text can be read from any offset.
func (c *content) seekable() bool { return c.stream.Seekable() && c.text == io.Reader(c.stream) }

// seek goes to an offset of a seekable text. The caller expects to stop reading at likelyEnd.
func (c *content) seek(offset, likelyEnd int64) error {
	if !c.isMember {
		c.stored.likelyEnd = likelyEnd
	}
	return c.stream.SkipTo(offset)
}

func (c *content) Read(p []byte) (int, error) {
	n, err := c.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = c.stored.explain(err)
	}
	return n, err
}

func (c *content) close() {
	if c.parquet != nil {
		c.parquet.Close()
	}
	if c.stream != nil {
		c.stream.Close()
	}
	if !c.isMember {
		c.stored.close()
	}
}
