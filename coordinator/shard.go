package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"path"
	"slices"
	"sync"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

// The text that one task of the shard phase reads.
const (
	minTaskText = 4 << 20
	maxTaskText = 256 << 20
	// Opening a file takes about as long as reading this much, and a compressed log holds about this many times its size.
	fileOverhead = 16 << 10
	packedRatio  = 10
)

// textOf estimates the work of reading a split, as bytes of text.
func textOf(split source.Split) int64 {
	size := cmp.Or(split.To, split.Size)
	if ending := path.Ext(split.URL); ending == ".gz" || ending == ".zst" || ending == ".bz2" {
		size *= packedRatio
	}
	return max(size-split.From, 0) + fileOverhead
}

// shard reads what is new in the arrivals into the shards, and gives each its source.
func (p *attempt) shard(ctx context.Context, arrivals []*arrival) error {
	unread := slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool { return a.source != nil })
	tasks, err := p.planShard(ctx, unread)
	if err != nil {
		return err
	}
	var rotated error
	var scattered []model.Segment
	err = p.execute(ctx, phaseShard, tasks, func(task int, result *worker.Result) {
		ids := map[int64]int64{}
		for i, split := range tasks[task].Shard.Splits {
			for unread[0].URL != split.URL {
				unread = unread[1:]
			}
			if result.Splits[i].Changed && !p.isLast {
				rotated = fmt.Errorf("%s: %w", split.URL, store.ErrChanged)
			}
			p.addSplit(unread[0], split, &result.Splits[i], ids)
		}
		warehouseID := func(id int64) int64 { return ids[id] }
		addSegments(p.manifest, model.MapChunkIDs(result.Segments, warehouseID))
		scattered = append(scattered, model.MapChunkIDs(result.Scattered, warehouseID)...)
	})
	if err == nil && rotated == nil {
		return p.regroup(ctx, scattered)
	}
	if err == nil && rotated != nil {
		p.env.Log.Info("listing the logs again", "because", rotated)
	}
	return cmp.Or(err, rotated)
}

// planShard cuts large files into splits, and groups small ones.
func (p *attempt) planShard(ctx context.Context, unread []*arrival) (tasks []worker.Task, err error) {
	size := p.SplitSize
	if size == 0 {
		var total int64
		for _, a := range unread {
			total += textOf(a.rest())
		}
		// A power of two, so that a run which finds a little more still makes the same tasks, and can resume.
		size = 1 << (bits.Len64(uint64(min(max(total/int64(p.Executor.Slots()*plan.TasksPerSlot), minTaskText), maxTaskText))) - 1)
	}
	var splittable sync.Map
	large := slices.DeleteFunc(slices.Clone(unread), func(a *arrival) bool { return a.Size-a.rest().From < size*3/2 })
	err = p.eachFile(ctx, large, func(ctx context.Context, reader *source.Reader, a *arrival) error {
		can, err := reader.Splittable(ctx, a.File)
		if can {
			splittable.Store(a, true)
		}
		return err
	})
	add := func(split source.Split) {
		const costPerByte = 3
		cost := textOf(split) * costPerByte
		if len(tasks) == 0 || tasks[len(tasks)-1].Cost+cost/2 > size*costPerByte {
			tasks = append(tasks, worker.Task{Shard: &worker.ShardTask{}})
		}
		task := &tasks[len(tasks)-1]
		task.Cost, task.Shard.Splits = task.Cost+cost, append(task.Shard.Splits, split)
	}
	for _, a := range unread {
		rest := a.rest()
		for _, can := splittable.Load(a); can && rest.Size-rest.From >= size*3/2; {
			first := rest
			first.To = rest.From + size
			add(first)
			rest.From, rest.Lines = first.To, source.UnknownLines
		}
		add(rest)
	}
	return tasks, err
}

// addSplit adds what a split held to the source of its file, and notes in ids what its labels stand for.
func (p *attempt) addSplit(a *arrival, split source.Split, result *worker.SplitResult, ids map[int64]int64) {
	if a.source == nil {
		a.source, a.notes = &source.Source{ID: p.manifest.NewID(), Name: a.URL, Extra: p.Reading.Extra, Flags: p.flags}, &worker.IngestStats{}
		if a.base != nil {
			if a.source.Head = a.base.Head; p.wasReadOtherwise(a.base) {
				a.source.Flags = source.MixedFlags
			}
			if a.source.Chunks = slices.Clone(a.base.Ended()); source.CountsOf(a.source.Chunks).Parsed > 0 {
				a.source.First = a.base.First
			}
		}
	}
	s := a.source
	if result.Changed {
		result.Unreadable = "it kept changing while it was being read"
	}
	if a.leftOut = cmp.Or(a.leftOut, result.Unreadable); a.leftOut != "" {
		return
	}
	for i := range result.Stats.Rejects {
		if split.Lines == source.UnknownLines {
			result.Stats.Rejects[i].Line += source.CountsOf(s.Chunks).Lines()
		}
	}
	a.notes.Add(&result.Stats)
	if body := result.Chunks[0]; len(result.Chunks) == 1 && body.From == body.To && len(s.Chunks) > 0 {
		return // no line begins in the split
	}
	for _, chunk := range result.Chunks {
		ids[chunk.ID] = p.manifest.NewID()
		chunk.ID = ids[chunk.ID]
		s.Chunks = append(s.Chunks, chunk)
	}
	s.Head, s.First = result.Head, cmp.Or(s.First, result.First)
	a.fresh = s.Chunks[len(s.Chunks)-len(a.fresh)-len(result.Chunks):]
}
