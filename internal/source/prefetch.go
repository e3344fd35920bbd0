package source

import (
	"context"
	"iter"
)

const (
	smallFile  = 256 << 10
	filesAhead = 24
)

// Ahead yields the splits in order, and meanwhile fetches the small files among
// the next few. On S3, waiting for each in turn would take most of the time.
func (r *Reader) Ahead(ctx context.Context, splits []Split) iter.Seq[Split] {
	return func(yield func(Split) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var pending []chan Split
		defer func() {
			cancel()
			for _, fetched := range pending {
				<-fetched
			}
		}()
		started := 0
		for range splits {
			for ; started < len(splits) && len(pending) < filesAhead; started++ {
				split := splits[started]
				fetched := make(chan Split, 1)
				pending = append(pending, fetched)
				go func() { fetched <- r.prefetch(ctx, split) }()
			}
			next := <-pending[0]
			pending = pending[1:]
			if !yield(next) {
				return
			}
		}
	}
}

// prefetch reads a small file into memory. If that fails, Read will meet the same failure and report it.
func (r *Reader) prefetch(ctx context.Context, split Split) Split {
	if split.Size > smallFile || split.Member != nil || split.Fault != "" {
		return split
	}
	stored := &storedFile{ctx: ctx, open: r.open, file: split.File}
	defer stored.close()
	data := make([]byte, split.Size)
	if _, err := stored.ReadAt(data, 0); err == nil {
		split.prefetched = data
	}
	return split
}
