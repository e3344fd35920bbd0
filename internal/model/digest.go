package model

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// A TextID stands for a text within one process. At 96 bits or more, and with a seed
// that no author of a log can know, it is as good as the text. As a map's key
// it saves fetching the text from memory to compare it.
type TextID struct{ Hi, Lo uint64 }

var textSeed, lengthSeed = rand.Uint64(), rand.Uint64() | 1

// IDOf returns the TextID of text.
func IDOf(text []byte) TextID {
	n := len(text)
	if n > 12 {
		return TextID(xxh3.Hash128Seed(text, textSeed))
	}
	// A short text fits in its ID, so it need only be stirred, in steps that lose nothing.
	if cap(text) < 12 {
		text = append(make([]byte, 0, 12), text...)
	}
	head := binary.LittleEndian.Uint64(text[:8]) & (1<<(8*uint(n)) - 1)
	tail := uint64(binary.LittleEndian.Uint32(text[8:12])) & (1<<(8*uint(max(n-8, 0))) - 1)
	x := (head ^ textSeed + (tail<<4|uint64(n))*lengthSeed) * stir
	x = (x ^ x>>32) * stir
	return TextID{x ^ x>>32, tail}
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

func (m *IDMap) find(hi uint64, lo uint32) *idSlot {
	for at := hi; ; at++ {
		if s := &m.slots[at&uint64(len(m.slots)-1)]; s.value == 0 || s.hi == hi && s.lo == lo {
			return s
		}
	}
}

// Get returns the number of id, if it has one.
func (m *IDMap) Get(id TextID) (value uint32, known bool) {
	if m.count == 0 {
		return 0, false
	}
	s := m.find(id.Hi, uint32(id.Lo))
	return s.value - 1, s.value != 0
}

// Add gives a number, below math.MaxUint32, to an id that has none.
func (m *IDMap) Add(id TextID, value uint32) {
	if m.count++; slotsFor(m.count) > len(m.slots) {
		old := m.slots
		m.slots = make([]idSlot, slotsFor(m.count))
		for _, s := range old {
			if s.value != 0 {
				*m.find(s.hi, s.lo) = s
			}
		}
	}
	*m.find(id.Hi, uint32(id.Lo)) = idSlot{id.Hi, uint32(id.Lo), value + 1}
}

// Touch fetches what Get will need of a map that isn't empty. The result only keeps the compiler from dropping that.
func (m *IDMap) Touch(id TextID) uint32 { return m.slots[id.Hi&uint64(len(m.slots)-1)].value }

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
