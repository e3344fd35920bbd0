package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/worker"
	"github.com/clickmill/clickmill/worker/overlap"
)

// screenCost is roughly the nanoseconds that looking for overlaps takes for each page view.
const screenCost = 150

// A Baseline is what PlanOverlaps needs of the manifest as it was before the run.
type Baseline struct {
	lastID    int64
	sameLines map[uint64][]*source.Source
}

// BaselineOf describes a manifest before any edit.
func BaselineOf(m *warehouse.Manifest) Baseline { return Baseline{m.LastID, groupBySameLines(m)} }

// sameLinesKey is equal for sources with the same lines, in any order and with any line endings.
func sameLinesKey(s *source.Source) uint64 {
	return source.TotalOf(s.Chunks).TextSum + uint64(source.CountsOf(s.Chunks).Parsed)
}

// groupBySameLines returns the live sources that have the same lines as another.
func groupBySameLines(m *warehouse.Manifest) map[uint64][]*source.Source {
	first := map[uint64]*source.Source{}
	groups := map[uint64][]*source.Source{}
	for _, s := range m.Sources {
		if !s.HasLines() {
			continue
		}
		key := sameLinesKey(s)
		switch {
		case first[key] == nil:
			first[key] = s
		case groups[key] == nil:
			groups[key] = []*source.Source{first[key], s}
		default:
			groups[key] = append(groups[key], s)
		}
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b *source.Source) int { return cmp.Compare(a.ID, b.ID) })
	}
	return groups
}

// An Overlap is two files that share lines, which count only once.
type Overlap struct {
	Files [2]string `json:"files"`
	Lines int64     `json:"lines"`
}

// An OverlapSearch is the tasks that work out the repeated lines of some days, and what they have found.
type OverlapSearch struct {
	Tasks []worker.Task
	// Edit moves lines to and from the repeats, on the Days given.
	Edit warehouse.Edit
	Days []model.Day
	// Skipped counts, by verdict, the lines read by this run that have added nothing.
	Skipped [rules.Verdicts]int64

	manifest *warehouse.Manifest
	files    [][]dayFile // by task
	shared   map[[2]string]int64
}

// A dayFile is the lines that a source has on one day.
type dayFile struct {
	source *source.Source
	stats  source.DayStats
	chunks []int64
}

// PlanOverlaps returns the search for the days whose files have changed since the baseline.
// A day gets a task only if two of its files cover a common second, or if it has repeats already.
// A damaged day waits until it is repaired.
func PlanOverlaps(m *warehouse.Manifest, baseline Baseline, changedDays []model.Day) *OverlapSearch {
	search := &OverlapSearch{manifest: m, shared: map[[2]string]int64{}}
	sameLines := groupBySameLines(m)
	days := map[model.Day][]dayFile{}
	for _, day := range slices.Concat(changedDays, daysOfChangedGroups(baseline.sameLines, sameLines), daysOfChangedGroups(sameLines, baseline.sameLines)) {
		days[day] = nil
	}
	for _, s := range m.Sources {
		if s.Live {
			addToDays(days, s)
		}
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		d := m.Days[day]
		files := withCommonSeconds(days[day])
		if d == nil || len(d.Damaged) > 0 || len(files) == 0 && len(d.Repeats.Segments) == 0 {
			continue
		}
		slices.SortFunc(files, comparePrecedence)
		task := &overlap.Task{Day: day, Counted: d.Segments, Repeats: d.Repeats.Segments, LastOldID: baseline.lastID}
		for _, f := range files {
			file := overlap.File{Period: f.stats.Period(), Chunks: f.chunks}
			if len(sameLines) > 0 && sameLines[sameLinesKey(f.source)] != nil {
				file.SameLines = sameLinesKey(f.source)
			}
			task.Files = append(task.Files, file)
			if f.source.ReaderVersion != files[0].source.ReaderVersion {
				task.MixedReaders = true
			}
		}
		var cost int64
		for _, segment := range d.StoredLines() {
			cost += segment.Bucketed * screenCost
		}
		search.Tasks = append(search.Tasks, worker.Task{Cost: cost, Overlap: task})
		search.files = append(search.files, files)
	}
	return search
}

// daysOfChangedGroups returns all the days of the groups that differ in others. Whether two files have the
// same lines depends on the whole files, so a new line on one day can change the repeats of the other days.
func daysOfChangedGroups(groups, others map[uint64][]*source.Source) (days []model.Day) {
	for key, group := range groups {
		if !slices.Equal(group, others[key]) {
			days = slices.AppendSeq(days, maps.Keys(group[0].StatsByDay()))
		}
	}
	return days
}

// addToDays adds a source to those of the given days on which it has lines.
func addToDays(days map[model.Day][]dayFile, s *source.Source) {
	for _, chunk := range s.Chunks {
		for _, stats := range chunk.Days {
			files, isWanted := days[stats.Day]
			if !isWanted {
				continue
			}
			if len(files) == 0 || files[len(files)-1].source != s {
				files = append(files, dayFile{source: s})
				days[stats.Day] = files
			}
			file := &files[len(files)-1]
			file.stats.Add(&stats)
			file.chunks = append(file.chunks, chunk.ID)
		}
	}
}

// withCommonSeconds returns the files whose periods meet that of another.
func withCommonSeconds(files []dayFile) (meeting []dayFile) {
	slices.SortFunc(files, func(a, b dayFile) int { return cmp.Compare(a.stats.Earliest, b.stats.Earliest) })
	var latest int64 // of the files before
	for i, f := range files {
		meetsEarlier := i > 0 && f.stats.Earliest <= latest
		meetsNext := i+1 < len(files) && files[i+1].stats.Earliest <= f.stats.Latest
		if meetsEarlier || meetsNext {
			meeting = append(meeting, f)
		}
		latest = max(latest, f.stats.Latest)
	}
	return meeting
}

// comparePrecedence puts first the file whose lines count where others repeat them. That decides the order
// of a visitor's lines within a second, so it goes by content alone. It favours a log as it was
// written over its shuffled copies and its excerpts, which begin later or are smaller.
func comparePrecedence(a, b dayFile) int {
	return cmp.Or(
		cmp.Compare(a.source.First.Stamp.Nanos, b.source.First.Stamp.Nanos),
		cmp.Compare(b.stats.Lines, a.stats.Lines),
		cmp.Compare(a.source.First.Digest, b.source.First.Digest),
		cmp.Compare(a.stats.Sum, b.stats.Sum),
		cmp.Compare(a.source.ID, b.source.ID),
	)
}

// AddResult takes in the result of one of the Tasks.
func (s *OverlapSearch) AddResult(task int, result *overlap.Result) {
	day := s.Tasks[task].Overlap.Day
	if len(result.Replaced) > 0 {
		s.Days = append(s.Days, day)
	}
	s.Edit.RemoveSegments = append(s.Edit.RemoveSegments, result.Replaced...)
	s.Edit.AddSegments = append(s.Edit.AddSegments, result.Counted...)
	s.Edit.AddRepeats = append(s.Edit.AddRepeats, result.Repeats...)
	if result.Lines != s.manifest.Days[day].Repeats.Lines {
		if s.Edit.RepeatedLines == nil {
			s.Edit.RepeatedLines = map[model.Day]int64{}
		}
		s.Edit.RepeatedLines[day] = result.Lines
	}
	if day < s.manifest.Pruned {
		return // its lines are skipped anyway
	}
	for verdict, lines := range result.Skipped {
		s.Skipped[verdict] += lines
	}
	files := s.files[task]
	for _, shared := range result.Shared {
		names := [2]string{files[shared.Earlier].source.Name, files[shared.Later].source.Name}
		slices.Sort(names[:])
		s.shared[names] += shared.Lines
	}
}

// Overlaps returns the overlaps in which lines read by this run take part, the largest first.
func (s *OverlapSearch) Overlaps() []Overlap {
	var overlaps []Overlap
	for names, lines := range s.shared {
		overlaps = append(overlaps, Overlap{names, lines})
	}
	slices.SortFunc(overlaps, func(a, b Overlap) int {
		return cmp.Or(cmp.Compare(b.Lines, a.Lines), slices.Compare(a.Files[:], b.Files[:]))
	})
	return overlaps
}
