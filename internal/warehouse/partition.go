package warehouse

import (
	"iter"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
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

// A Partition is one day of one table, or the whole of an unpartitioned table.
type Partition struct {
	Files []File `json:"files,omitempty"`
	// Version is that of the table's declaration when the files were written. Release 0.1 recorded none.
	Version string `json:"version,omitempty"`
	// Checksum sums up the rows of a table that is made from sightings, so that a run can tell that they are unchanged.
	Checksum uint64 `json:"checksum,omitempty"`
	// Appends counts the runs that have added files since the partition was last written whole.
	Appends int `json:"appends,omitempty"`
	// Dropped says that the partition has been deleted. A metastore may still have it.
	Dropped bool `json:"dropped,omitempty"`
	// Pending says that it is committed, but that readers may not see its Files yet.
	Pending bool `json:"pending,omitempty"`
	// Retired are its earlier files, which are still to be deleted.
	Retired []store.Staged `json:"retired,omitempty"`
	// Lost says that one of its Files vanished before it was published, so it has to be computed again.
	Lost bool `json:"lost,omitempty"`
}

// A File is one file of a table.
type File = publish.File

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

// allDays returns SortedDays, and last the record of the unpartitioned tables if it has anything.
func (m *Manifest) allDays() []*Day {
	if len(m.unpartitioned.Partitions)+len(m.unpartitioned.Sightings) == 0 {
		return m.SortedDays()
	}
	return append(m.SortedDays(), &m.unpartitioned)
}

// Partition returns the record of a partition, or nil.
func (m *Manifest) Partition(name publish.Partition) *Partition {
	if name.Day != publish.NoDay && m.Days[name.Day] == nil {
		return nil
	}
	return m.Day(name.Day).Partitions[name.Table]
}

// Partitions yields every partition, day by day, and then the unpartitioned tables.
func (m *Manifest) Partitions() iter.Seq2[publish.Partition, *Partition] {
	return func(yield func(publish.Partition, *Partition) bool) {
		for _, d := range m.allDays() {
			for table, p := range d.Partitions {
				if !yield(publish.Partition{Table: table, Day: d.Day}, p) {
					return
				}
			}
		}
	}
}

// hasPartition reports whether any partition passes a test.
func (m *Manifest) hasPartition(test func(*Partition) bool) bool {
	return slices.ContainsFunc(m.allDays(), func(d *Day) bool { return d.Has(test) })
}

// tableKeys returns the keys of the tables' files, the retired ones included.
func (m *Manifest) tableKeys() map[string]bool {
	keys := map[string]bool{}
	for _, p := range m.Partitions() {
		for _, file := range p.Files {
			keys[file.Key] = true
		}
		for _, file := range p.Retired {
			keys[file.Key] = true
		}
	}
	return keys
}

// Replace has the next commit publish files in place of a table's present ones.
func (d *Day) Replace(table, version string, files []File) {
	next := &Partition{Files: files, Version: version, Pending: true}
	if old := d.Partitions[table]; old != nil {
		next.Retired = old.Retired
		for _, file := range old.Files {
			next.Retired = append(next.Retired, file.Staged)
		}
	}
	if d.Partitions == nil {
		d.Partitions = map[string]*Partition{}
	}
	d.Partitions[table] = next
}

// Append has the next commit publish more files in a table's partition, which must exist.
func (d *Day) Append(table string, files []File) {
	if len(files) == 0 {
		return
	}
	p := d.Partitions[table]
	p.Files = append(p.Files, files...)
	p.Appends++
	p.Pending = true
}

// Drop has the next commit delete a table's partition, and reports whether there is one.
func (d *Day) Drop(table string) bool {
	if p := d.Partitions[table]; p == nil || p.Dropped {
		return false
	}
	d.Replace(table, "", nil)
	d.Partitions[table].Dropped = true
	return true
}

// DamagedSegments returns the Segments that are Damaged.
func (d *Day) DamagedSegments() []model.Segment {
	return slices.DeleteFunc(slices.Clone(d.Segments), func(s model.Segment) bool { return !slices.Contains(d.Damaged, s.Key) })
}

// Has reports whether any of the day's partitions passes a test.
func (d *Day) Has(test func(*Partition) bool) bool {
	for _, p := range d.Partitions {
		if test(p) {
			return true
		}
	}
	return false
}

// Published reports whether the day has partitions, and readers see all their rows.
func (d *Day) Published() bool {
	return d.Has(func(p *Partition) bool { return !p.Dropped }) && !d.Has((*Partition).isUnfinished)
}

func (p *Partition) isUnfinished() bool { return p.Pending || p.Lost }

// Rows counts the partition's rows.
func (p *Partition) Rows() (rows int64) {
	for _, file := range p.Files {
		rows += file.Rows
	}
	return rows
}

func (p *Partition) retiredKeys() []string {
	keys := make([]string, len(p.Retired))
	for i, file := range p.Retired {
		keys[i] = file.Key
	}
	return keys
}
