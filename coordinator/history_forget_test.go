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

func (h *history) forget(t *rapid.T) {
	if !h.ran {
		t.Skip("there is no warehouse yet")
	}
	visitor := rapid.IntRange(0, h.world.Visitors-1).Draw(t, "visitor")
	person := fmt.Sprint("192.0.2.", visitor)
	if visitor%3 == 2 {
		person = fmt.Sprint("user", visitor)
	}
	beginsLog := func(s *stretch) bool {
		firstLine, _, _ := bytes.Cut(s.text, []byte("\n"))
		return isLineOf(firstLine, person)
	}
	if !h.deliversAgain && slices.ContainsFunc(h.all, beginsLog) {
		t.Skip("files keep their order, which decides between the lines of one second")
	}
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
