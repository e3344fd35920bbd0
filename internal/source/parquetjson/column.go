package parquetjson

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clickmill/clickmill/internal/logformat"
)

const (
	maxPageHeader = 16 << 20 // some writers put whole values in its statistics
	// columnOverhead is about what a column takes before it has a page.
	columnOverhead = 1 << 10
)

// A column walks the entries of one leaf of the schema, a page at a time.
type column struct {
	// The levels of the next entry. After the last of a row group they are zero.
	definition, repetition uint32

	reader *Reader
	leaf   *field
	typ    format.Type
	width  int // of a value in the PLAIN encoding; 0 if it varies
	format formatter

	codec       format.CompressionCodec
	nextPage    int64 // its offset in the file
	inChunk     int64 // entries after the current page
	inPage      int32 // entries after the next one
	hasEnded    bool
	definitions hybridDecoder
	repetitions hybridDecoder
	values      pageData
	usesNumbers bool // the values are booleans or places in the dictionary, and numbers decodes them
	numbers     hybridDecoder
	dictionary  dictionary

	page, levels storage
	plain        []byte // the page's values, if they had to be converted to PLAIN
}

var (
	errShortColumn = errors.New("a column has fewer values than there are rows")
	errPageHeader  = errors.New("a page's header is not valid")
)

func (r *Reader) addColumn(leaf *field, element *format.SchemaElement) error {
	c := &column{reader: r, leaf: leaf, typ: element.Type.V}
	switch c.typ {
	case format.Boolean, format.ByteArray:
	case format.Int32, format.Float:
		c.width = 4
	case format.Int64, format.Double:
		c.width = 8
	case format.Int96:
		c.width = 12
	case format.FixedLenByteArray:
		c.width = int(element.TypeLength.V)
		if c.width <= 0 || c.width > logformat.MaxLine {
			return errSchema
		}
	default:
		return errSchema
	}
	r.memory -= columnOverhead
	if r.memory < 0 {
		return errMemory
	}
	c.format = formatterOf(element)
	leaf.shape = shapeLeaf
	leaf.columns = []*column{c}
	return nil
}

// beginChunk goes to the column's first entry in a row group.
func (c *column) beginChunk(chunk *format.ColumnMetaData) {
	c.codec = chunk.Codec
	c.nextPage = chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 && (chunk.DictionaryPageOffset < c.nextPage || c.nextPage == 0) {
		c.nextPage = chunk.DictionaryPageOffset
	}
	c.inChunk = chunk.NumValues
	c.inPage = 0
	c.hasEnded = false
	c.dictionary.ends = c.dictionary.ends[:0]
	c.advance()
}

// advance goes to the next entry. The value of the current one, if it has any, must have been read.
func (c *column) advance() {
	if c.inPage == 0 && !c.loadEntries() {
		c.definition = 0
		c.repetition = 0
		return
	}
	c.inPage--
	if c.leaf.definition > 0 {
		c.definition = c.definitions.next()
	}
	if c.leaf.repetition > 0 {
		c.repetition = c.repetitions.next()
	}
}

// loadEntries loads pages until one has entries, and reports whether there was such a page.
func (c *column) loadEntries() bool {
	if c.hasEnded {
		c.reader.fail(errShortColumn)
	}
	for c.reader.err == nil && c.inPage == 0 && c.inChunk > 0 {
		c.reader.fail(c.loadPage())
	}
	c.hasEnded = c.inPage == 0 || c.reader.err != nil
	return !c.hasEnded
}

// appendValue appends the value of the next entry as JSON, and advances.
func (c *column) appendValue(text []byte) []byte {
	switch {
	case c.hasEnded:
	case !c.usesNumbers:
		text = c.format(text, c.plainValue(&c.values))
	case c.typ != format.Boolean:
		text = c.dictionary.append(c.reader, text, int(c.numbers.next()))
	case c.numbers.next() == 0:
		text = append(text, "false"...)
	default:
		text = append(text, "true"...)
	}
	c.advance()
	return text
}

// plainValue reads a value in the PLAIN encoding. Of a long one it returns only enough to get its row rejected.
func (c *column) plainValue(data *pageData) []byte {
	if c.width > 0 {
		return data.take(c.width)
	}
	size := data.takeSize()
	if size <= logformat.MaxLine {
		return data.take(size)
	}
	long := data.cut(size)
	return long.take(logformat.MaxLine)
}

func (c *column) loadPage() error {
	r := c.reader
	if c.nextPage < 0 || c.nextPage > r.file.Size() {
		return errPageHeader
	}
	r.in.Reset(io.NewSectionReader(r.file, c.nextPage, r.file.Size()-c.nextPage))
	headerData := &io.LimitedReader{R: r.in, N: maxPageHeader}
	var header format.PageHeader
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(headerData)).Decode(&header); err != nil {
		return fmt.Errorf("%w: %w", errPageHeader, err)
	}
	c.nextPage += maxPageHeader - headerData.N + int64(header.CompressedPageSize)
	if header.CompressedPageSize < 0 || header.UncompressedPageSize < 0 || c.nextPage > r.file.Size() {
		return errPageHeader
	}
	body := io.LimitReader(r.in, int64(header.CompressedPageSize))
	if header.CRC == 0 {
		return c.loadBody(&header, body)
	}
	checksum := crc32.NewIEEE()
	body = io.TeeReader(body, checksum)
	if err := c.loadBody(&header, body); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, body); err != nil {
		return err
	}
	if checksum.Sum32() != uint32(header.CRC) {
		return errors.New("a page's checksum is wrong")
	}
	return nil
}

func (c *column) loadBody(header *format.PageHeader, body io.Reader) error {
	r := c.reader
	storedSize, size := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	switch header.Type {
	case format.DictionaryPage:
		data := r.load(&c.page, body, c.codec, storedSize, size)
		return c.loadDictionary(&data, int(header.DictionaryPageHeader.V.NumValues))

	case format.DataPage: // the levels, each after its size, are compressed with the values
		h := &header.DataPageHeader.V
		c.values = r.load(&c.page, body, c.codec, storedSize, size)
		if c.leaf.repetition > 0 && h.RepetitionLevelEncoding != format.RLE || c.leaf.definition > 0 && h.DefinitionLevelEncoding != format.RLE {
			return errors.New("its levels are in the encoding that Parquet 1.0 replaced")
		}
		if c.leaf.repetition > 0 {
			c.repetitions.reset(c.values.cut(c.values.takeSize()), bits.Len32(c.leaf.repetition))
		}
		if c.leaf.definition > 0 {
			c.definitions.reset(c.values.cut(c.values.takeSize()), bits.Len32(c.leaf.definition))
		}
		return c.beginValues(h.Encoding, h.NumValues)

	case format.DataPageV2: // the levels come first, and are not compressed
		h := &header.DataPageHeaderV2.V
		repetitionSize, definitionSize := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
		levelsSize := repetitionSize + definitionSize
		if repetitionSize < 0 || definitionSize < 0 || levelsSize > min(storedSize, size) {
			return errPageHeader
		}
		levels := r.load(&c.levels, body, format.Uncompressed, levelsSize, levelsSize)
		c.repetitions.reset(levels.cut(repetitionSize), bits.Len32(c.leaf.repetition))
		c.definitions.reset(levels, bits.Len32(c.leaf.definition))
		codec := c.codec
		if h.IsCompressed.Valid && !h.IsCompressed.V {
			codec = format.Uncompressed
		}
		c.values = r.load(&c.page, body, codec, storedSize-levelsSize, size-levelsSize)
		return c.beginValues(h.Encoding, h.NumValues)

	default: // an index
		return nil
	}
}

// beginValues prepares to decode c.values.
func (c *column) beginValues(encoding format.Encoding, entries int32) error {
	if entries < 0 {
		return errPageHeader
	}
	c.inPage = entries
	c.inChunk -= int64(entries)
	c.usesNumbers = true
	isBoolean := c.typ == format.Boolean
	switch {
	case c.values.size() == 0: // all are null
		c.usesNumbers = false
	case isBoolean && encoding == format.Plain:
		c.numbers.reset(c.values, 1)
		c.numbers.packed = int(entries)
	case isBoolean && encoding == format.RLE:
		c.numbers.reset(c.values.cut(c.values.takeSize()), 1)
	case !isBoolean && (encoding == format.RLEDictionary || encoding == format.PlainDictionary): //nolint:staticcheck // older writers still use PlainDictionary
		width := int(c.values.take(1)[0])
		if width > 32 {
			return errPageHeader
		}
		c.numbers.reset(c.values, width)
	case encoding == format.Plain:
		c.usesNumbers = false
	default:
		c.usesNumbers = false
		return c.convertToPlain(encoding, int(entries))
	}
	return nil
}

func (c *column) close() {
	c.page.close()
	c.levels.close()
	c.dictionary.text.close()
}
