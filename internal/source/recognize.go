package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"
)

// An Index finds the sources that a file begins with.
type Index struct {
	// byHead lists sources in the order of their extents, so that those which begin alike are adjacent.
	byHead    map[Extent][]*Source
	headSizes []int64
}

// NewIndex indexes the sources that aren't empty.
func NewIndex(sources []*Source) *Index {
	x := &Index{byHead: map[Extent][]*Source{}}
	sizes := map[int64]bool{}
	for _, s := range sources {
		if s.Size() > 0 {
			x.byHead[s.Head] = append(x.byHead[s.Head], s)
			sizes[s.Head.To] = true
		}
	}
	for _, alike := range x.byHead {
		slices.SortStableFunc(alike, compareSources)
	}
	x.headSizes = slices.Sorted(maps.Keys(sizes))
	return x
}

// extents returns how many digests cover the source's text. A tail's digest also covers the chunk before it, so the two count as one.
func (s *Source) extents() int { return len(s.Ended()) }

// extent returns the i-th of those digests, and the offset at which it ends.
func (s *Source) extent(i int) Extent {
	if i == s.extents()-1 {
		i = len(s.Chunks) - 1
	}
	return Extent{To: s.Chunks[i].To, Digest: s.Chunks[i].Digest}
}

func compareExtents(a, b Extent) int {
	return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.Digest, b.Digest))
}

func compareSources(a, b *Source) int {
	for i := range min(a.extents(), b.extents()) {
		if order := compareExtents(a.extent(i), b.extent(i)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.extents(), b.extents())
}

// A Match is a source that a file begins with, byte for byte.
type Match struct {
	*Source
	Whole bool // the file holds nothing more
}

// A branch is the sources that a file has agreed with so far, and that were all read in the same chunks.
type branch struct {
	sources []*Source // in the order of the Index
	depth   int       // the extent that is being digested
	digest  *xxh3.Hasher
}

func (b *branch) nextEnd() int64 { return b.sources[0].extent(b.depth).To }

// advance removes the sources whose extent ends at offset. It returns those with the right digest, in two
// lists: the ones that end there, and the ones that go on. Binary searches keep that cheap however
// many files begin alike, as they do if they have the same long header.
func (b *branch) advance(offset int64) (ended, goingOn []*Source) {
	read := Extent{To: offset, Digest: b.digest.Sum64()}
	search := func(isReached func(Extent) bool) int {
		return sort.Search(len(b.sources), func(i int) bool { return isReached(b.sources[i].extent(b.depth)) })
	}
	first := search(func(e Extent) bool { return compareExtents(e, read) >= 0 })
	end := search(func(e Extent) bool { return compareExtents(e, read) > 0 })
	agreeing := b.sources[first:end]
	b.sources = b.sources[search(func(e Extent) bool { return e.To > offset }):]
	n := sort.Search(len(agreeing), func(i int) bool { return agreeing[i].extents() > b.depth+1 })
	return agreeing[:n], agreeing[n:]
}

// Recognize returns the sources that a file begins with, the longest first.
// It reads the file once, as far as any source reaches, and parses nothing.
func (r *Reader) Recognize(ctx context.Context, file File, known *Index) ([]Match, error) {
	c, err := r.begin(ctx, &Split{File: file}, 2*scanSize)
	if err != nil {
		return nil, err
	}
	defer c.close()
	var branches []*branch
	for _, size := range known.headSizes {
		if size > int64(len(r.start)) {
			break
		}
		if sources := known.byHead[Extent{To: size, Digest: xxh3.Hash(r.start[:size])}]; sources != nil {
			branches = append(branches, &branch{sources: sources, digest: xxh3.New()})
		}
	}
	var matches []Match
	for len(branches) > 0 {
		nearest := slices.MinFunc(branches, func(a, b *branch) int { return cmp.Compare(a.nextEnd(), b.nextEnd()) })
		offset := nearest.nextEnd()
		if !r.scanner.digestTo(offset, branches) {
			break
		}
		ended, goingOn := nearest.advance(offset)
		for _, s := range slices.Backward(ended) {
			matches = append(matches, Match{Source: s, Whole: len(r.scanner.peek(1)) == 0})
		}
		if len(goingOn) > 0 {
			branches = append(branches, &branch{sources: goingOn, depth: nearest.depth + 1, digest: xxh3.New()})
		}
		branches = slices.DeleteFunc(branches, func(b *branch) bool { return len(b.sources) == 0 })
	}
	if r.scanner.err != nil {
		return nil, r.scanner.err
	}
	slices.Reverse(matches)
	return matches, nil
}

// digestTo adds the text before an offset to each branch's digest, and reports whether there is that much.
func (s *scanner) digestTo(offset int64, branches []*branch) bool {
	for s.offset() < offset {
		if len(s.peek(1)) == 0 {
			return false
		}
		text := s.unread()
		text = text[:min(int64(len(text)), offset-s.offset())]
		for _, b := range branches {
			_, _ = b.digest.Write(text) // never fails
		}
		s.skipTo(s.offset() + int64(len(text)))
		s.beginExtent() // the scanner need not digest the text too
	}
	return true
}
