package worker

import (
	"context"
	"math"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A Shard is the visitors in the buckets [First, End), over one or more days.
type Shard struct {
	First int             `json:"first"`
	End   int             `json:"end"`
	Own   []segment.Input `json:"own"` // the lines of those days
	// The days before and after, into which visits may reach.
	Before Neighbours `json:"before,omitzero"`
	After  Neighbours `json:"after,omitzero"`
}

// Neighbours are the lines on one side of a shard's days.
type Neighbours struct {
	Inputs []segment.Input `json:"inputs"`
	// Edge is the time, in seconds, of their last line if they come before, and of their first if they come after.
	Edge int64 `json:"edge"`
}

// A batch of buckets is sorted at a time. A small batch stays in the processor's cache,
// but each costs a read of every input. These are its least bytes, in all and for each input.
const (
	minBatch         = 1 << 20
	batchPerFile     = 64 << 10
	batchPerS3Object = 4 << 20
)

// Batches returns in how many batches the shard is sorted, given the memory to sort in.
func (s *Shard) Batches(warehouse store.Store, memory int) int {
	var size int64
	for i := range s.Own {
		allBuckets := s.Own[i].BucketedBytes + s.Own[i].Bucketed*shuffle.ItemOverhead
		size += allBuckets * int64(s.End-s.First) / segment.Buckets
	}
	perInput := batchPerS3Object
	if store.IsFolder(warehouse) {
		perInput = batchPerFile
	}
	batch := max(minBatch, perInput*(len(s.Own)+len(s.Before.Inputs)+len(s.After.Inputs)))
	// Shrink it to fit in memory, unless spilling would cost less than that many more reads.
	if fits := memory / 3 * 2; batch < 4*fits {
		batch = min(batch, fits)
	}
	return int(min(size/int64(batch)+1, int64(s.End-s.First)))
}

// A sortedScan reads a shard's lines so that those of each key come together and in order.
// It includes the lines of neighbouring days for the keys that come near midnight.
type sortedScan struct {
	*Shard
	store    store.Store
	visitGap time.Duration
	memory   int // of which it takes seven eighths

	// add puts an entry in the sorter, or leaves it out. Hash is that of its key.
	add func(e *segment.Entry, sorter *shuffle.Sorter, hash uint64)
	// visit gets the sorted records, and endBatch is called after the last of a batch.
	visit    func(sorted []byte)
	endBatch func() error

	reader *segment.Reader
	sorter *shuffle.Sorter
}

func (s *sortedScan) run(ctx context.Context) error {
	sortMemory := s.memory / 8 * 3
	s.reader = segment.NewReader(s.store, s.memory/2)
	s.sorter = shuffle.NewSorter(sortMemory)
	defer s.sorter.Close()
	batches, buckets := s.Batches(s.store, sortMemory), s.End-s.First
	for i := range batches {
		batch := segment.Query{First: s.First + buckets*i/batches, End: s.First + buckets*(i+1)/batches}
		if err := s.load(ctx, batch); err != nil {
			return err
		}
		if err := s.sorter.Drain(ctx, s.visit); err != nil {
			return err
		}
		if err := s.endBatch(); err != nil {
			return err
		}
	}
	return nil
}

func (s *sortedScan) gapSeconds() int64 { return int64(s.visitGap / time.Second) }

// load adds the lines of a batch of buckets to the sorter.
func (s *sortedScan) load(ctx context.Context, batch segment.Query) error {
	// The visitors whose visits may go on in the day before, or after, and the furthest of their lines that says so.
	var early, late visitorFilter
	earliest, latest := s.Before.Edge, s.After.Edge
	gap := s.gapSeconds()
	err := s.reader.Scan(ctx, s.Own, batch, func(e *segment.Entry) {
		hash, second := shuffle.Hash(e.Key), e.Time/1e9
		s.add(e, s.sorter, hash)
		if len(s.Before.Inputs) > 0 && second <= s.Before.Edge+gap {
			early.add(hash)
			earliest = min(earliest, second)
		}
		if len(s.After.Inputs) > 0 && second >= s.After.Edge-gap {
			late.add(hash)
			latest = max(latest, second)
		}
	})
	if err != nil {
		return err
	}

	// Few visits go on far from midnight. So a few gaps' worth of a neighbouring day is
	// read first, and the rest of it only for the visitors who are still active there.
	const endOfTime = math.MaxInt64 / int64(time.Second)
	boundary := latest + nearGaps*gap
	active, err := s.addNeighbours(ctx, s.After.Inputs, during(batch, 0, boundary), &late, boundary-1)
	if err != nil {
		return err
	}
	if _, err := s.addNeighbours(ctx, s.After.Inputs, during(batch, boundary, endOfTime), active, 0); err != nil {
		return err
	}

	boundary = earliest - nearGaps*gap
	active, err = s.addNeighbours(ctx, s.Before.Inputs, during(batch, boundary, endOfTime), &early, boundary)
	if err != nil {
		return err
	}
	// A visit that began before this is cut at midnight, so earlier lines make no difference.
	start := s.Before.Edge - int64((visits.LongStretch+2*s.visitGap+2*model.MaxOffsetSpread)/time.Second)
	_, err = s.addNeighbours(ctx, s.Before.Inputs, during(batch, start, boundary), active, 0)
	return err
}

// nearGaps is how many visit gaps of a neighbouring day are read for every visitor who comes near midnight.
const nearGaps = 4

// during narrows a query to the seconds [from, end).
func during(q segment.Query, from, end int64) segment.Query {
	q.Earliest = from * 1e9
	q.Latest = end*1e9 - 1
	return q
}

// addNeighbours loads the given visitors' lines that q selects. It returns the visitors whose
// visit may continue past farthest, which is the second of q that lies farthest from midnight.
func (s *sortedScan) addNeighbours(ctx context.Context, inputs []segment.Input, q segment.Query, visitors *visitorFilter, farthest int64) (*visitorFilter, error) {
	if visitors.isEmpty() {
		return visitors, nil
	}
	// A visit that gets so far has a line in each gap on the way. The nearest is left out, as its line may be of the shard's own day.
	inGaps := new([nearGaps - 1]visitorFilter)
	gap := s.gapSeconds()
	err := s.reader.Scan(ctx, inputs, q, func(e *segment.Entry) {
		hash, second := shuffle.Hash(e.Key), e.Time/1e9
		if !visitors.mayHave(hash) {
			return
		}
		s.add(e, s.sorter, hash)
		gapsAway := max(second-farthest, farthest-second) / gap
		if gapsAway < int64(len(inGaps)) {
			inGaps[gapsAway].add(hash)
		}
	})
	active := &inGaps[0]
	for i := range inGaps {
		active.intersect(&inGaps[i])
	}
	return active, err
}

// A visitorFilter is a Bloom filter over the top 16 bits of visitors' hashes. A false positive only costs time.
type visitorFilter [1 << 10]uint64

func (f *visitorFilter) add(hash uint64) { f[hash>>54] |= 1 << (hash >> 48 & 63) }

func (f *visitorFilter) mayHave(hash uint64) bool { return f[hash>>54]&(1<<(hash>>48&63)) != 0 }

func (f *visitorFilter) isEmpty() bool { return *f == visitorFilter{} }

func (f *visitorFilter) intersect(other *visitorFilter) {
	for i := range f {
		f[i] &= other[i]
	}
}
