package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A ReshardTask writes the lines of some segments to new ones: to apply other
// settings, or to merge many small segments. Each line keeps its chunk's id.
type ReshardTask struct {
	Inputs []segment.Input `json:"inputs"`
	// Groups is set if the inputs are scattered lines. Only those of its groups of days are read.
	Groups *DayGroups `json:"groups,omitempty"`
}

func (a *attempt) reshard(task *ReshardTask) error {
	query := segment.Everything
	if task.Groups != nil {
		query.First = task.Groups.First
		query.End = task.Groups.End
	}
	judge := a.newLineJudge()
	return a.rewriteLines(task.Inputs, query, func(e *segment.Entry, r *model.Record) (keep bool) {
		if !rules.IsAnonymized(r) {
			e.Digest = a.rules.MaskDigest(e.Digest)
		}
		if _, isForgotten := judge.apply(r); isForgotten { // another --uid can give a line a forgotten id
			a.result.Erased.countLine(e.ChunkID)
			return false
		}
		a.result.SiteVotes.Add(a.rules, r)
		return true
	})
}

// rewriteLines writes stored lines to new segments, as edit leaves them, and sums them up by chunk.
func (a *attempt) rewriteLines(inputs []segment.Input, query segment.Query, edit func(*segment.Entry, *model.Record) (keep bool)) error {
	reader := segment.NewReader(a.store, a.memory/4)
	writer := a.newSegmentWriter(a.memory / 4 * 3)
	daysByChunk := map[int64]*[]source.DayStats{}
	var r model.Record
	err := reader.Scan(a.ctx, inputs, query, func(e *segment.Entry) {
		e.ToRecord(&r)
		if !edit(e, &r) {
			return
		}
		if daysByChunk[e.ChunkID] == nil {
			daysByChunk[e.ChunkID] = new([]source.DayStats)
		}
		writer.write(&r, lineOrigin{e.ChunkID, e.Position, e.Digest}, daysByChunk[e.ChunkID])
	})
	if err != nil {
		return err
	}
	a.result.Days = map[int64][]source.DayStats{}
	for id, days := range daysByChunk {
		a.result.Days[id] = *days
	}
	a.result.Segments, err = writer.Close()
	return err
}
