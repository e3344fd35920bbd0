package model

import (
	"encoding/binary"
	"math/bits"
)

// Most texts of a log are so short that a call to copy or search one, and the
// branches on its length, cost more than the work. These functions take a fixed
// number of bytes instead, where the slices have the capacity.

// Slack is the capacity that a short text needs to be handled in one go.
const Slack = 32

// Append is append, but may change dst's spare capacity beyond what it adds.
func Append(dst, text []byte) []byte {
	if len(text) > Slack || min(cap(text), cap(dst)-len(dst)) < Slack {
		return append(dst, text...)
	}
	to := dst[len(dst):][:Slack]
	*(*[16]byte)(to), *(*[16]byte)(to[16:]) = [16]byte(text[:16]), [16]byte(text[16:Slack])
	return dst[:len(dst)+len(text)]
}

// FirstOf returns the place of the first a or b among the next eight bytes, or 8.
func FirstOf(text []byte, a, b byte) int {
	word := binary.LittleEndian.Uint64(text)
	x, y := word^uint64(a)*ones, word^uint64(b)*ones
	// The lowest high bit that is set marks the first byte that is zero.
	return bits.TrailingZeros64(((x-ones)&^x|(y-ones)&^y)&highs) / 8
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

// A one, and the high bit, in each byte of a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080
