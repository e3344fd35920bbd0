package sightings

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// LongestWindow is the most days over which distinct visitors are counted.
const LongestWindow = 30

// A History is all that is known of one key.
type History struct {
	Sighting
	// ActiveDays are the days on which a visitor began a visit, in order. Of
	// the days that a checkpoint stands for, it has only the last.
	ActiveDays []model.Day
}

// A Checkpoint receives, for each key, the merge of its sightings up to a day.
type Checkpoint struct {
	Through model.Day
	Write   func(*Sighting)
}

// A Merger merges the sightings of each key. What it passes on is valid only during the call.
type Merger struct {
	// Pruned is the first day that prune has kept.
	Pruned model.Day
	// DropPruned leaves out of the checkpoints the keys that were only seen before Pruned.
	DropPruned  bool
	Checkpoints []Checkpoint
	// Visit is called for each key that the days from Pruned on may need.
	Visit func(*History)

	kind       Kind
	key        []byte
	all        merged
	partial    []merged // for each checkpoint
	activeDays []model.Day
	history    History
}

// Add takes the next sighting. Those of a key must come together, in the order of First and Rank.
func (m *Merger) Add(s *Sighting) {
	if m.all.count == 0 || s.Kind != m.kind || string(s.Key) != string(m.key) {
		m.Flush()
		m.kind = s.Kind
		m.key = append(slices.Grow(m.key[:0], 1), s.Key...) // never nil, which would be NULL
	}
	if m.partial == nil {
		m.partial = make([]merged, len(m.Checkpoints))
	}
	m.all.add(s)
	for i, checkpoint := range m.Checkpoints {
		if s.LastSeen <= checkpoint.Through {
			m.partial[i].add(s)
		}
	}
	if s.LastActive != 0 {
		m.activeDays = append(m.activeDays, s.LastActive)
	}
}

// Flush finishes the last key.
func (m *Merger) Flush() {
	if m.all.count == 0 {
		return
	}
	isInUse := m.all.LastSeen >= m.Pruned
	if isInUse || m.isInWindow(&m.all.Sighting) {
		slices.Sort(m.activeDays)
		m.history = History{Sighting: m.all.Sighting, ActiveDays: slices.Compact(m.activeDays)}
		m.history.Kind = m.kind
		m.history.Key = m.key
		m.Visit(&m.history)
	}
	for i := range m.partial {
		if m.partial[i].count > 0 {
			m.writeCheckpoint(m.Checkpoints[i], &m.partial[i].Sighting, isInUse)
		}
		m.partial[i].count = 0
	}
	m.all.count = 0
	m.activeDays = m.activeDays[:0]
}

func (m *Merger) writeCheckpoint(to Checkpoint, s *Sighting, isInUse bool) {
	if m.DropPruned && (!isInUse || s.Rank == Pruned) {
		if !m.isInWindow(s) {
			return
		}
		*s = Sighting{First: s.LastActive, Rank: Pruned, LastSeen: s.LastActive, LastActive: s.LastActive}
	}
	s.Kind = m.kind
	s.Key = m.key
	to.Write(s)
}

// isInWindow reports whether a visitor still counts among those of the 30 days that end with Pruned.
func (m *Merger) isInWindow(s *Sighting) bool {
	return s.LastActive != 0 && s.LastActive > m.Pruned-LongestWindow
}
