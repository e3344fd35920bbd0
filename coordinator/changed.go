package coordinator

import (
	"regexp"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
)

// lateLines is how far a log's first lines may be from coming after the last of the one it was rotated from.
const lateLines = 60

// judgeChanged deals with names that hold other content than they did. It
// leaves out those where that is ambiguous, or returns the sources that they replace.
func (p *attempt) judgeChanged(arrivals []*arrival, files []source.File, covers covers) (replaced []*source.Source) {
	if p.ChangedFiles == AddChanged {
		return nil
	}
	reappeared := map[*source.Source]bool{}
	for _, a := range arrivals {
		reappeared[a.source] = true
		for _, match := range a.matches {
			reappeared[match.Source] = true
		}
	}
	vanished := p.vanished(files, func(s *source.Source) bool { return reappeared[s] || len(covers[s]) > 0 })
	goesOn := map[*source.Source]bool{} // from lines that count
	for short, longer := range covers {
		for _, long := range longer {
			goesOn[long] = goesOn[long] || short.Live
		}
	}
	for _, a := range arrivals {
		if a.leftOut != "" || a.notes == nil {
			continue
		}
		var old *source.Source
		switch {
		case p.ChangedFiles == ReplaceChanged && slices.Contains(covers[a.source], a.former): // its last lines were taken out
			old = a.former
		case a.former != nil && !a.isExplained(covers) &&
			sameStretch(a.former.StatsByDay(), a.source.StatsByDay(), reappeared[a.former] || len(covers[a.former]) > 0):
			old = a.former
		case !goesOn[a.source] && len(covers[a.source]) == 0:
			old = a.editOf(vanished)
		}
		if old != nil && p.ChangedFiles == ReplaceChanged {
			replaced = append(replaced, old)
		} else if old != nil {
			a.leftOut = "it now holds other lines for mostly the same time as before: use --changed-files replace if it was corrected, or --changed-files add if the lines are new"
		}
	}
	return replaced
}

// vanished returns the live sources that no listed file holds any more, by the names that they were read from.
func (p *attempt) vanished(files []source.File, reappeared func(*source.Source) bool) map[string][]*source.Source {
	held := map[int64]bool{}
	for _, file := range files {
		if name := p.manifest.Names[file.URL]; name.Version == file.Version {
			held[name.Source] = true
		}
	}
	byName := map[string][]*source.Source{}
	for _, s := range p.manifest.LiveSources() {
		if !held[s.ID] && !reappeared(s) {
			byName[s.Name] = append(byName[s.Name], s)
		}
	}
	return byName
}

// rotation is what logrotate adds to a name: a number or a date, and a compression.
var rotation = regexp.MustCompile(`([._-]\d[\d-]*)?(\.gz|\.zst|\.bz2)?$`)

// editOf finds the source that a file was before it was edited, though it has been rotated or has grown since.
func (a *arrival) editOf(vanished map[string][]*source.Source) *source.Source {
	if len(vanished) == 0 {
		return nil
	}
	for _, old := range slices.Concat(vanished[a.URL], vanished[rotation.ReplaceAllString(a.URL, "")]) {
		if old != a.former && sameStretch(old.StatsByDay(), a.source.StatsByDay(), true) {
			return old
		}
	}
	return nil
}

// isExplained reports whether the file has grown, or has been cut short, or is another log under this name.
func (a *arrival) isExplained(covers covers) bool {
	return slices.Contains(covers[a.former], a.source) ||
		slices.ContainsFunc(covers[a.source], func(longer *source.Source) bool { return longer.Live }) ||
		slices.ContainsFunc(a.matches, func(m source.Match) bool {
			return m.Source == a.former || m.First != nil && m.Live && m.Name != a.URL && familyOf(m.Source) != familyOf(a.former)
		})
}

// sameStretch tells an edit from a rotation. Where both contents lie within a
// second or two, only the old one's turning up under another name can.
func sameStretch(old, now source.StatsByDay, oldReappeared bool) bool {
	oldStart, oldEnd := old.Range()
	start, _ := now.Range()
	if oldReappeared && start >= oldEnd {
		return false
	}
	return old.ShareWithin(now) > 0.5 || now.ShareWithin(old) > 0.5 && start < oldEnd-min(lateLines, (oldEnd-oldStart)/10)
}
