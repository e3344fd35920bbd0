package model

import (
	"encoding/binary"
	"unicode/utf8"
)

// Printable reports whether text is all ASCII from space to tilde.
func Printable(text []byte) bool {
	var odd uint64
	for ; len(text) >= 16; text = text[16:] {
		// A byte's high bit ends up set if it is below 0x20 or above 0x7E. A
		// carry can spill into the next byte only from one that is itself odd.
		a, b := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		odd |= (a - ' '*ones) | (a + ones) | (b - ' '*ones) | (b + ones)
	}
	for _, c := range text {
		odd |= uint64((c - ' ') | (c + 1))
	}
	return odd&highs == 0
}

// AppendClean appends text with its control bytes, and bytes that are not
// UTF-8, spelled \xNN, so that it can break neither a row nor a terminal.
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

// A Cleaner cleans texts without allocating for each. What it returns holds until Reset.
type Cleaner struct{ buf []byte }

// Reset frees the cleaner's space for the next line.
func (c *Cleaner) Reset() { c.buf = c.buf[:0] }

// Text returns text as AppendClean spells it.
func (c *Cleaner) Text(text []byte) []byte {
	if Printable(text) {
		return text
	}
	start := len(c.buf)
	c.buf = AppendClean(c.buf, text)
	return c.buf[start:len(c.buf):len(c.buf)]
}

// Record cleans every text of a freshly parsed record. It happens once, before
// the shards, so that values which look alike in a table also group alike.
// Extra and Payload hold texts that their parser has cleaned.
func (c *Cleaner) Record(r *Record) {
	c.Reset()
	for _, text := range r.Texts() {
		if len(*text) > 0 {
			*text = c.Text(*text)
		}
	}
}
