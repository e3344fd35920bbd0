package reconcile

import (
	"cmp"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/worker"
)

// AddResult takes in what a task has read. Results must come in the order of the splits
// that Recognize returned. It returns the task's scattered lines, which the caller
// has to regroup by day and pass to AddSegments.
func (r *Reconciler) AddResult(task *worker.ShardTask, result *worker.Result) (scattered []model.Segment) {
	ids := map[int64]int64{} // from the task's chunk ids to the warehouse's
	for i, split := range task.Splits {
		for r.unread[0].URL != split.URL {
			r.unread = r.unread[1:]
		}
		r.addSplit(r.unread[0], split, &result.Splits[i], ids)
	}
	warehouseID := func(id int64) int64 { return ids[id] }
	r.AddSegments(model.MapChunkIDs(result.Segments, warehouseID))
	return model.MapChunkIDs(result.Scattered, warehouseID)
}

// AddSegments takes in stored lines of the files that have been read.
func (r *Reconciler) AddSegments(segments []model.Segment) {
	r.segments = append(r.segments, segments...)
}

// addSplit appends a split's chunks to the content of its file, and records their new ids.
func (r *Reconciler) addSplit(f *File, split source.Split, result *worker.SplitResult, ids map[int64]int64) {
	switch {
	case f.State == LeftOut:
		return
	case result.Changed:
		f.leaveOut("it kept changing while it was being read")
		return
	case result.Unreadable != "":
		f.leaveOut(result.Unreadable)
		return
	case f.content == nil:
		f.content = r.newSource(f)
		f.Stats = &worker.IngestStats{}
	}
	s := f.content
	if split.Lines == source.UnknownLines { // its task numbered the lines from the start of the split
		for i := range result.Stats.Rejects {
			result.Stats.Rejects[i].Line += source.CountsOf(s.Chunks).Lines()
		}
	}
	f.Stats.Add(&result.Stats)
	hasNoLine := len(result.Chunks) == 1 && result.Chunks[0].From == result.Chunks[0].To
	if hasNoLine && len(s.Chunks) > 0 {
		return
	}
	for _, chunk := range result.Chunks {
		ids[chunk.ID] = r.newID()
		chunk.ID = ids[chunk.ID]
		s.Chunks = append(s.Chunks, chunk)
		f.Counts.Add(chunk.Counts)
	}
	s.Head = result.Head
	s.First = cmp.Or(s.First, result.First)
}

// newSource begins the content of a file. That of a Grown file starts with the complete lines of its base.
func (r *Reconciler) newSource(f *File) *source.Source {
	s := &source.Source{ID: r.newID(), Name: f.URL, Extra: r.options.Reading.Extra, Flags: r.flags, ReaderVersion: source.ReaderVersion}
	if f.State != Grown {
		return s
	}
	s.Head = f.base.Head
	s.Chunks = slices.Clone(f.base.Ended())
	if source.CountsOf(s.Chunks).Parsed > 0 {
		s.First = f.base.First
		s.ReaderVersion = f.base.ReaderVersion
	}
	if r.hasOtherFlags(f.base) {
		s.Flags = source.MixedFlags
	}
	return s
}
