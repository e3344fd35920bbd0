package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A segmentWriter puts records in the shards: by their visitor's bucket if they can be part of a visit.
type segmentWriter struct {
	*segment.Writer
	horizon model.Day
	entry   segment.Entry
}

func (a *attempt) newSegmentWriter(memory int) *segmentWriter {
	return &segmentWriter{Writer: segment.NewWriter(a.ctx, a.store, memory, a.Keys().Segment), horizon: a.Pruned - warehouse.ContextDays}
}

// file adds a record that the rules have been applied to, and its span to spans.
func (f *segmentWriter) file(r *model.Record, label, offset int64, digest uint32, spans *[]source.DayStats) {
	var span source.DayStats
	span.SetLine(r, source.Fingerprint(digest, offset))
	if span.Day < f.horizon {
		return
	}
	cell := segment.Unkeyed
	if r.Valid {
		cell = segment.Bucket(r.UID)
	}
	e := &f.entry
	e.FromRecord(r)
	e.ChunkID, e.Position, e.Digest = label, offset, digest
	f.Add(span.Day, cell, e)
	source.AddDayStats(spans, &span)
}

// A ReshardTask files the entries of segments afresh: to apply other settings, or
// to make one segment of many small ones. Their labels stay.
type ReshardTask struct {
	Inputs []segment.Input `json:"inputs"`
}

func (a *attempt) reshard(task *ReshardTask) (err error) {
	segmentWriter := a.newSegmentWriter(a.memory / 4 * 3)
	spans := map[int64]*[]source.DayStats{}
	var r model.Record
	err = segment.NewReader(a.store, a.memory/4).Scan(a.ctx, task.Inputs, segment.Everything, func(e *segment.Entry) {
		e.ToRecord(&r)
		a.rules.Apply(&r)
		if spans[e.ChunkID] == nil {
			spans[e.ChunkID] = new([]source.DayStats)
		}
		segmentWriter.file(&r, e.ChunkID, e.Position, e.Digest, spans[e.ChunkID])
	})
	if err != nil {
		return err
	}
	a.result.Days = map[int64][]source.DayStats{}
	for chunk, list := range spans {
		a.result.Days[chunk] = *list
	}
	a.result.Segments, err = segmentWriter.Close()
	return err
}
