package overlap

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// These keep time and memory in proportion to the number of files, however many have a line in common.
const (
	// Of the files that have a line, each is paired with at most this many of those before it.
	// Many copies of the same lines still end up connected, each through the next.
	neighbours = 8
	// The pairs that are counted are the first to be met, in an order that is as good as random.
	// Files that overlap share many lines, and so are met early.
	minPairs     = 1 << 16
	pairsPerFile = 2 * neighbours
)

// A pair is two indexes of Task.Files, the lower first.
type pair struct{ earlier, later int32 }

func comparePairs(a, b pair) int {
	return cmp.Or(cmp.Compare(a.earlier, b.earlier), cmp.Compare(a.later, b.later))
}

// The period that two files cover is measured with and without their stray lines. It is enough to
// overlap in either, because the sparse hours of a night can't be told from stray lines.
const (
	withStrays = iota
	withoutStrays
)

// A candidate is a pair of files that may overlap.
type candidate struct {
	pair
	evidence evidence // the kind of line that decides
	// The period that both cover, withStrays and withoutStrays.
	periods [2]source.Period
	shared  [2]int64 // the lines of that kind, in each period, that both have
	// isCertain is set for files with exactly the same lines.
	isCertain bool
}

// isNineInTen reports whether two files share enough lines. Fewer is how many lines the smaller of them has.
func isNineInTen(shared, fewer int64) bool { return shared > 0 && shared*10 >= fewer*9 }

// A holder is a file that has some line, and how often.
type holder struct {
	file  int32
	count int64
}

// A screening counts the lines of one kind that pairs of files may share.
type screening struct {
	histograms []histogram // by file
	shared     map[pair]int64
	dense      map[int32]source.Period // by file, once it has been asked for
	holders    []holder                // of the line that is being drained
}

// screen returns the pairs that may overlap. It compares short hashes, so it may return too many, but never too few.
func (f *finder) screen(ctx context.Context) ([]candidate, error) {
	s, areApart, err := f.screenSample(ctx)
	if err != nil {
		return nil, err
	}
	if areApart {
		return f.screenOtherRequests(ctx, s)
	}
	s, err = f.countLines(ctx, f.classifier.buckets(), f.classifier.isPageView)
	if err != nil {
		return nil, err
	}
	candidates := s.candidates(pageViews)
	if err := f.addDensePeriods(ctx, candidates); err != nil {
		return nil, err
	}
	others, err := f.screenOtherRequests(ctx, s)
	return append(candidates, others...), err
}

// during narrows a query to a period.
func during(q segment.Query, p source.Period) segment.Query {
	q.Earliest = p.From * 1e9
	q.Latest = (p.To+1)*1e9 - 1
	return q
}

// countLines counts the lines that both a query and isWanted select.
func (f *finder) countLines(ctx context.Context, q segment.Query, isWanted func(*segment.Entry) bool) (*screening, error) {
	s := &screening{histograms: make([]histogram, len(f.Files)), shared: map[pair]int64{}, dense: map[int32]source.Period{}}
	for i, file := range f.Files {
		s.histograms[i] = newHistogram(file.Period)
	}
	inputs := f.inputsOf(func(int32) bool { return true })
	sorter := shuffle.NewSorter(f.Memory / 2)
	defer sorter.Close()
	identifier := Identifier{MixedReaders: f.MixedReaders}
	add := func(file int32, e *segment.Entry) {
		s.histograms[file].add(e.Time / 1e9)
		hash := xxh3.Hash(identifier.bodyOf(e)) ^ xxh3.HashSeed(e.Key, uint64(e.Time))
		record := sorter.Reserve(hash, 8+4)
		binary.BigEndian.PutUint64(record, hash)
		binary.BigEndian.PutUint32(record[8:], uint32(file))
	}
	for _, query := range f.batches(inputs, q) {
		if err := f.scanFiles(ctx, inputs, query, isWanted, add); err != nil {
			return nil, err
		}
		if err := s.countShared(ctx, sorter); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// inputsOf returns the inputs for scanFiles to read some files from.
func (f *finder) inputsOf(isWanted func(file int32) bool) []segment.Input {
	// A line's ChunkID becomes one more than the index of its file, which saves a lookup for each.
	return segment.Inputs(model.MapChunkIDs(slices.Concat(f.Counted, f.Repeats), func(id int64) int64 {
		if file, found := f.fileOf[id]; found && isWanted(int32(file)) {
			return int64(file) + 1
		}
		return model.Dropped
	}))
}

func (f *finder) scanFiles(ctx context.Context, inputs []segment.Input, q segment.Query, isWanted func(*segment.Entry) bool, visit func(file int32, e *segment.Entry)) error {
	return f.reader.Scan(ctx, inputs, q, func(e *segment.Entry) {
		if isWanted(e) {
			visit(int32(e.ChunkID-1), e)
		}
	})
}

// batches cuts a query's buckets into ranges to sort one at a time. Equal lines are in the same bucket.
// A small batch stays in the processor's cache, but each costs a read of every input.
func (f *finder) batches(inputs []segment.Input, q segment.Query) (queries []segment.Query) {
	var lines int64
	for _, in := range inputs {
		lines += in.Bucketed
	}
	linesPerInput := 64 << 10
	if store.IsFolder(f.Store) {
		linesPerInput = 2 << 10
	}
	fits := f.Memory / 2 / (12 + shuffle.ItemOverhead)
	size := min(max(16<<10, linesPerInput*len(inputs)), fits) + 1
	buckets := int(int64(size)*segment.Buckets/(lines+1)) + 1 // in a batch
	for first := q.First; first < q.End; first += buckets {
		batch := q
		batch.First = first
		batch.End = min(first+buckets, q.End)
		queries = append(queries, batch)
	}
	return queries
}

func (s *screening) countShared(ctx context.Context, sorter *shuffle.Sorter) error {
	var line uint64
	err := sorter.Drain(ctx, func(record []byte) {
		hash := binary.BigEndian.Uint64(record)
		if hash != line {
			s.endLine()
			line = hash
		}
		file := int32(binary.BigEndian.Uint32(record[8:]))
		if len(s.holders) == 0 || s.holders[len(s.holders)-1].file != file {
			s.holders = append(s.holders, holder{file: file})
		}
		s.holders[len(s.holders)-1].count++
	})
	s.endLine()
	return err
}

func (s *screening) endLine() {
	maxPairs := minPairs + pairsPerFile*len(s.histograms)
	for i := 1; i < len(s.holders); i++ {
		later := s.holders[i]
		for _, earlier := range s.holders[max(i-neighbours, 0):i] {
			p := pair{earlier.file, later.file}
			if len(s.shared) < maxPairs || s.shared[p] > 0 {
				s.shared[p] += min(earlier.count, later.count)
			}
		}
	}
	s.holders = s.holders[:0]
}

// candidates leaves out the pairs that share too little, such as two servers that each got one of a double click.
func (s *screening) candidates(kind evidence) (candidates []candidate) {
	for _, p := range slices.SortedFunc(maps.Keys(s.shared), comparePairs) {
		if isNineInTen(s.shared[p], s.fewerLines(p)) {
			common := s.histograms[p.earlier].period.Intersect(s.histograms[p.later].period)
			candidates = append(candidates, candidate{pair: p, evidence: kind, periods: [2]source.Period{common, common}})
		}
	}
	return candidates
}

// fewerLines returns a lower bound of the lines that each of two files has in the period that both cover.
func (s *screening) fewerLines(p pair) int64 {
	inner := s.densePeriodOf(p.earlier).Intersect(s.densePeriodOf(p.later))
	return min(s.histograms[p.earlier].atLeast(inner), s.histograms[p.later].atLeast(inner))
}

func (s *screening) densePeriodOf(file int32) source.Period {
	if _, found := s.dense[file]; !found {
		s.dense[file] = s.histograms[file].innerDensePeriod()
	}
	return s.dense[file]
}

// filesWithSameLines pairs each such file with the one before it.
func (f *finder) filesWithSameLines() (candidates []candidate) {
	previous := map[uint64]int32{}
	for i, file := range f.Files {
		if file.SameLines == 0 {
			continue
		}
		if earlier, found := previous[file.SameLines]; found {
			periods := [2]source.Period{file.Period, file.Period}
			candidates = append(candidates, candidate{pair: pair{earlier, int32(i)}, periods: periods, isCertain: true})
		}
		previous[file.SameLines] = int32(i)
	}
	return candidates
}
