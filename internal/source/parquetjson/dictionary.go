package parquetjson

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/format"
)

// A dictionary holds the values of a dictionary page, as JSON.
type dictionary struct {
	text     storage
	isOnDisk bool
	ends     []byte // where each value ends in text, as 4 bytes
}

func (c *column) loadDictionary(data *pageData, count int) error {
	r, d := c.reader, &c.dictionary
	if count < 0 || count > data.size() || c.typ == format.Boolean {
		return errPageHeader
	}
	d.ends = r.resize(d.ends, 4*count)
	// As JSON, a text is about as large as it was, and a number or a time up to four times.
	estimate := data.size()
	if c.width > 0 {
		estimate *= 4
	}
	out := d.text.newWriter(r, estimate)
	var value []byte
	for i := 0; i < count && r.err == nil; i++ {
		value = c.format(value[:0], c.plainValue(data))
		if _, err := out.Write(value); err != nil {
			return err
		}
		binary.LittleEndian.PutUint32(d.ends[4*i:], uint32(out.size))
	}
	d.isOnDisk = out.file != nil
	return out.flush()
}

func (d *dictionary) append(r *Reader, text []byte, index int) []byte {
	if index >= len(d.ends)/4 {
		r.fail(errors.New("a value is not in its dictionary"))
		return text
	}
	var start uint32
	if index > 0 {
		start = binary.LittleEndian.Uint32(d.ends[4*(index-1):])
	}
	end := binary.LittleEndian.Uint32(d.ends[4*index:])
	if !d.isOnDisk {
		return append(text, d.text.buf[start:end]...)
	}
	length := len(text)
	text = append(text, make([]byte, end-start)...)
	_, err := d.text.file.ReadAt(text[length:], int64(start))
	r.fail(err)
	return text
}
