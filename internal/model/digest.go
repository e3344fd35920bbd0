package model

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// A TextID stands for a text within one process. With a seed that no author of a
// log can know, it is as good as the text. As a map's key it saves fetching the
// text from memory to compare it.
type TextID struct{ Hi, Lo uint64 }

var textSeed, lengthSeed = rand.Uint64(), rand.Uint64() | 1

// IDOf returns the TextID of text. Up to 12 bytes are only stirred, so that two such
// texts can share an ID only if their lengths differ, and then by a chance of one in 2^60.
func IDOf(text []byte) TextID {
	n := len(text)
	if n > 12 {
		return TextID(xxh3.Hash128Seed(text, textSeed))
	}
	if cap(text) < 12 {
		text = append(make([]byte, 0, 12), text...)
	}
	head := binary.LittleEndian.Uint64(text[:8]) & lowBytes[n+4]
	tail := binary.LittleEndian.Uint64(text[4:12]) & lowBytes[n] >> 32
	return TextID{IDOfNumber(head + (tail<<4|uint64(n))*lengthSeed).Hi, tail}
}

// lowBytes[n+4] keeps the first n bytes of a word.
var lowBytes = func() (masks [17]uint64) {
	for n := range masks[4:] {
		masks[n+4] = 1<<(8*n) - 1
	}
	return masks
}()

// IDOfNumber returns an ID that no other number has.
func IDOfNumber(n uint64) TextID {
	n = (n ^ textSeed) * stir
	n = (n ^ n>>32) * stir
	return TextID{Hi: n ^ n>>32}
}

// stir is odd, so that multiplying by it can be undone.
const stir = 0x9E3779B97F4A7C15

// An IDMap holds a number for each TextID. Unlike Go's map, it finds one with a
// single cache miss, which a caller can have begun early. Its zero value is empty.
type IDMap struct {
	slots []idSlot // with linear probing; a power of two
	count int
}

type idSlot struct {
	hi    uint64
	lo    uint32
	value uint32 // plus one; zero if the slot is free
}

// find needs slots to be there.
func find(slots []idSlot, hi uint64, lo uint32) *idSlot {
	for at := hi; ; at++ {
		if s := &slots[at&uint64(len(slots)-1)]; s.hi == hi && s.lo == lo || s.value == 0 {
			return s
		}
	}
}

// Get returns the number of id, if it has one.
func (m *IDMap) Get(id TextID) (value uint32, known bool) {
	if len(m.slots) == 0 {
		return 0, false
	}
	value = find(m.slots, id.Hi, uint32(id.Lo)).value
	return value - 1, value != 0
}

// Add gives a number, below math.MaxUint32, to an id that has none.
func (m *IDMap) Add(id TextID, value uint32) {
	if m.count++; slotsFor(m.count) > len(m.slots) {
		old := m.slots
		m.slots = make([]idSlot, slotsFor(m.count))
		clear(m.slots) // a fresh page that is read before it is written faults twice
		for _, s := range old {
			if s.value != 0 {
				*find(m.slots, s.hi, s.lo) = s
			}
		}
	}
	*find(m.slots, id.Hi, uint32(id.Lo)) = idSlot{id.Hi, uint32(id.Lo), value + 1}
}

// Touch fetches what Get will need. The result only keeps the compiler from dropping that.
func (m *IDMap) Touch(id TextID) uint32 {
	if len(m.slots) == 0 {
		return 0
	}
	return m.slots[id.Hi&uint64(len(m.slots)-1)].value
}

// Len is the number of ids.
func (m *IDMap) Len() int { return m.count }

// Size is the bytes that the map takes once it has so many more ids.
func (m *IDMap) Size(more int) int { return 16 * max(len(m.slots), slotsFor(m.count+more)) }

// Clear empties the map, and keeps its room.
func (m *IDMap) Clear() {
	clear(m.slots)
	m.count = 0
}

// slotsFor returns the size of a table that ids fill to two thirds at most. A
// small one is far emptier, so that the processor can count on the first slot that it tries.
func slotsFor(ids int) int { return 1 << bits.Len(uint(max(ids+ids/2, min(16*ids, 1000)))) }
