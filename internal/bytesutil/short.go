// Package bytesutil has the byte-slice operations that run for every line.
//
// Most texts in a log are so short that a call to copy or search one, and the
// branches on its length, cost more than the work itself. So these functions
// handle a fixed number of bytes at a time wherever the slices have the capacity.
package bytesutil

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/segmentio/asm/ascii"
)

// Slack is the capacity that lets Append copy a short text in one step.
const Slack = 32

// Each byte of these words is 0x01, and 0x80.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// Append is like append, but may overwrite dst's spare capacity beyond what it adds.
func Append(dst, text []byte) []byte {
	if len(text) > Slack || min(cap(text), cap(dst)-len(dst)) < Slack {
		return append(dst, text...)
	}
	to := dst[len(dst):][:Slack]
	from := text[:Slack]
	*(*[16]byte)(to) = [16]byte(from)
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	return dst[:len(dst)+len(text)]
}

// FirstOf returns the index of the first a or b in the first eight bytes of text, or 8.
func FirstOf(text []byte, a, b byte) int {
	word := binary.LittleEndian.Uint64(text)
	// These have a zero byte wherever text has a, or b.
	x, y := word^uint64(a)*lowBits, word^uint64(b)*lowBits
	// The lowest high bit that is set marks the first zero byte.
	return bits.TrailingZeros64(((x-lowBits)&^x|(y-lowBits)&^y)&highBits) / 8
}

// Word returns the first eight bytes of text, the first in the lowest place. Beyond a shorter text, they may be anything.
func Word(text []byte) (word uint64) {
	if cap(text) >= 8 {
		return binary.LittleEndian.Uint64(text[:8])
	}
	for i, c := range text {
		word |= uint64(c) << (8 * i)
	}
	return word
}

// MarkBetween returns the high bit of each byte of word that lies from least to greatest, which are ASCII.
func MarkBetween(word uint64, least, greatest byte) uint64 {
	sevenBits := word &^ highBits
	fromLeast := sevenBits + uint64(0x80-least)*lowBits
	aboveGreatest := sevenBits + uint64(0x7F-greatest)*lowBits
	return fromLeast &^ aboveGreatest &^ word & highBits
}

// LengthBefore returns how many bytes of text come before the first a or b.
func LengthBefore(text []byte, a, b byte) (n int) {
	for ; n < len(text) && n+8 <= cap(text); n += 8 {
		if at := FirstOf(text[n:n+8], a, b); at < 8 {
			return min(n+at, len(text))
		}
	}
	for n < len(text) && text[n] != a && text[n] != b {
		n++
	}
	return min(n, len(text))
}

// Before returns text up to its first c, or all of it.
func Before(text []byte, c byte) []byte {
	if i := bytes.IndexByte(text, c); i >= 0 {
		return text[:i]
	}
	return text
}

// ContainsAny is bytes.ContainsAny for a few ASCII characters. A vectorized search for each is faster than one loop for all.
func ContainsAny(text []byte, chars string) bool {
	for i := range len(chars) {
		if bytes.IndexByte(text, chars[i]) >= 0 {
			return true
		}
	}
	return false
}

// Printable reports whether text is all ASCII from space to tilde.
func Printable(text []byte) bool { return ascii.ValidPrint(text) }

// Lower returns the lower case of an ASCII letter, and any other byte as it is.
func Lower(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

// EqualFold reports whether text is word, whatever the case of their ASCII letters.
func EqualFold(text []byte, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if Lower(c) != Lower(word[i]) {
			return false
		}
	}
	return true
}
