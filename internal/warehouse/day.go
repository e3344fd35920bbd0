package warehouse

import (
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
)

// A Day is the stored lines and the partitions of one date.
type Day struct {
	Day        model.Day             `json:"day"`
	Segments   []model.Segment       `json:"spills,omitempty"`
	Repeats    Repeats               `json:"repeats,omitzero"`
	Stitched   Stitched              `json:"stitched,omitzero"`
	Partitions map[string]*Partition `json:"partitions,omitempty"` // by table
	// Sightings are the keys that the day has, by the input that they were found in.
	// The record of publish.NoDay has PrunedSightings and CheckpointSightings instead.
	Sightings map[string]*Sightings `json:"sightings,omitempty"`

	// Damaged are the keys of the Segments that a run could not read.
	Damaged []string `json:"damaged,omitempty"`
	// Outdated says that damage, here or on a neighbouring day, has kept a run from updating the Partitions.
	Outdated bool `json:"outdated,omitempty"`
}

// Repeats are a day's lines that don't count, because an overlapping file has them too.
// They are kept for when that file is withdrawn, or grows and turns out not to overlap.
type Repeats struct {
	Segments []model.Segment `json:"segments"`
	Lines    int64           `json:"lines"`
}

// StoredLines returns the segments of all the day's lines, whether they count or are repeats.
func (d *Day) StoredLines() []model.Segment { return slices.Concat(d.Segments, d.Repeats.Segments) }

// Stitched says which of a day's anonymous lines belong to users who logged in. It can
// be worked out again from the stored lines of that day and its neighbours.
type Stitched struct {
	// Segments have a tombstone for each such line, and a copy of it under its user.
	Segments []model.Segment `json:"segments"`
	// Sum is the same as long as the same lines go to the same users.
	Sum uint64 `json:"sum"`
}

// Sightings are stored sightings of keys, which the dimension tables are made from.
type Sightings struct {
	Version string `json:"version,omitempty"` // says which kinds of key they are, and what is stored of each
	// Through is set if they are merged, and stand for all the days up to this one.
	Through  model.Day       `json:"through,omitzero"`
	Segments []model.Segment `json:"segments,omitempty"`
	// HasSpareKeys says that erasing people may have left PrunedSightings with keys that no later day has.
	HasSpareKeys bool `json:"has_spare_keys,omitempty"`
}

// The merged sightings of a warehouse.
const (
	// PrunedSightings are what later days need of the pruned ones. They can't be worked out again.
	PrunedSightings = "pruned"
	// CheckpointSightings spare a run the reading of every earlier day.
	CheckpointSightings = "checkpoint"
)

// SetSightings replaces the sightings of a name. Nil removes them.
func (d *Day) SetSightings(name string, s *Sightings) {
	if s == nil {
		delete(d.Sightings, name)
		return
	}
	if d.Sightings == nil {
		d.Sightings = map[string]*Sightings{}
	}
	d.Sightings[name] = s
}

// Day returns the record of a day, adding it if need be. That of publish.NoDay
// holds the unpartitioned tables, and is not among Days.
func (m *Manifest) Day(day model.Day) *Day {
	if day == publish.NoDay {
		return &m.unpartitioned
	}
	if m.Days[day] == nil {
		m.Days[day] = &Day{Day: day}
	}
	return m.Days[day]
}

// AddSegments adds segments of lines that count to their days.
func (m *Manifest) AddSegments(segments []model.Segment) {
	for _, segment := range segments {
		d := m.Day(segment.Day)
		d.Segments = append(d.Segments, segment)
	}
}

// SortedDays returns Days in order.
func (m *Manifest) SortedDays() []*Day {
	days := make([]*Day, 0, len(m.Days))
	for _, day := range slices.Sorted(maps.Keys(m.Days)) {
		days = append(days, m.Days[day])
	}
	return days
}

// PrunedDays returns those of SortedDays that are before Pruned.
func (m *Manifest) PrunedDays() []*Day {
	return slices.DeleteFunc(m.SortedDays(), func(d *Day) bool { return d.Day >= m.Pruned })
}

// allDays returns SortedDays, and last the record of the unpartitioned tables if it has anything.
func (m *Manifest) allDays() []*Day {
	if len(m.unpartitioned.Partitions)+len(m.unpartitioned.Sightings) == 0 {
		return m.SortedDays()
	}
	return append(m.SortedDays(), &m.unpartitioned)
}

// DamagedSegments returns the Segments that are Damaged.
func (d *Day) DamagedSegments() []model.Segment {
	return slices.DeleteFunc(slices.Clone(d.Segments), func(s model.Segment) bool { return !slices.Contains(d.Damaged, s.Key) })
}
