package jobs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A target is a page or a type of event that a report's flag names. A nil one is never met.
type target struct {
	flag, name string
	event      string
	spellings  []string // of a page: as typed, and as browsers and servers encode that
	seen       bool     // in the range
}

func newTarget(flag, name string) *target {
	if name == "" {
		return nil
	}
	t := &target{flag: flag, name: name}
	if event, isEvent := strings.CutPrefix(name, report.EventPrefix); isEvent && flag != "--start" {
		t.event = event
		return t
	}
	t.spellings = slices.Compact([]string{name, encoded(name, "%%%02X"), encoded(name, "%%%02x"), encoded(name, `\x%02X`), encoded(name, `\x%02x`)})
	return t
}

func encoded(name, format string) string {
	var text []byte
	for _, c := range []byte(name) {
		if c <= ' ' || c > '~' {
			text = fmt.Appendf(text, format, c)
		} else {
			text = append(text, c)
		}
	}
	return string(text)
}

func (t *target) meets(r *model.Record, page []byte, inRange bool) (met bool) {
	switch {
	case t == nil:
		return false
	case t.spellings == nil:
		met = r.Event != nil && bytesutil.EqualFold(r.Event, t.event)
	default:
		met = r.PageView && slices.Contains(t.spellings, string(page))
	}
	t.seen = t.seen || met && inRange
	return met
}

func (s *ReportAggregator) targets() []*target {
	targets := []*target{s.start, s.goal}
	for _, f := range s.funnels {
		targets = append(targets, f.steps...)
	}
	return slices.DeleteFunc(targets, func(t *target) bool { return t == nil })
}

// refuseUnseen names the first target that never occurs, and the real names nearest to it.
func (s *ReportAggregator) refuseUnseen() error {
	targets := s.targets()
	i := slices.IndexFunc(targets, func(t *target) bool { return !t.seen })
	if i < 0 {
		return nil
	}
	const shown, compared = 5, 200
	comparable := func(name string) string { return strings.ToLower(report.Readable(name[:min(len(name), compared)])) }
	t, nearest := targets[i], ranking{limit: shown}
	wanted := comparable(t.name)
	offer := func(name string, views int64) { // of equally near ones, the most viewed
		distance := int64(levenshtein.ComputeDistance(wanted, comparable(name)))
		nearest.offer((math.MaxInt16-distance)<<40+views, []byte(name), nil)
	}
	s.Pages.Drain(func(key []byte, counts model.Counts) {
		if counts.Value(visits.CountPV) > 0 {
			offer(pageName(key), counts.Value(visits.CountPV))
		}
	})
	s.events.Drain(func(key []byte, _ model.Counts) {
		if t.flag != "--start" {
			offer(report.EventPrefix+string(key), 0)
		}
	})
	names := listOf(&nearest, func(key []byte, _ model.Counts) string { return strconv.Quote(string(key)) })
	return model.Refusef("%s %q never occurs from %s to %s%s. The nearest names that do: %s",
		t.flag, t.name, s.query.From, s.query.To, s.among(), cmp.Or(strings.Join(names, ", "), "none"))
}

func (s *ReportAggregator) among() string {
	if s.query.Sample < 100 || s.query.MinPageViews > 0 {
		return " among the users that --sample and --min-pageviews keep"
	}
	return ""
}
