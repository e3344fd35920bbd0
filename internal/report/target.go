package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A target is a page or a type of event that a flag names. A nil target matches nothing.
type target struct {
	flag, name    string
	acceptsEvents bool     // the flag may name an event
	event         string   // set if it does name one
	pages         []string // otherwise the page as typed, and as browsers and servers encode it
	seen          bool     // it has matched a line in the range
}

// newTarget returns the target of a flag that takes a page or event:NAME, or nil if name is empty.
func newTarget(flag, name string) *target {
	if event, isEvent := strings.CutPrefix(name, EventPrefix); isEvent {
		return &target{flag: flag, name: name, acceptsEvents: true, event: event}
	}
	t := newPageTarget(flag, name)
	if t != nil {
		t.acceptsEvents = true
	}
	return t
}

// newPageTarget returns the target of a flag that takes only a page, or nil if name is empty.
func newPageTarget(flag, name string) *target {
	if name == "" {
		return nil
	}
	return &target{flag: flag, name: name, pages: loggedForms(name)}
}

// loggedForms returns the ways in which a log may have written a page that is typed as people read it.
func loggedForms(page string) []string {
	forms := []string{page}
	for _, format := range []string{"%%%02X", "%%%02x", `\x%02X`, `\x%02x`} {
		var encoded []byte
		for _, c := range []byte(page) {
			if c <= ' ' || c > '~' {
				encoded = fmt.Appendf(encoded, format, c)
			} else {
				encoded = append(encoded, c)
			}
		}
		forms = append(forms, string(encoded))
	}
	return slices.Compact(forms)
}

// match reports whether a line is the target, and records that the target occurs if the line is in the range.
func (t *target) match(r *model.Record, page []byte, inRange bool) bool {
	if t == nil {
		return false
	}
	var matches bool
	if t.pages != nil {
		matches = r.PageView && slices.Contains(t.pages, string(page))
	} else {
		matches = r.Event != nil && bytesutil.EqualFold(r.Event, t.event)
	}
	if matches && inRange {
		t.seen = true
	}
	return matches
}

func (a *Aggregator) targets() []*target {
	targets := []*target{a.start, a.current.goal}
	for _, f := range a.funnels.funnels {
		targets = append(targets, f.steps...)
	}
	return slices.DeleteFunc(targets, func(t *target) bool { return t == nil })
}

// refuseUnseenTarget returns an error that names the first target that never occurs, and the real names nearest to it.
func (a *Aggregator) refuseUnseenTarget() error {
	targets := a.targets()
	unseen := slices.IndexFunc(targets, func(t *target) bool { return !t.seen })
	if unseen < 0 {
		return nil
	}
	t := targets[unseen]
	nearest := newSuggestions(t.name)
	a.pages.Drain(func(key []byte, counts model.Counts) {
		if views := counts.Value(visits.CountPV); views > 0 {
			page, _ := decodePageKey(key)
			nearest.offer(page, views)
		}
	})
	if t.acceptsEvents {
		a.events.Drain(func(key []byte, _ model.Counts) { nearest.offer(EventPrefix+string(key), 0) })
	}
	return model.Refusef("%s %q never occurs %s. The nearest names that do: %s", t.flag, t.name, a.query.scope(), nearest)
}
