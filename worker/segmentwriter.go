package worker

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A segmentWriter stores records in the segments of their days. One that can be
// part of a visit goes in its visitor's bucket.
type segmentWriter struct {
	*segment.Writer
	horizon model.Day // earlier lines are not stored
	entry   segment.Entry
	// scattered, if set, takes the lines of days that have too few here for a segment of their own.
	scattered *scatteredLines
}

func (a *attempt) newSegmentWriter(memory int) *segmentWriter {
	return &segmentWriter{Writer: segment.NewWriter(a.ctx, a.store, memory, a.Keys().Segment), horizon: warehouse.HorizonOf(a.Pruned)}
}

// A lineOrigin says which line of which file a record was parsed from.
type lineOrigin struct {
	chunkID, offset int64
	digest          uint32 // of its text
}

// write stores a record that the rules have been applied to, and counts it in its chunk's days.
func (w *segmentWriter) write(r *model.Record, origin lineOrigin, days *[]source.DayStats) {
	var line source.DayStats
	line.SetLine(r, origin.digest, origin.offset)
	if line.Day < w.horizon {
		return
	}
	if rules.IsLoggedIn(r) {
		line.LoggedIn = 1
	}
	if rules.IsAnonymous(r) {
		line.Anonymous = 1
	}
	e := &w.entry
	e.FromRecord(r)
	e.ChunkID = origin.chunkID
	e.Position = origin.offset
	e.Digest = origin.digest
	if w.scattered != nil && w.scattered.takes(line.Day) {
		w.scattered.add(line.Day, e)
	} else {
		w.Add(line.Day, segment.BucketOf(r), e)
	}
	source.AddDayStats(days, &line)
}
