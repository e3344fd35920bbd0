package model

import (
	"unicode/utf8"

	"github.com/clickmill/clickmill/internal/bytesutil"
)

// AppendClean appends text with its control bytes, and the bytes that are not
// UTF-8, escaped as \xNN, so that it can break neither a row nor a terminal.
func AppendClean(dst, text []byte) []byte {
	const hex = "0123456789ABCDEF"
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r < ' ' || r == 0x7F || r == utf8.RuneError && size == 1 {
			dst = append(dst, '\\', 'x', hex[text[0]>>4], hex[text[0]&15])
		} else {
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

// A Cleaner cleans texts without allocating for each. What it returns is valid until Reset.
type Cleaner struct {
	texts      []byte
	attributes Attributes
}

// Reset frees the cleaner's space for the next line.
func (c *Cleaner) Reset() { c.texts = c.texts[:0] }

// Text returns text as AppendClean escapes it.
func (c *Cleaner) Text(text []byte) []byte {
	if bytesutil.Printable(text) {
		return text
	}
	start := len(c.texts)
	c.texts = AppendClean(c.texts, text)
	return c.texts[start:len(c.texts):len(c.texts)]
}

// Record cleans the texts and attributes of a freshly parsed record. That happens
// before the record is stored, so that values which look alike in a table also group
// alike. Extra and Payload hold texts that their parser has cleaned already.
func (c *Cleaner) Record(r *Record) {
	c.Reset()
	for _, text := range r.Texts() {
		if len(*text) > 0 {
			*text = c.Text(*text)
		}
	}
	if r.Attributes.arePrintable() {
		return
	}
	c.attributes = c.attributes[:0]
	for len(r.Attributes) > 0 {
		attribute, text, rest := r.Attributes.Cut()
		c.attributes = c.attributes.Add(attribute, c.Text(text))
		r.Attributes = rest
	}
	r.Attributes = c.attributes
}

func (a Attributes) arePrintable() bool {
	for len(a) > 0 {
		_, text, rest := a.Cut()
		if !bytesutil.Printable(text) {
			return false
		}
		a = rest
	}
	return true
}
