package erasure

import (
	"cmp"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A PeriodFinder works out when the anonymous lines of devices were stitched to forgotten users. That can't be
// done once their logins are erased. It reads one day's stitched lines in two passes. Each line's UID must be its user.
type PeriodFinder struct {
	matcher *Matcher
	devices map[string][]stitchedLine
}

type stitchedLine struct {
	at          int64
	isForgotten bool
}

// NewPeriodFinder returns a PeriodFinder for the users that m matches.
func NewPeriodFinder(m *Matcher) *PeriodFinder {
	return &PeriodFinder{matcher: m, devices: map[string][]stitchedLine{}}
}

func (f *PeriodFinder) isForgotten(r *model.Record) bool {
	return f.matcher.matchID(f.matcher.lookUp(r.UID), r.Time)
}

// AddTheirs is the first pass. It keeps the lines of the forgotten users.
func (f *PeriodFinder) AddTheirs(r *model.Record) {
	if f.isForgotten(r) {
		device := string(rules.Device(r))
		f.devices[device] = append(f.devices[device], stitchedLine{at: loggedTime(r), isForgotten: true})
	}
}

// IsEmpty reports whether the first pass has found nothing, so that the second is not needed.
func (f *PeriodFinder) IsEmpty() bool { return len(f.devices) == 0 }

// AddOthers is the second pass. It keeps the lines of those who have shared a device with them.
func (f *PeriodFinder) AddOthers(r *model.Record) {
	device := rules.Device(r)
	if lines := f.devices[string(device)]; lines != nil && !f.isForgotten(r) {
		f.devices[string(device)] = append(lines, stitchedLine{at: loggedTime(r)})
	}
}

// Entries returns an entry for each device. A period ends at another user's line, or with its visit.
func (f *PeriodFinder) Entries(visitGap time.Duration) []model.Forgotten {
	var entries []model.Forgotten
	for device, lines := range f.devices {
		slices.SortStableFunc(lines, func(a, b stitchedLine) int { return cmp.Compare(a.at, b.at) })
		entry := f.matcher.hasher.Entry([]byte(device))
		for i, line := range lines {
			switch {
			case !line.isForgotten:
			case i > 0 && lines[i-1].isForgotten && line.at-lines[i-1].at <= int64(visitGap):
				entry.Periods[len(entry.Periods)-1].Last = line.at
			default:
				entry.Periods = append(entry.Periods, model.Interval{First: line.at, Last: line.at})
			}
		}
		entries = append(entries, entry)
	}
	return entries
}
