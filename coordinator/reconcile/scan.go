package reconcile

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// scan visits the stored lines of some sources, in no particular order, with the index of
// the source. The files may be gone by now, so comparisons use the stored lines.
func (r *Reconciler) scan(ctx context.Context, sources []*source.Source, visit func(i int, e *segment.Entry)) error {
	if len(sources) == 0 {
		return nil
	}
	owners := map[int64][]int{} // by chunk; a file that has grown shares chunks with what it was
	days := map[model.Day]bool{}
	for i, s := range sources {
		for _, chunk := range s.Chunks {
			owners[chunk.ID] = append(owners[chunk.ID], i)
			for _, stats := range chunk.Days {
				days[stats.Day] = true
			}
		}
	}
	segments := slices.Clone(r.segments)
	for day := range days {
		if d := r.manifest.Days[day]; d != nil {
			segments = append(segments, d.StoredLines()...)
		}
	}
	segments = model.MapChunkIDs(segments, func(id int64) int64 {
		if owners[id] == nil {
			return model.Dropped
		}
		return id
	})
	reader := segment.NewReader(r.options.Store, r.options.Memory/2)
	return reader.Scan(ctx, segment.Inputs(segments), segment.Everything, func(e *segment.Entry) {
		for _, i := range owners[e.ChunkID] {
			visit(i, e)
		}
	})
}
