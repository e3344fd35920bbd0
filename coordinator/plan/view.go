package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
	"github.com/clickmill/clickmill/worker"
)

// A View is the stored lines of a range of days, and of the days that their
// visits can reach, as inputs for tasks.
type View struct {
	timeline
	ranks  map[int64]int64 // of each chunk's file
	inputs map[model.Day][]segment.Input
	// derived are the segments that a shard reads together with the stored lines: the results of stitching.
	derived map[model.Day][]model.Segment
}

// NewView returns the View of the days from first to last.
func NewView(m *warehouse.Manifest, r *rules.Rules, first, last model.Day) *View {
	v := &View{
		timeline: timeline{stats: m.StatsByDay(), gap: int64(r.Settings().VisitGap / time.Second)},
		inputs:   map[model.Day][]segment.Input{},
		derived:  map[model.Day][]model.Segment{},
	}
	first, last = first-1, last+2
	sources := slices.DeleteFunc(m.LiveSources(), func(s *source.Source) bool { return !mayHaveLinesIn(s, first, last) })
	v.ranks = fileRanks(r, sources)
	for day, d := range m.Days {
		if day >= first && day <= last {
			v.inputs[day] = rankedInputs(d.Segments, v.ranks)
			v.derived[day] = d.Stitched.Segments
		}
	}
	return v
}

func mayHaveLinesIn(s *source.Source, first, last model.Day) bool {
	return slices.ContainsFunc(s.Chunks, func(chunk source.Chunk) bool {
		return len(chunk.Days) > 0 && chunk.Days[0].Day <= last && chunk.Days[len(chunk.Days)-1].Day >= first
	})
}

// fileRanks returns the rank of each chunk's file, by the chunk's id. Files are ranked by their
// first lines, so that their names change nothing. Those with the same first line share a rank.
func fileRanks(r *rules.Rules, sources []*source.Source) map[int64]int64 {
	type file struct {
		*source.Source
		time int64 // of its first line
	}
	files := make([]file, len(sources))
	for i, s := range sources {
		files[i].Source = s
		files[i].time, _ = r.Instant(s.First.Stamp, s.First.Received)
	}
	compare := func(a, b file) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Compare(a.First.Digest, b.First.Digest)
	}
	slices.SortFunc(files, compare)
	ranks := map[int64]int64{}
	var rank int64
	for i, f := range files {
		if i == 0 || compare(files[i-1], f) != 0 {
			rank++
		}
		for _, chunk := range f.Chunks {
			ranks[chunk.ID] = rank
		}
	}
	return ranks
}

func rankedInputs(segments []model.Segment, ranks map[int64]int64) []segment.Input {
	inputs := segment.Inputs(segments)
	for i := range inputs {
		in := &inputs[i]
		in.FileRanks = make([]int64, len(in.ChunkIDs))
		for j, id := range in.ChunkIDs {
			in.FileRanks[j] = ranks[id]
		}
	}
	return inputs
}

// Stats describes the lines of a day.
func (v *View) Stats(day model.Day) source.DayStats { return v.stats[day] }

// Shards cuts the visitors of a range of days into n shards. It returns none if those days have no visit.
func (v *View) Shards(first, last model.Day, n int) []worker.Shard {
	var whole worker.Shard
	for day := first; day <= last; day++ {
		whole.Own = append(whole.Own, v.visitInputs(day)...)
	}
	if len(whole.Own) == 0 {
		return nil
	}
	if v.reachesNextDay(first - 1) {
		whole.Before = worker.Neighbours{Inputs: v.visitInputs(first - 1), Edge: v.stats[first-1].Latest}
	}
	if v.reachesNextDay(last) {
		whole.After = worker.Neighbours{Inputs: v.visitInputs(last + 1), Edge: v.stats[last+1].Earliest}
	}
	if v.reachesDayAfterNext(last) {
		whole.After.Inputs = append(whole.After.Inputs, v.visitInputs(last+2)...)
	}
	return splitShard(whole, n)
}

// splitShard returns n copies of a shard, which share out the buckets.
func splitShard(whole worker.Shard, n int) []worker.Shard {
	shards := make([]worker.Shard, min(max(n, 1), segment.Buckets))
	for i := range shards {
		shards[i] = whole
		shards[i].First = i * segment.Buckets / len(shards)
		shards[i].End = (i + 1) * segment.Buckets / len(shards)
	}
	return shards
}

// visitInputs returns the day's segments that have lines which can be part of a visit.
func (v *View) visitInputs(day model.Day) []segment.Input {
	inputs := slices.Concat(v.inputs[day], rankedInputs(v.derived[day], v.ranks))
	return slices.DeleteFunc(inputs, func(in segment.Input) bool { return in.Bucketed == 0 })
}

// Inputs returns all the stored lines of a day.
func (v *View) Inputs(day model.Day) []segment.Input { return v.inputs[day] }

// Lines counts the stored lines of a day.
func (v *View) Lines(day model.Day) (lines int64) {
	for _, in := range v.inputs[day] {
		lines += in.Entries
	}
	return lines
}

// VisitLines counts those of them that can be part of a visit.
func (v *View) VisitLines(day model.Day) (lines int64) {
	for _, in := range v.inputs[day] {
		lines += in.Bucketed
	}
	return lines
}

// ReportShards cuts the visitors of a range of days into a shard for each slot, or into more if they are many.
func (v *View) ReportShards(first, last model.Day, slots int) []worker.Shard {
	const maxLines = 100_000_000 // of a shard: filters keep a bit for each of its users and visits
	var lines int64
	for day := range v.inputs {
		lines += v.VisitLines(day)
	}
	return v.Shards(first, last, int(taskCount(int64(slots), lines, minShardLines, maxLines)))
}
