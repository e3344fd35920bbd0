// Package sightings works out when each visitor, page, referer and agent was
// first seen. The dimension tables, and those of active users and retention, are made from that.
//
// Each day stores a sighting of every key that it has. Merging the sightings of
// a key gives one more sighting, which stands for them all. So a checkpoint of
// merged sightings can take the place of many days, and merging a day twice is harmless.
package sightings

import (
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/model"
)

// A Kind is a kind of key. Its number is stored.
type Kind uint8

// The kinds of key.
const (
	User Kind = iota + 1
	Page
	Referer
	Agent
)

// A Rank orders the sightings of one key that have the same First day. Its number is stored.
type Rank uint8

// The ranks, from the best.
const (
	// Direct is the rank of a sighting on the day itself.
	Direct Rank = iota
	// Continued is that of a visit which began on the day before, but need not be the visitor's first there.
	Continued
	// Pruned is that of a visitor who was pruned. Only LastActive is kept, for the counts over 30 days.
	Pruned
)

// A Sighting says that a key was seen, on one day or over several.
type Sighting struct {
	Kind Kind
	Key  []byte
	// First is the day on which it was first seen, and Attributes describe it as it was then.
	First      model.Day
	Rank       Rank
	Attributes model.Attributes
	// LastSeen is the last day on which a fact table has the key.
	LastSeen model.Day
	// LastActive is the last day on which a visitor began a visit. It is zero for other keys.
	LastActive model.Day
}

// AppendBody appends the stored form of the fields that sightings are not sorted by.
func (s *Sighting) AppendBody(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(s.LastSeen))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(s.LastActive))
	return append(dst, s.Attributes...)
}

// SetBody is the reverse of AppendBody.
func (s *Sighting) SetBody(body []byte) {
	s.LastSeen = model.Day(binary.LittleEndian.Uint32(body))
	s.LastActive = model.Day(binary.LittleEndian.Uint32(body[4:]))
	s.Attributes = body[8:]
}

// A merged is the merge of some sightings of one key. It owns its Attributes.
type merged struct {
	Sighting
	count int
}

// add takes sightings in the order of First and Rank.
func (m *merged) add(s *Sighting) {
	if m.count == 0 {
		m.LastSeen, m.LastActive = 0, 0
	}
	if m.count == 0 || m.Rank == Pruned && s.Rank != Pruned {
		m.First = s.First
		m.Rank = s.Rank
		m.Attributes = append(m.Attributes[:0], s.Attributes...)
	}
	m.LastSeen = max(m.LastSeen, s.LastSeen)
	m.LastActive = max(m.LastActive, s.LastActive)
	m.count++
}
