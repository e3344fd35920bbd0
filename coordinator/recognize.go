package coordinator

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/worker"
)

// Recognizing a file saves reading what is known of it. Where there are many
// small ones under new names it would cost more: settle finds their copies afterwards.
const (
	manyFiles = 1000
	largeFile = 64 << 20
)

// An arrival is a listed file whose name or version is new.
type arrival struct {
	source.File
	former  *source.Source // what the name held before
	matches []source.Match
	base    *source.Source // a live source that it goes on from

	source  *source.Source // what it holds: one that is known, or once it has been read, a new one
	fresh   []source.Chunk // those of the source's chunks that this run has read
	notes   *worker.IngestStats
	leftOut string // why
}

// rest returns what has to be read of the file.
func (a *arrival) rest() source.Split {
	if a.base == nil {
		return source.Split{File: a.File}
	}
	ended := a.base.Ended()
	return source.Split{File: a.File, From: ended[len(ended)-1].To, Lines: source.CountsOf(ended).Lines()}
}

// recognize returns the files that may hold news, and finds out how much of each is known.
func (p *attempt) recognize(ctx context.Context, files []source.File) (arrivals []*arrival, err error) {
	for _, file := range files {
		name := p.manifest.Names[file.URL]
		if name.ListedAt != 0 && name.ListedAt != p.manifest.Pruned {
			name.ListedAt = p.manifest.Pruned
			p.manifest.Names[file.URL] = name
			p.needsCommit = true
		}
		if former := p.manifest.Sources[name.Source]; former == nil || name.Version != file.Version || p.Rebuild && (p.isOutdated(former) || former.Flags != p.flags) {
			arrivals = append(arrivals, &arrival{File: file, former: former})
		}
	}
	if len(arrivals) == 0 || len(p.manifest.Sources) == 0 {
		return arrivals, nil
	}
	known := source.NewIndex(p.manifest.SortedSources())
	worthwhile := slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool {
		return len(arrivals) > manyFiles && a.former == nil && a.Size < largeFile
	})
	err = p.eachFile(ctx, worthwhile, func(ctx context.Context, reader *source.Reader, a *arrival) (err error) {
		a.matches, err = reader.Recognize(ctx, a.File, known)
		return err
	})
	// Of two files that go on from one source, only one can take over its chunks: by preference, its own.
	claimed := map[*source.Source]bool{}
	for _, ownOnly := range []bool{true, false} {
		for _, a := range arrivals {
			if slices.ContainsFunc(a.matches, func(m source.Match) bool { return p.isOutdated(m.Source) }) {
				continue // all of the file is read, to take that source's place
			}
			for _, match := range a.matches {
				if a.source != nil || a.base != nil {
					break
				} else if match.Whole {
					a.source = match.Source
				} else if match.Live && !claimed[match.Source] && (match.Source == a.former || !ownOnly) {
					a.base, claimed[match.Source] = match.Source, true
				}
			}
		}
	}
	return arrivals, err
}

// eachFile looks into files, several at once. What is wrong with a file itself is left for its task to find.
func (p *attempt) eachFile(ctx context.Context, arrivals []*arrival, look func(context.Context, *source.Reader, *arrival) error) error {
	tasks, memory := p.env.Resources.Share(p.store)
	queue := make(chan *arrival, len(arrivals))
	for _, a := range arrivals {
		queue <- a
	}
	close(queue)
	readers := min(len(arrivals), requestsAtOnce, max(tasks*memory/(16<<20), 1))
	group, ctx := errgroup.WithContext(ctx)
	for range readers {
		group.Go(func() error {
			reader := source.NewReader(p.env.Open, &p.Reading, tasks*memory/readers)
			for a := range queue {
				err := look(ctx, reader, a)
				if err != nil && !errors.As(err, new(*source.Unreadable)) && !errors.Is(err, store.ErrChanged) {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
