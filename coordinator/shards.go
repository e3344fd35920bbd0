package coordinator

import (
	"bytes"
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

// shardsView is the kept shards of a range of days and of those around it, as
// tasks read them: each line labelled with the rank of its file.
type shardsView struct {
	spans  source.StatsByDay
	gap    int64
	inputs map[model.Day][]segment.Input
}

func viewShards(m *warehouse.Manifest, rules *rules.Rules, first, last model.Day) *shardsView {
	v := &shardsView{spans: m.StatsByDay(), gap: int64(rules.Settings().VisitGap / time.Second), inputs: map[model.Day][]segment.Input{}}
	first, last = first-1, last+2
	ranks := rankChunks(rules, slices.DeleteFunc(m.LiveSources(), func(s *source.Source) bool {
		return !slices.ContainsFunc(s.Chunks, func(chunk source.Chunk) bool {
			return len(chunk.Days) > 0 && chunk.Days[0].Day <= last && chunk.Days[len(chunk.Days)-1].Day >= first
		})
	}))
	for day, d := range m.Days {
		if day >= first && day <= last {
			v.inputs[day] = segment.Inputs(d.Segments)
			for i := range v.inputs[day] {
				in := &v.inputs[day][i]
				for _, id := range in.ChunkIDs {
					in.FileRanks = append(in.FileRanks, ranks[id])
				}
			}
		}
	}
	return v
}

// rankChunks numbers sources by their first lines, so that names change nothing. Those that begin alike share a rank.
func rankChunks(rules *rules.Rules, sources []*source.Source) map[int64]int64 {
	type ranked struct {
		*source.Source
		time int64
	}
	list := make([]ranked, len(sources))
	for i, s := range sources {
		list[i].Source = s
		list[i].time, _ = rules.Instant(s.First.Stamp, s.First.Received)
	}
	compare := func(a, b ranked) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(bytes.Compare(a.First.Start, b.First.Start), cmp.Compare(a.First.Digest, b.First.Digest))
	}
	slices.SortFunc(list, compare)
	ranks, rank := map[int64]int64{}, int64(0)
	for i, s := range list {
		if i == 0 || compare(list[i-1], s) != 0 {
			rank++
		}
		for _, chunk := range s.Chunks {
			ranks[chunk.ID] = rank
		}
	}
	return ranks
}

// meets reports whether a visit could lead from a day's lines into the next day's.
func meets(spans source.StatsByDay, day model.Day, gap int64) bool {
	a, b := spans[day], spans[day+1]
	return a.Lines > 0 && b.Lines > 0 && b.Earliest-a.Latest <= gap
}

// reachesPastNext reports whether a day's visits can depend on the day after next.
// They end at its first line, and where offsets are mixed, lines of the next day may follow that.
func reachesPastNext(spans source.StatsByDay, day model.Day, gap int64) bool {
	return meets(spans, day, gap) && meets(spans, day+1, 0)
}

// shards cuts the visitors of a range of days into n shards.
func (v *shardsView) shards(first, last model.Day, n int) []worker.Shard {
	var whole worker.Shard
	for day := first; day <= last; day++ {
		whole.Own = append(whole.Own, v.bucketed(day)...)
	}
	if meets(v.spans, first-1, v.gap) {
		whole.Before = worker.Neighbours{Inputs: v.bucketed(first - 1), Edge: v.spans[first-1].Latest}
	}
	if meets(v.spans, last, v.gap) {
		whole.After = worker.Neighbours{Inputs: v.bucketed(last + 1), Edge: v.spans[last+1].Earliest}
	}
	if reachesPastNext(v.spans, last, v.gap) {
		whole.After.Inputs = append(whole.After.Inputs, v.bucketed(last+2)...)
	}
	if len(whole.Own) == 0 {
		return nil
	}
	shards := make([]worker.Shard, min(max(n, 1), segment.Buckets))
	for i := range shards {
		shards[i] = whole
		shards[i].First, shards[i].End = i*segment.Buckets/len(shards), (i+1)*segment.Buckets/len(shards)
	}
	return shards
}

func (v *shardsView) bucketed(day model.Day) []segment.Input {
	return slices.DeleteFunc(slices.Clone(v.inputs[day]), func(in segment.Input) bool { return in.Bucketed == 0 })
}

// total adds up the sizes of a day's segments.
func (v *shardsView) total(day model.Day) (sum model.Segment) {
	for _, in := range v.inputs[day] {
		sum.Entries += in.Entries
		sum.Bucketed, sum.BucketedBytes = sum.Bucketed+in.Bucketed, sum.BucketedBytes+in.BucketedBytes
	}
	return sum
}

// cutInputs cuts lines into n parts of about the same size.
func cutInputs(inputs []segment.Input, n int64) [][]segment.Input {
	var total, passed int64
	for _, in := range inputs {
		total += in.End() - in.From
	}
	parts, size := make([][]segment.Input, n), ceilDiv(total, n)
	for _, in := range inputs {
		for end := in.End(); in.From < end; in.From = in.To {
			part := passed / size
			in.To = min(in.From+(part+1)*size-passed, end)
			parts[part], passed = append(parts[part], in), passed+in.To-in.From
		}
	}
	return slices.DeleteFunc(parts, func(part []segment.Input) bool { return len(part) == 0 })
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
