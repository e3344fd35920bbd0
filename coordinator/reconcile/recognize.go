package reconcile

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
)

// Recognizing a file saves parsing the part of it that is known. With many small files
// under new names it would cost more than it saves, and Decide finds their copies anyway.
const (
	manyFiles = 1000
	largeFile = 64 << 20
)

// A ForEachFile calls look with a reader and the index of each file, perhaps from several goroutines.
// It ignores a failure that is the file's own, which the task that reads the file will report.
type ForEachFile func(ctx context.Context, files []source.File, look func(context.Context, *source.Reader, int) error) error

// Recognize finds out how much of each file is known, and returns what is left to read.
func (r *Reconciler) Recognize(ctx context.Context, forEach ForEachFile) ([]source.Split, error) {
	if err := r.findMatches(ctx, forEach); err != nil {
		return nil, err
	}
	// If two files go on from one source, only one can take over its chunks. The file
	// that held the source before has the first choice.
	taken := map[*source.Source]bool{}
	for _, f := range r.files {
		r.classify(f, taken, func(s *source.Source) bool { return s == f.former })
	}
	var splits []source.Split
	for _, f := range r.files {
		r.classify(f, taken, func(*source.Source) bool { return true })
		if f.needsReading() {
			r.unread = append(r.unread, f)
			splits = append(splits, f.unreadPart())
		}
	}
	return splits, nil
}

func (r *Reconciler) findMatches(ctx context.Context, forEach ForEachFile) error {
	var files []*File
	var listed []source.File
	for _, f := range r.files {
		isWorthwhile := len(r.files) <= manyFiles || f.former != nil || f.Size >= largeFile
		if isWorthwhile && f.State == New {
			files = append(files, f)
			listed = append(listed, f.File)
		}
	}
	if len(files) == 0 || len(r.manifest.Sources) == 0 {
		return nil
	}
	known := source.NewIndex(r.manifest.SortedSources())
	return forEach(ctx, listed, func(ctx context.Context, reader *source.Reader, i int) (err error) {
		files[i].matches, err = reader.Recognize(ctx, listed[i], known)
		return err
	})
}

// classify makes a New file a Copy of a source that it matches, or Grown from one that mayExtend allows.
func (r *Reconciler) classify(f *File, taken map[*source.Source]bool, mayExtend func(*source.Source) bool) {
	// A file that holds an outdated source is read whole, to take that source's place.
	holdsOutdated := slices.ContainsFunc(f.matches, func(m source.Match) bool { return r.isOutdated(m.Source) })
	if f.State != New || holdsOutdated {
		return
	}
	for _, match := range f.matches {
		if match.Whole {
			f.State = Copy
			f.content = match.Source
			return
		}
		if match.Live && !taken[match.Source] && mayExtend(match.Source) {
			f.State = Grown
			f.base = match.Source
			taken[match.Source] = true
			return
		}
	}
}

func (f *File) unreadPart() source.Split {
	if f.State != Grown {
		return source.Split{File: f.File}
	}
	return source.Split{File: f.File, From: f.base.EndedSize(), Lines: source.CountsOf(f.base.Ended()).Lines()}
}
