package warehouse

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
)

// An Edit is a change to the files that a warehouse knows, and to which of their lines count.
// It is built from a manifest that is only read, and then applied by Manifest.Apply.
// Its parts take effect in the order of its fields.
type Edit struct {
	// LastID is the highest id of a source or a chunk that it adds.
	LastID int64

	RemoveSources []int64 // their names go with them
	Supersede     []int64 // sources whose lines no longer count, because another begins with them
	Revive        []int64 // superseded sources whose lines count again
	AddSources    []*source.Source

	RemoveNames []string
	SetNames    []Name

	RemoveSegments []string // by key, whether they hold lines that count or repeats
	AddSegments    []model.Segment
	AddRepeats     []model.Segment
	RepeatedLines  map[model.Day]int64 // the new values of Repeats.Lines

	// LeftOut, unless it is nil, replaces the manifest's list.
	LeftOut *[]LeftOutRecord
}

// IsEmpty reports whether applying the edit would change nothing that has to be committed.
func (e *Edit) IsEmpty() bool {
	changes := len(e.RemoveSources) + len(e.Supersede) + len(e.Revive) + len(e.AddSources) + len(e.RemoveNames) + len(e.SetNames) +
		len(e.RemoveSegments) + len(e.AddSegments) + len(e.AddRepeats) + len(e.RepeatedLines)
	return changes == 0 && e.LeftOut == nil
}

// Apply checks an edit, and makes it. It returns the lines of the chunks that have come or gone.
// If the edit does not fit the manifest, that is a bug, and the manifest is left as it was.
func (m *Manifest) Apply(e *Edit) (changed source.StatsByDay, err error) {
	changed = source.StatsByDay{}
	if e.IsEmpty() {
		return changed, nil
	}
	if err := m.check(e); err != nil {
		return nil, fmt.Errorf("an edit of the manifest is inconsistent, which is a bug: %w", err)
	}
	before := m.LiveChunks()
	m.LastID = max(m.LastID, e.LastID)
	m.applyToSources(e)
	m.applyToNames(e)
	m.applyToSegments(e)
	if e.LeftOut != nil {
		m.LeftOut = *e.LeftOut
	}
	after := m.LiveChunks()
	addMissing(changed, before, after)
	addMissing(changed, after, before)
	m.dropDeadChunks(after)
	m.dropUnnamedSources()
	return changed, nil
}

func (m *Manifest) check(e *Edit) error {
	for _, id := range slices.Concat(e.RemoveSources, e.Supersede, e.Revive) {
		if m.Sources[id] == nil {
			return fmt.Errorf("there is no source %d", id)
		}
	}
	exists := map[int64]bool{} // after the edit; only for the sources that it adds or removes
	for _, id := range e.RemoveSources {
		exists[id] = false
	}
	for _, s := range e.AddSources {
		if s.ID <= m.LastID || s.ID > e.LastID || exists[s.ID] {
			return fmt.Errorf("the id of %s, %d, is not a new one", s.Name, s.ID)
		}
		if len(s.Chunks) == 0 {
			return fmt.Errorf("%s has no chunk", s.Name)
		}
		exists[s.ID] = true
	}
	for _, name := range e.SetNames {
		willExist, isChanged := exists[name.Source]
		if !isChanged {
			willExist = name.Source == Withdrawn || m.Sources[name.Source] != nil
		}
		if !willExist {
			return fmt.Errorf("%s names source %d, which does not exist", name.URL, name.Source)
		}
	}
	return nil
}

func (m *Manifest) applyToSources(e *Edit) {
	for _, id := range e.Supersede {
		m.Sources[id].Live = false
	}
	for _, id := range e.Revive {
		m.Sources[id].Live = true
	}
	for _, id := range e.RemoveSources {
		delete(m.Sources, id)
	}
	for _, s := range e.AddSources {
		m.Sources[s.ID] = s
	}
}

func (m *Manifest) applyToNames(e *Edit) {
	if len(e.RemoveSources) > 0 {
		maps.DeleteFunc(m.Names, func(_ string, name Name) bool { return name.Source != Withdrawn && m.Sources[name.Source] == nil })
	}
	for _, url := range e.RemoveNames {
		delete(m.Names, url)
	}
	for _, name := range e.SetNames {
		m.Names[name.URL] = name
	}
}

func (m *Manifest) applyToSegments(e *Edit) {
	removed := map[string]bool{}
	for _, key := range e.RemoveSegments {
		removed[key] = true
	}
	isRemoved := func(s model.Segment) bool { return removed[s.Key] }
	for _, d := range m.Days {
		d.Segments = slices.DeleteFunc(d.Segments, isRemoved)
		d.Repeats.Segments = slices.DeleteFunc(d.Repeats.Segments, isRemoved)
	}
	m.AddSegments(e.AddSegments)
	for _, segment := range e.AddRepeats {
		d := m.Day(segment.Day)
		d.Repeats.Segments = append(d.Repeats.Segments, segment)
	}
	for day, lines := range e.RepeatedLines {
		m.Day(day).Repeats.Lines = lines
	}
}

// LiveChunks returns the chunks of the live sources, by id.
func (m *Manifest) LiveChunks() map[int64]*source.Chunk {
	chunks := map[int64]*source.Chunk{}
	for _, s := range m.Sources {
		if !s.Live {
			continue
		}
		for i := range s.Chunks {
			chunks[s.Chunks[i].ID] = &s.Chunks[i]
		}
	}
	return chunks
}

// addMissing adds to stats the lines of the chunks that are not among others.
func addMissing(stats source.StatsByDay, chunks, others map[int64]*source.Chunk) {
	for id, chunk := range chunks {
		if others[id] == nil {
			stats.AddChunks([]source.Chunk{*chunk})
		}
	}
}

// dropDeadChunks hides the stored lines of all chunks but the live ones, and removes what that leaves empty.
func (m *Manifest) dropDeadChunks(live map[int64]*source.Chunk) {
	keepLive := func(id int64) int64 {
		if live[id] == nil {
			return model.Dropped
		}
		return id
	}
	for day, d := range m.Days {
		d.Segments = model.MapChunkIDs(d.Segments, keepLive)
		d.Repeats.Segments = model.MapChunkIDs(d.Repeats.Segments, keepLive)
		if len(d.Repeats.Segments) == 0 {
			d.Repeats = Repeats{}
		}
		if len(d.Segments)+len(d.Repeats.Segments)+len(d.Partitions)+len(d.Sightings) == 0 {
			delete(m.Days, day)
		}
	}
}

// dropUnnamedSources removes the sources that neither count nor help to recognize a file.
func (m *Manifest) dropUnnamedSources() {
	isNamed := map[int64]bool{}
	for _, name := range m.Names {
		isNamed[name.Source] = true
	}
	maps.DeleteFunc(m.Sources, func(id int64, s *source.Source) bool { return !s.Live && !isNamed[id] })
}
