package plan

import (
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// A run that only adds lines to a day that is still open appends their rows to the day's
// line-level tables. Once the day is complete, those tables are written again in large files.

// maxAppends is how many runs append to a partition before it is merged, even if its day is still open.
const maxAppends = 100

// OpenDays has a digest of the stored lines of each day that was open when a run began.
type OpenDays map[model.Day]uint64

// NewOpenDays describes a manifest that the run has not changed yet.
func NewOpenDays(m *warehouse.Manifest, r *rules.Rules) OpenDays {
	days := m.SortedDays()
	if len(days) == 0 {
		return nil
	}
	first, last := m.FirstOpenDay(r.Settings().VisitGap), days[len(days)-1].Day
	view := NewView(m, r, first, last)
	open := OpenDays{}
	for _, d := range days {
		if d.Day >= first && !d.Outdated {
			open[d.Day] = digestOf(view.inputs[d.Day])
		}
	}
	return open
}

// digestOf is the same for inputs that yield the same lines.
func digestOf(inputs []segment.Input) uint64 {
	digest := xxh3.New()
	encoder := json.NewEncoder(digest)
	for _, in := range inputs {
		in.FileRanks = nil     // they only order the lines, and change as files come
		_ = encoder.Encode(in) // plain data always encodes
	}
	return digest.Sum64()
}

// An Append adds the rows of a run's new lines to some of a day's tables.
type Append struct {
	Tables tables.Set
	inputs []segment.Input
}

// TakeAppends removes from stale the partitions that only need rows added, and returns them by day.
// It is not for a run that has changed the rules or the settings.
func (open OpenDays) TakeAppends(stale Stale, m *warehouse.Manifest, view *View, r *rules.Rules) map[model.Day]Append {
	appends := map[model.Day]Append{}
	firstOpen := m.FirstOpenDay(r.Settings().VisitGap)
	for day, digest := range open {
		var earlier, added []segment.Input
		for _, in := range view.inputs[day] {
			if m.Keys().Made(in.Key) {
				added = append(added, in)
			} else {
				earlier = append(earlier, in)
			}
		}
		if stale[day] == nil || day < firstOpen || len(added) == 0 || digestOf(earlier) != digest {
			continue
		}
		appendable := stale[day].Where(func(t *tables.Table) bool {
			p := m.Days[day].Partitions[t.Name]
			return t.IsLineLevel() && IsCurrent(p, t) && p.Appends < maxAppends
		})
		appends[day] = Append{Tables: appendable, inputs: added}
		stale[day] = stale[day].Where(func(t *tables.Table) bool { return !slices.Contains(appendable, t) })
	}
	return appends
}

// needsMerging reports whether a partition has appended files, and its day is complete.
func needsMerging(p *warehouse.Partition, day, firstOpen model.Day) bool {
	return p != nil && p.Appends > 0 && day < firstOpen
}

// AppendTasks returns the tasks that write the files of an Append.
func (s *Sizer) AppendTasks(day model.Day, a Append) []worker.Task {
	if len(a.Tables) == 0 {
		return nil
	}
	var lines int64
	for _, in := range a.inputs {
		lines += in.Entries
	}
	n := taskCount(int64(s.Slots), lines, s.minFileLines, s.maxFileLines)
	return splitLinesTask(&worker.LinesTask{Day: day, Tables: a.Tables.Names(), Inputs: a.inputs}, lines*linesCost, n)
}
