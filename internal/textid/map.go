package textid

import "math/bits"

// A Map holds a number for each ID. Unlike Go's map, it finds one with a single
// cache miss, and GetAll overlaps those. Its zero value is empty.
type Map struct {
	slots []slot // a hash table with linear probing, whose length is a power of two
	count int
}

type slot struct {
	hi    uint64
	lo    uint32
	value uint32 // plus one, so that zero marks a free slot
}

const slotSize = 16

// find returns the slot of an ID, or the free one where it belongs. There must be a free one.
func find(slots []slot, hi uint64, lo uint32) *slot {
	for at := hi; ; at++ {
		s := &slots[at&uint64(len(slots)-1)]
		if s.hi == hi && s.lo == lo || s.value == 0 {
			return s
		}
	}
}

// Get returns the number of id, if it has one.
func (m *Map) Get(id ID) (value uint32, known bool) {
	if len(m.slots) == 0 {
		return 0, false
	}
	value = find(m.slots, id.Hi, uint32(id.Lo)).value
	return value - 1, value != 0
}

// Add gives a number, below math.MaxUint32, to an id that has none.
func (m *Map) Add(id ID, value uint32) {
	m.count++
	if slotsFor(m.count) > len(m.slots) {
		m.grow()
	}
	*find(m.slots, id.Hi, uint32(id.Lo)) = slot{id.Hi, uint32(id.Lo), value + 1}
}

func (m *Map) grow() {
	old := m.slots
	m.slots = make([]slot, slotsFor(m.count))
	clear(m.slots) // a fresh page of memory that is read before it is written faults twice
	for _, s := range old {
		if s.value != 0 {
			*find(m.slots, s.hi, s.lo) = s
		}
	}
}

// Unknown is what GetAll gives an ID that has no number.
const Unknown = -1

// GetAll sets values[i] to the number of ids[i], which must be below math.MaxInt32, or to Unknown.
func (m *Map) GetAll(ids []ID, values []int32) {
	values = values[:len(ids)]
	slots := m.slots
	if len(slots) == 0 {
		slots = noSlots[:]
	}
	if len(slots) > cachedSlots {
		// With no branch between the reads, the processor waits for all their misses at once.
		for i, id := range ids {
			values[i] = int32(slots[id.Hi&uint64(len(slots)-1)].value)
		}
	}
	for i, id := range ids {
		values[i] = int32(find(slots, id.Hi, uint32(id.Lo)).value) - 1
	}
}

// cachedSlots is the largest table that stays in the core's nearest cache.
const cachedSlots = 1 << 10

var noSlots [1]slot

// Len is the number of ids.
func (m *Map) Len() int { return m.count }

// Size is the bytes that the map will take once it has so many more ids.
func (m *Map) Size(more int) int { return slotSize * max(len(m.slots), slotsFor(m.count+more)) }

// Clear empties the map, and keeps its memory.
func (m *Map) Clear() {
	clear(m.slots)
	m.count = 0
}

// slotsFor returns the size of a table that ids fill to two thirds at most. A small table
// is far emptier, so that the first slot tried is nearly always right and the branch predictable.
func slotsFor(ids int) int {
	needed := max(ids+ids/2, min(16*ids, 1000))
	return 1 << bits.Len(uint(needed))
}
