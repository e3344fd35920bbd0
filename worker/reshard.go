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
	reader := segment.NewReader(a.store, a.memory/4)
	writer := a.newSegmentWriter(a.memory / 4 * 3)
	daysByChunk := map[int64]*[]source.DayStats{}
	query := segment.Everything
	if task.Groups != nil {
		query.First = task.Groups.First
		query.End = task.Groups.End
	}
	var r model.Record
	err := reader.Scan(a.ctx, task.Inputs, query, func(e *segment.Entry) {
		e.ToRecord(&r)
		if !rules.IsAnonymized(&r) {
			e.Digest = a.rules.MaskDigest(e.Digest)
		}
		a.rules.Apply(&r)
		a.result.SiteVotes.Add(a.rules, &r)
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
