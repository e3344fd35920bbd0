// Package warehouse keeps the record of what a warehouse holds, lets one run at
// a time change it, and makes the tables match it.
//
// The record moves from one generation to the next by a single conditional
// write of its root. Whatever a run writes under _clickmill/ carries the
// generation that it started from, and only the commit that ends that generation
// can make it part of the warehouse. So what is older and not in the manifest is
// garbage for good, and even a run that has lost its lease may delete it.
package warehouse

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// A Manifest is what a warehouse holds.
type Manifest struct {
	Header
	Names   map[string]Name // by URL
	Sources map[int64]*source.Source
	Days    map[model.Day]*Day
	LeftOut []LeftOut // by the last run
}

// A Header is the part of a Manifest that doesn't grow.
type Header struct {
	// Format is stored in the envelope of the root. Only a migration raises it.
	Format     int                `json:"-"`
	Generation int64              `json:"generation"`
	Settings   *settings.Settings `json:"settings,omitempty"` // nil until the first run has committed
	Pruned     model.Day          `json:"pruned,omitzero"`    // no day before it is published
	LastID     int64              `json:"last_id"`
}

// ContextDays is how many days before Pruned keep their lines, for the visits that reach across.
const ContextDays = 2

// Horizon is the first day whose lines are kept.
func (h *Header) Horizon() model.Day { return h.Pruned - ContextDays }

// NewID returns an id for a source or a chunk.
func (h *Header) NewID() int64 {
	h.LastID++
	return h.LastID
}

// A Name is a file as it was last read.
type Name struct {
	URL     string `json:"url"`
	Version string `json:"version"`
	Source  int64  `json:"source"`
	// ListedAt is set once the file has no lines left in the warehouse. It is the
	// value that Pruned had when a run last listed the file.
	ListedAt model.Day `json:"listed_at,omitzero"`
}

// LeftOut is a file that a run could not use.
type LeftOut struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
}

// A Day is the shards and the partitions of one date.
type Day struct {
	Day        model.Day             `json:"day"`
	Segments   []model.Segment       `json:"spills,omitempty"`
	Partitions map[string]*Partition `json:"partitions,omitempty"` // by table
}

// A Partition is one day of one table.
type Partition struct {
	Files   []File `json:"files,omitempty"`
	Dropped bool   `json:"dropped,omitempty"` // it was published once, and a metastore may still have it
	// Pending says that the store may not match yet, and Retired what is still to be deleted there.
	Pending bool           `json:"pending,omitempty"`
	Retired []store.Staged `json:"retired,omitempty"`
	// Lost says that a staged file expired before it was published. The day has to be redone.
	Lost bool `json:"lost,omitempty"`
}

// A File is one file of a table.
type File struct {
	store.Staged
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	CRC32C uint32 `json:"crc32c"`
}

// Day returns the record of a day, adding it if need be.
func (m *Manifest) Day(day model.Day) *Day {
	if m.Days[day] == nil {
		m.Days[day] = &Day{Day: day}
	}
	return m.Days[day]
}

// SortedDays returns the days in order.
func (m *Manifest) SortedDays() []*Day {
	return slices.SortedFunc(maps.Values(m.Days), func(a, b *Day) int { return cmp.Compare(a.Day, b.Day) })
}

// SortedSources returns the sources, the oldest first.
func (m *Manifest) SortedSources() []*source.Source {
	return slices.SortedFunc(maps.Values(m.Sources), func(a, b *source.Source) int { return cmp.Compare(a.ID, b.ID) })
}

// LiveSources returns the sources whose lines count, the oldest first.
func (m *Manifest) LiveSources() []*source.Source {
	return slices.DeleteFunc(m.SortedSources(), func(s *source.Source) bool { return !s.Live })
}

// StatsByDay sums up the lines that count, by day.
func (m *Manifest) StatsByDay() source.StatsByDay {
	spans := source.StatsByDay{}
	for _, s := range m.Sources {
		if s.Live {
			spans.AddChunks(s.Chunks)
		}
	}
	return spans
}

// Replace has the next publishing put files in place of a table's.
func (d *Day) Replace(table string, files []File) {
	next := &Partition{Files: files, Pending: true}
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

// Drop has the next publishing remove a table's partition, and reports whether there is one.
func (d *Day) Drop(table string) bool {
	if p := d.Partitions[table]; p == nil || p.Dropped {
		return false
	}
	d.Replace(table, nil)
	d.Partitions[table].Dropped = true
	return true
}

// Has reports whether any of the day's partitions passes a test.
func (d *Day) Has(test func(*Partition) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(d.Partitions)), test)
}

// Published reports whether the day has tables, and all are complete.
func (d *Day) Published() bool {
	return d.Has(func(p *Partition) bool { return !p.Dropped }) && !d.Has(func(p *Partition) bool { return p.Pending || p.Lost })
}

// Rows counts the partition's rows.
func (p *Partition) Rows() (rows int64) {
	for _, file := range p.Files {
		rows += file.Rows
	}
	return rows
}
