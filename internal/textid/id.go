// Package textid identifies texts by short hashes, so that a map can find one
// without fetching the text itself from memory to compare it.
package textid

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// An ID stands for a text within one process. Its seed is random, so the author
// of a log can't make two texts collide, and equal IDs are taken for equal texts.
type ID struct{ Hi, Lo uint64 }

var (
	textSeed   = rand.Uint64()
	lengthSeed = rand.Uint64() | 1
)

// maxShortText is the longest text whose bytes fit in the 96 bits that a Map compares.
const maxShortText = 12

// Of returns the ID of text. A short text is not hashed, only mixed reversibly. Two
// short texts can share an ID only if their lengths differ, by a chance of one in 2^60.
func Of(text []byte) ID {
	n := len(text)
	if n > maxShortText {
		return ID(xxh3.Hash128Seed(text, textSeed))
	}
	if cap(text) < maxShortText {
		text = append(make([]byte, 0, maxShortText), text...)
	}
	// The first eight bytes and the last four, with those beyond the text masked out.
	head := binary.LittleEndian.Uint64(text[:8]) & byteMasks[n+4]
	tail := binary.LittleEndian.Uint64(text[4:12]) & byteMasks[n] >> 32
	return ID{OfNumber(head + (tail<<4|uint64(n))*lengthSeed).Hi, tail}
}

// byteMasks[n+4] keeps the first n bytes of a word. The first four keep none.
var byteMasks = func() (masks [maxShortText + 5]uint64) {
	for n := range masks[4:] {
		masks[n+4] = 1<<(8*n) - 1
	}
	return masks
}()

// OfNumber returns an ID that no other number has.
func OfNumber(n uint64) ID {
	const multiplier = 0x9E3779B97F4A7C15 // odd, so that multiplying by it loses nothing
	n = (n ^ textSeed) * multiplier
	n = (n ^ n>>32) * multiplier
	return ID{Hi: n ^ n>>32}
}
