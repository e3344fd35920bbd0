package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/visits"
)

// Outputs is where the tables of one task put what they make.
type Outputs interface {
	// Rows returns the writer of a table's rows.
	Rows(t *Table) table.Rows
	// Partial returns the counters in which the task keeps its part of an aggregate.
	Partial(t *Table) visits.Aggregator
	// Scratch returns counters for a table's own use. They have little memory, and spill beyond it.
	Scratch(counters int) visits.Aggregator
	// AddSighting stores a sighting with those of the task's day.
	AddSighting(s *sightings.Sighting)
}

// A feed tells the tables of one task about its input. A table subscribes to
// the topics of its own Input. What it is told is valid only during the call.
type feed struct {
	day   model.Day
	rules *rules.Rules
	out   Outputs

	// For FromLines.
	lines      topic[model.Record]
	appLines   topic[appLine]
	agentLines topic[agentLine]

	// For FromVisits, one visitor after another. They hold only what belongs to the day.
	events    topic[event]
	pageViews topic[pageView]
	visits    topic[visit]
	users     topic[user] // after each visitor's last visit
	// continuedVisits began on an earlier day, and have lines on this one.
	continuedVisits topic[visit]
	needsAttributes bool

	// For FromSightings.
	period    Period
	histories topic[sightings.History]
	end       topic[Period] // after the last history

	sighting sightings.Sighting // reused for each that is added
}

// describeVisits asks for visit.Attributes, which are worked out only if some table needs them.
func (in *feed) describeVisits() { in.needsAttributes = true }

// start lets the chosen tables subscribe to an input. A table that is not chosen subscribes to nothing, and so costs nothing.
func (in *feed) start(chosen Set, input Input) {
	for _, t := range chosen.From(input) {
		if !chosen.Has(t.SubsetOf) {
			t.start(in)
		}
	}
	for _, source := range chosen.keySources(input) {
		source.start(in)
	}
}

// A topic is the functions that want to be told of each T.
type topic[T any] []func(*T)

func (t *topic[T]) subscribe(receive func(*T)) { *t = append(*t, receive) }

func (t topic[T]) send(item *T) {
	for _, receive := range t {
		receive(item)
	}
}
