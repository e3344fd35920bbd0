package source

import (
	"fmt"
	"strings"
	"testing"
)

// sourceOf reads a text in chunks, as runs would that each saw one more of the parts.
func sourceOf(t *testing.T, name string, parts ...string) *Source {
	s := &Source{Name: name}
	for i := range parts {
		split := Split{File: save(t, "log", strings.Join(parts[:i+1], ""))}
		if i > 0 {
			s.Chunks = s.Ended()
			split.From = s.Size()
		}
		_, reading := read(t, newTestReader(), split)
		s.Head = reading.Head
		s.Chunks = append(s.Chunks, Chunk{Extent: reading.Body})
		if reading.Tail != (Extent{}) {
			s.Chunks = append(s.Chunks, Chunk{Extent: reading.Tail, Tail: true})
		}
	}
	return s
}

func TestRecognizeFindsEverySourceThatAFileBeginsWith(t *testing.T) {
	start, _ := numberedLog(100) // longer than a head
	a, b, c := logLine("/a"), logLine("/b"), logLine("/c")
	known := NewIndex([]*Source{
		sourceOf(t, "short", logLine("/0")),
		sourceOf(t, "start", start),
		sourceOf(t, "half", start+a+b[:20]),
		sourceOf(t, "grown", start, a, b),
		sourceOf(t, "whole", start+a+b+c),
		sourceOf(t, "other", start, b),
	})
	for text, want := range map[string]string{
		start + a + b + c:                   "whole! grown half start short",
		start + a + b + a:                   "grown half start short",
		start + a + b[:20]:                  "half! start short",
		start + b + strings.Repeat(c, 5000): "other start short",
		start[:len(start)-1]:                "short",
		a:                                   "",
	} {
		matches, err := newTestReader().Recognize(t.Context(), save(t, "log", text), known)
		must(t, err)
		var names []string
		for _, match := range matches {
			names = append(names, match.Name+map[bool]string{true: "!"}[match.Whole])
		}
		expect(t, fmt.Sprintf("the matches of %d bytes", len(text)), strings.Join(names, " "), want)
	}
}

func TestDensePeriodLeavesOutStrays(t *testing.T) {
	every := func(step, from, to int64) (bins []Bin) {
		for second := from; second <= to; second += step {
			bins = append(bins, Bin{Period{second, second}, 1})
		}
		return bins
	}
	hour := every(1, 10000, 13599)
	for name, c := range map[string]struct {
		bins []Bin
		want Period
	}{
		"one line":          {every(1, 5, 5), Period{5, 5}},
		"three lines":       {every(600, 0, 1200), Period{0, 1200}},
		"late lines":        {append(every(100, 0, 9900), hour...), Period{10000, 13599}},
		"a quieter start":   {append(every(5, 9000, 9995), hour...), Period{9000, 13599}},
		"a clock far ahead": {append(every(60, 0, 600), every(1, 90000, 90000)...), Period{0, 600}},
	} {
		expect(t, name, DensePeriod(c.bins), c.want)
	}
}
