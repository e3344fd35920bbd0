package warehouse

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
)

// A Manifest records what a warehouse holds.
type Manifest struct {
	Header
	Names    map[string]Name            // by URL
	Archives map[string]*source.Archive // by URL; kept only to spare listing them again
	Sources  map[int64]*source.Source
	Days     map[model.Day]*Day
	LeftOut  []LeftOutRecord // in the order of SortLeftOut
	// Forgotten are the people who have been erased, in the order of their hashes.
	Forgotten []model.Forgotten

	unpartitioned Day // see the method Day
	rewriteParts  bool
}

// A Header is the part of a Manifest that doesn't grow.
type Header struct {
	// Format is stored in the envelope of the root. Only a migration raises it.
	Format     int                `json:"-"`
	Generation int64              `json:"generation"`
	Settings   *settings.Settings `json:"settings,omitempty"` // nil until the first run has committed
	Pruned     model.Day          `json:"pruned,omitzero"`    // no day before it is published
	GeoDB      string             `json:"geo_db,omitempty"`   // the absolute path or the URL of --geo-db
	Iceberg    Iceberg            `json:"iceberg,omitzero"`
	Catalog    Catalog            `json:"catalog,omitzero"`
	LastID     int64              `json:"last_id"`
	Salt       string             `json:"salt,omitempty"` // of the hashes in Manifest.Forgotten
}

// ContextDays is how many days before Pruned keep their lines, for the visits that reach across.
const ContextDays = 2

// Horizon is the first day whose lines are kept.
func (h *Header) Horizon() model.Day { return HorizonOf(h.Pruned) }

// HorizonOf returns the Horizon of a warehouse that is pruned before a day.
func HorizonOf(pruned model.Day) model.Day { return pruned - ContextDays }

// Keys names the objects that a run writes on its way to the next generation.
func (h *Header) Keys() Keys { return Keys{Generation: h.Generation} }

// A Name is a file as it was last read.
type Name struct {
	URL     string `json:"url"`
	Version string `json:"version"`
	Source  int64  `json:"source"` // or Withdrawn
	// ListedAt is set once the file has no lines left in the warehouse. It is the
	// value that Pruned had when a run last listed the file.
	ListedAt model.Day `json:"listed_at,omitzero"`
}

// Withdrawn is the Source of a name whose lines have been withdrawn. Runs pass over that version of the file.
const Withdrawn = 0

// LeftOut is a file that a run could not use.
type LeftOut struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
}

// A LeftOutRecord remembers a file that was left out, until it is loaded or dismissed.
type LeftOutRecord struct {
	LeftOut
	// If any of its lines parsed, these tell it from other logs that rotation gives its name.
	FirstLine uint64 `json:"first_line,omitempty"` // the digest
	Latest    int64  `json:"latest,omitempty"`     // the second of its latest line
}

// SortLeftOut puts records in the order that a manifest has them in.
func SortLeftOut(records []LeftOutRecord) {
	slices.SortFunc(records, func(a, b LeftOutRecord) int {
		return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Latest, b.Latest))
	})
}

// SortedSources returns the sources, the oldest first.
func (m *Manifest) SortedSources() []*source.Source {
	return slices.SortedFunc(maps.Values(m.Sources), func(a, b *source.Source) int { return cmp.Compare(a.ID, b.ID) })
}

// LiveSources returns the sources whose lines count, the oldest first.
func (m *Manifest) LiveSources() []*source.Source {
	return slices.DeleteFunc(m.SortedSources(), func(s *source.Source) bool { return !s.Live })
}

// CopiesOfLiveChunks returns each live chunk from every source that has it. A change
// to a chunk must reach the superseded sources too, since they may come to count again.
func (m *Manifest) CopiesOfLiveChunks() (copies []*source.Chunk) {
	live := m.LiveChunks()
	for _, s := range m.Sources {
		for i := range s.Chunks {
			if live[s.Chunks[i].ID] != nil {
				copies = append(copies, &s.Chunks[i])
			}
		}
	}
	return copies
}

// StatsByDay sums up the lines of the live sources, repeats included.
func (m *Manifest) StatsByDay() source.StatsByDay {
	stats := source.StatsByDay{}
	for _, s := range m.Sources {
		if s.Live {
			stats.AddChunks(s.Chunks)
		}
	}
	return stats
}
