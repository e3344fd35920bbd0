package source

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
)

// An Index finds sources by how they begin.
type Index struct {
	byHead    map[Extent][]*Source
	headSizes []int64
}

// NewIndex indexes the sources that aren't empty.
func NewIndex(sources []*Source) *Index {
	x, sizes := &Index{byHead: map[Extent][]*Source{}}, map[int64]bool{}
	for _, s := range sources {
		if s.Size() > 0 {
			x.byHead[s.Head], sizes[s.Head.To] = append(x.byHead[s.Head], s), true
		}
	}
	x.headSizes = slices.Sorted(maps.Keys(sizes))
	return x
}

// A Match is a source that a file begins with, byte for byte.
type Match struct {
	*Source
	Whole bool // the file holds nothing more
}

// Recognize returns the sources that a file begins with, the longest first.
// It reads the file as far as any reaches, but parses nothing.
func (r *Reader) Recognize(ctx context.Context, file File, known *Index) (matches []Match, err error) {
	split := &Split{File: file}
	c, err := r.begin(ctx, split, 2*scanSize)
	if err != nil {
		return nil, err
	}
	defer func() {
		if c != nil {
			c.close()
		}
	}()
	var candidates []*Source
	for _, size := range known.headSizes {
		if size <= int64(len(r.start)) {
			candidates = append(candidates, known.byHead[Extent{To: size, Digest: xxh3.Hash(r.start[:size])}]...)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *Source) int { return cmp.Compare(b.Size(), a.Size()) })
	for _, candidate := range candidates {
		if r.scanner.offset() > 0 {
			c.close()
			if c, err = r.begin(ctx, split, 2*scanSize); err != nil {
				return nil, err
			}
		}
		if r.scanner.passes(candidate) {
			matches = append(matches, Match{candidate, len(r.scanner.peek(1)) == 0})
		}
		if r.scanner.err != nil {
			return nil, r.scanner.err
		}
	}
	return matches, r.scanner.err
}

// passes reads on while the text is that of source, and reports whether it was to its end.
func (s *scanner) passes(source *Source) bool {
	for _, chunk := range source.Chunks {
		if !chunk.Tail {
			s.beginExtent()
		}
		if !s.skipTo(chunk.To) || s.extent().Digest != chunk.Digest {
			return false
		}
	}
	return true
}
