package coordinator_test

import (
	"bytes"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/coordinator"
)

// This file has the histories in which people are forgotten.

// isLineOf reports whether a line of a made-up log has an address or a user.
func isLineOf(line []byte, person string) bool {
	return bytes.HasPrefix(line, []byte(person+" - ")) || bytes.Contains(line, []byte(" - "+person+" [")) || bytes.Contains(line, []byte(`"`+person+`"`))
}

// withoutForgotten returns a log as it would be if the forgotten people had never come.
func (h *history) withoutForgotten(text []byte) (others []byte) {
	for line := range bytes.Lines(text) {
		if !slices.ContainsFunc(h.forgotten, func(person string) bool { return isLineOf(line, person) }) {
			others = append(others, line...)
		}
	}
	return others
}

// forgettable returns the people who have lines in the warehouse, and whom a backfill can do without.
func (h *history) forgettable() (people []string) {
	for visitor := range h.world.Visitors {
		person := fmt.Sprint("192.0.2.", visitor)
		if visitor%3 == 2 {
			person = fmt.Sprint("user", visitor)
		}
		var isStored, beginsLog bool
		for _, s := range h.all {
			firstLine, _, _ := bytes.Cut(s.text, []byte("\n"))
			beginsLog = beginsLog || isLineOf(firstLine, person)
			for line := range bytes.Lines(s.text[:s.read]) {
				isStored = isStored || isLineOf(line, person)
			}
		}
		// Files keep their order, which decides between the lines of one second. Logs that are delivered again have no such lines.
		if isStored && (h.deliversAgain || !beginsLog) && !slices.Contains(h.forgotten, person) {
			people = append(people, person)
		}
	}
	return people
}

func (h *history) forget(t *rapid.T) {
	people := h.forgettable()
	if len(people) == 0 {
		t.Skip("there is nobody to forget")
	}
	person := rapid.SampledFrom(people).Draw(t, "person")
	receipt, err := coordinator.ForgetPeople(t.Context(), environment(), forgetting(t, h.options.Output, person))
	must(t, err)
	h.forgotten = append(h.forgotten, person)
	h.past.sightings = slices.DeleteFunc(h.past.sightings, func(s sighting) bool { return s.dimension == "dim_user" && s.key == person })
	h.backfill(t)
	if len(receipt.Days) > 0 {
		h.past.forgetSpareKeys(h.facts)
	}
	h.compare(t)
}
