package coordinator_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/tabletest"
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

// A history can't tell from a line's text whom it is stitched to, so this test asks the model.
func TestForgettingAUserTakesTheLinesThatAreStitchedToThem(outer *testing.T) {
	outer.Parallel()
	rapid.Check(outer, func(t *rapid.T) {
		w := drawWorld(t)
		w.Events, w.Logins = true, true
		// Periods are made of instants, so they can't tell apart two lines of one device and instant.
		hits := slices.DeleteFunc(w.hits(), func(h hit) bool { return h.junk })
		hits = slices.CompactFunc(hits, func(a, b hit) bool { return a.at.Equal(b.at) })
		if len(hits) == 0 {
			t.Skip("there is no line")
		}
		var others []hit
		for i, l := range w.stitch(w.lines([][]hit{hits})) {
			if l.uid != "user2" {
				others = append(others, hits[i])
			}
		}
		if len(others) == 0 {
			t.Skip("there is nobody else")
		}
		load := func(hits []hit) coordinator.RunOptions {
			o := options(tempDir(t), tempDir(t))
			w.apply(&o.Settings, &o.Reading.Fields)
			o.Settings.Tables = []string{"ods_weblog_detail", "ods_click_stream_visit", "dws_identity", "dim_user"}
			write(t, o.Inputs[0], "log", textOf(hits))
			run(t, environment(), o)
			return o
		}
		o, want := load(hits), tablesOf(outer, load(others).Output)
		_, err := coordinator.ForgetPeople(t.Context(), environment(), forgetting(t, o.Output, "user2"))
		must(t, err)
		if diff := tabletest.Diff(want, tablesOf(outer, o.Output)); diff != "" {
			t.Fatal(diff)
		}

		slices.Reverse(hits) // so that it is read again, as a file of its own
		write(t, o.Inputs[0], "again", textOf(hits))
		o.Rebuild = true
		run(t, environment(), o)
		if diff := tabletest.Diff(want, tablesOf(outer, o.Output)); diff != "" {
			t.Fatal("after reading it again: ", diff)
		}
	})
}
