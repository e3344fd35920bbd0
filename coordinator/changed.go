package coordinator

import (
	"slices"

	"github.com/clickmill/clickmill/internal/source"
)

// lateLines is how far a log's first lines may be from coming after the last of the one it was rotated from.
const lateLines = 60

// judgeChanged deals with names that hold other content than they did. It
// leaves out those where that is ambiguous, or returns the sources that they replace.
func (p *pass) judgeChanged(arrivals []*arrival, covers covers) (replaced []*source.Source) {
	reappeared := map[*source.Source]bool{}
	for _, a := range arrivals {
		reappeared[a.source] = true
		for _, match := range a.matches {
			reappeared[match.Source] = true
		}
	}
	for _, a := range arrivals {
		if a.leftOut != "" || a.former == nil || a.notes == nil || p.ChangedFiles == AddChanged || a.isExplained(covers) ||
			!sameStretch(a.former.Spans(), a.source.Spans(), reappeared[a.former] || len(covers[a.former]) > 0) {
			continue
		}
		if p.ChangedFiles == ReplaceChanged {
			replaced = append(replaced, a.former)
		} else {
			a.leftOut = "it now holds other lines for mostly the same time as before: use --changed-files replace if it was corrected, or --changed-files add if the lines are new"
		}
	}
	return replaced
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
func sameStretch(old, now source.Spans, oldReappeared bool) bool {
	oldStart, oldEnd := old.Range()
	start, _ := now.Range()
	if oldReappeared && start >= oldEnd {
		return false
	}
	return old.ShareWithin(now) > 0.5 || now.ShareWithin(old) > 0.5 && start < oldEnd-min(lateLines, (oldEnd-oldStart)/10)
}
