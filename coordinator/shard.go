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
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

const (
	// One task of the shard phase reads from minTaskText to maxTaskText bytes of text.
	minTaskText = 4 << 20
	maxTaskText = 256 << 20
	// Opening a file takes about as long as reading this many bytes.
	fileOverhead = 16 << 10
	// A compressed log holds about this many times its size.
	compressionRatio = 10
)

var compressedEndings = []string{".gz", ".zst", ".bz2", ".xz", ".lz4", ".parquet"}

// textOf estimates the work of reading a split, as bytes of text.
func textOf(split source.Split) int64 {
	size := cmp.Or(split.To, split.Size)
	if slices.Contains(compressedEndings, path.Ext(split.URL)) {
		size *= compressionRatio
	}
	return max(size-split.From, 0) + fileOverhead
}

// shard has tasks read the parts of files that are new, and gives the reconciler their results.
func (a *attempt) shard(ctx context.Context, r *reconcile.Reconciler, unread []source.Split) error {
	tasks, err := a.planShard(ctx, unread)
	if err != nil {
		return err
	}
	var rotated error
	var foundArchive bool
	var scattered []model.Segment
	err = a.execute(ctx, phaseShard, tasks, func(task int, result *worker.Result) {
		for i, split := range tasks[task].Shard.Splits {
			if result.Splits[i].IsArchive && !a.foundArchives[split.URL] {
				a.foundArchives[split.URL] = true
				foundArchive = true
			}
			if result.Splits[i].Changed && !a.isLast {
				rotated = fmt.Errorf("%s: %w", split.URL, store.ErrChanged)
			}
		}
		scattered = append(scattered, r.AddResult(tasks[task].Shard, result)...)
	})
	if err != nil {
		return err
	}
	if foundArchive {
		return errFoundArchive
	}
	if rotated != nil {
		a.env.Log.Info("listing the logs again", "because", rotated)
		return rotated
	}
	return a.execute(ctx, phaseRegroup, plan.RegroupTasks(scattered), func(_ int, result *worker.Result) {
		r.AddSegments(result.Segments)
	})
}

// taskText returns how much text each task should read.
func (a *attempt) taskText(unread []source.Split) int64 {
	if a.SplitSize != 0 {
		return a.SplitSize
	}
	var total int64
	for _, split := range unread {
		total += textOf(split)
	}
	even := total / int64(a.Executor.Slots()*plan.TasksPerSlot)
	size := min(max(even, minTaskText), maxTaskText)
	// A power of two, so that a run which finds a little more still makes the same tasks, and can resume.
	return 1 << (bits.Len64(uint64(size)) - 1)
}

// planShard cuts large files into splits, and groups small ones.
func (a *attempt) planShard(ctx context.Context, unread []source.Split) (tasks []worker.Task, err error) {
	size := a.taskText(unread)
	isLarge := func(split source.Split) bool { return split.Size-split.From >= size*3/2 }
	var large []source.File
	for _, split := range unread {
		if isLarge(split) {
			large = append(large, split.File)
		}
	}
	var splittable sync.Map // of URLs
	err = a.forEachFile(ctx, large, func(ctx context.Context, reader *source.Reader, i int) error {
		isSplittable, err := reader.Splittable(ctx, large[i])
		if isSplittable {
			splittable.Store(large[i].URL, true)
		}
		return err
	})
	var previous source.File
	add := func(split source.Split) {
		const costPerByte = 3
		cost := textOf(split) * costPerByte
		isFull := len(tasks) == 0 || tasks[len(tasks)-1].Cost+cost/2 > size*costPerByte
		if isFull && !split.Follows(&previous) {
			tasks = append(tasks, worker.Task{Shard: &worker.ShardTask{}})
		}
		task := &tasks[len(tasks)-1]
		previous = split.File
		task.Cost += cost
		task.Shard.Splits = append(task.Shard.Splits, split)
	}
	for _, rest := range unread {
		_, isSplittable := splittable.Load(rest.URL)
		for isSplittable && isLarge(rest) {
			first := rest
			first.To = rest.From + size
			add(first)
			rest.From = first.To
			rest.Lines = source.UnknownLines
		}
		add(rest)
	}
	markStragglers(tasks, a.Executor.Slots())
	return tasks, err
}

// markStragglers marks the tasks with half as much work again as a slot's even share. Files that can't be cut make such tasks.
func markStragglers(tasks []worker.Task, slots int) {
	var total int64
	for _, task := range tasks {
		total += task.Cost
	}
	evenShare := total / int64(slots)
	for _, task := range tasks {
		task.Shard.IsStraggler = task.Cost > evenShare*3/2
	}
}
