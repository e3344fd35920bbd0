package tables

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/jobs/sightings"
)

// A keySource finds the keys of one kind in a day's lines or visits, for the tables that are made FromSightings.
type keySource struct {
	kind  sightings.Kind
	input Input
	// start subscribes to the feed, and passes the keys to its Outputs.
	start func(*feed)
	// attributes names what its sightings store, so that the days are read again when that changes.
	attributes string
}

// FedBy returns the tables that a task over an input works for: those that it
// fills, and those for which it finds the keys.
func (s Set) FedBy(input Input) Set {
	return s.Where(func(t *Table) bool { return t.DayInput() == input })
}

// DayInput is what a day's tasks read for the table: its Input, or for a table FromSightings, where its keys are found.
func (t *Table) DayInput() Input {
	if t.keys != nil {
		return t.keys.input
	}
	return t.Input
}

// keySources returns those that the tables need from an input, each once.
func (s Set) keySources(input Input) []*keySource {
	var sources []*keySource
	for _, t := range s.FedBy(input).From(FromSightings) {
		if !slices.Contains(sources, t.keys) {
			sources = append(sources, t.keys)
		}
	}
	return sources
}

// SightingsVersion describes the sightings that the tables need from an input. Stored
// ones of another version are stale. It is empty if the tables need none.
func (s Set) SightingsVersion(input Input) string {
	var text []byte
	for _, source := range s.keySources(input) {
		text = fmt.Appendf(text, "%d %s\n", source.kind, source.attributes)
	}
	if text == nil {
		return ""
	}
	return fmt.Sprintf("%08x", uint32(xxh3.Hash(text)))
}

// Sights reports whether the tables need the sightings of a kind of key.
func (s Set) Sights(kind sightings.Kind) bool {
	return slices.ContainsFunc(s, func(t *Table) bool { return t.keys != nil && t.keys.kind == kind })
}

// sight records that a key other than a visitor was seen on the task's day.
func (in *feed) sight(kind sightings.Kind, key []byte, attributes model.Attributes) {
	in.sighting = sightings.Sighting{Kind: kind, Key: key, First: in.day, LastSeen: in.day, Attributes: attributes}
	in.out.AddSighting(&in.sighting)
}

// recentKeys remembers the keys that a task has sighted, as far as its memory
// goes. Sighting a key again only costs time.
type recentKeys struct{ ids textid.Map }

// add reports whether the key is new.
func (r *recentKeys) add(key []byte) (isNew bool) {
	const maxKeys = 80_000 // they take 2 MiB
	id := textid.Of(key)
	if _, known := r.ids.Get(id); known {
		return false
	}
	if r.ids.Len() == maxKeys {
		r.ids.Clear()
	}
	r.ids.Add(id, 0)
	return true
}

// A dimensionRow is a key that some fact table has.
type dimensionRow struct {
	*sightings.History
	firstDay datestrText
}

// subscribeToKeys calls receive for each key of a kind that some fact table still has.
func (in *feed) subscribeToKeys(kind sightings.Kind, receive func(*dimensionRow)) {
	var row dimensionRow
	in.histories.subscribe(func(h *sightings.History) {
		if h.Kind == kind && h.LastSeen >= in.period.Pruned {
			row.History = h
			receive(&row)
		}
	})
}

func keyColumn(id int, name, comment string) column[dimensionRow] {
	return text(id, name, comment, func(d *dimensionRow) []byte { return d.Key })
}

func firstDayColumn(id int, comment string) column[dimensionRow] {
	return text(id, "first_day", comment, func(d *dimensionRow) []byte { return d.firstDay.of(d.First) })
}

// A Period says which days a task over sightings works for.
type Period struct {
	Pruned model.Day `json:"pruned,omitzero"` // the warehouse has no facts before it
	// The partitioned tables are counted for the days [From, To].
	From model.Day `json:"from,omitzero"`
	To   model.Day `json:"to,omitzero"`
	// The warehouse has lines from FirstDate to LastDate. Only one task is told, which writes dim_date.
	FirstDate model.Day `json:"first_date,omitzero"`
	LastDate  model.Day `json:"last_date,omitzero"`
}

// A HistorySink fills tables from the merged sightings of some keys.
type HistorySink struct{ feed *feed }

// NewHistorySink returns a HistorySink for some of the tables that are made FromSightings.
func NewHistorySink(chosen Set, period Period, out Outputs) *HistorySink {
	in := &feed{period: period, out: out}
	in.start(chosen, FromSightings)
	return &HistorySink{in}
}

// Add takes the next key.
func (s *HistorySink) Add(h *sightings.History) { s.feed.histories.send(h) }

// Close must be called after the last key.
func (s *HistorySink) Close() { s.feed.end.send(&s.feed.period) }

// An aggregate FromSightings is counted for many days at once, so its keys begin with their day.
const daySize = 4

func appendDay(key []byte, day model.Day) []byte {
	return binary.BigEndian.AppendUint32(key, uint32(day))
}

// CutDay splits the key of an aggregate FromSightings into its partition's day, and its key there.
func CutDay(key []byte) (day model.Day, rest []byte) {
	return model.Day(binary.BigEndian.Uint32(key)), key[daySize:]
}
