package model

import (
	"cmp"
	"encoding/binary"
)

// CountSize is the bytes that one counter takes in Counts.
const CountSize = 16

// Counts are the counters of one row of an aggregate. They are bytes so that
// they can lie beside their key, and spill with it.
//
// A counter is a sum, or a number of distinct users. All the lines of one user come
// together, so a counter needs no set of users: it only remembers the last one that
// it counted. It remembers the first too, for Merge.
type Counts []byte

// Value returns counter i.
func (c Counts) Value(i int) int64 { return int64(binary.LittleEndian.Uint64(c[i*CountSize:])) }

// Add adds n to counter i.
func (c Counts) Add(i int, n int64) {
	binary.LittleEndian.PutUint64(c[i*CountSize:], uint64(c.Value(i)+n))
}

// AddUser counts a user once in counter i. Users are numbered from 1, and must come one after another.
func (c Counts) AddUser(i int, user uint32) {
	if first, last := c.users(i); last != user {
		c.Add(i, 1)
		c.setUsers(i, cmp.Or(first, user), user)
	}
}

// Merge adds what was counted after c had been spilled. The user whose lines were
// being counted at that moment may be in both, and counts once.
func (c Counts) Merge(later Counts) {
	for i := range len(c) / CountSize {
		c.Add(i, later.Value(i))
		first, last := c.users(i)
		if laterFirst, laterLast := later.users(i); laterFirst != 0 {
			if laterFirst == last {
				c.Add(i, -1)
			}
			c.setUsers(i, cmp.Or(first, laterFirst), laterLast)
		}
	}
}

func (c Counts) users(i int) (first, last uint32) {
	both := binary.LittleEndian.Uint64(c[i*CountSize+8:])
	return uint32(both >> 32), uint32(both)
}

func (c Counts) setUsers(i int, first, last uint32) {
	binary.LittleEndian.PutUint64(c[i*CountSize+8:], uint64(first)<<32|uint64(last))
}
