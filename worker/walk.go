package worker

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A Shard is the visitors of a range of buckets, over one or more days. The
// labels of its inputs are the ranks of their files.
type Shard struct {
	First int             `json:"first"` // bucket
	End   int             `json:"end"`
	Own   []segment.Input `json:"own"`
	// The days around, into which visits may reach.
	Before Neighbours `json:"before,omitzero"`
	After  Neighbours `json:"after,omitzero"`
}

// Neighbours are the lines on one side of a shard's days.
type Neighbours struct {
	Inputs []segment.Input `json:"inputs"`
	// Edge is the second of their line that reaches furthest toward those days, or into them.
	Edge int64 `json:"edge"`
}

// A batch of buckets is sorted at a time. A small one stays in the processor's
// cache, but each costs a read of every input.
const (
	minBatch         = 1 << 20
	batchPerFile     = 64 << 10
	batchPerS3Object = 4 << 20
)

// Walk tells visitor of every visit that has a line in the shard, whole. Of a
// visitor at the edge of its days it may also tell visits that lie outside, and those may be cut short.
func (s *Shard) Walk(ctx context.Context, warehouse store.Store, rules *rules.Rules, memory int, visitor visits.VisitSink) error {
	reader, sorter := segment.NewReader(warehouse, memory/2), shuffle.NewSorter(memory/8*3)
	defer sorter.Close()
	walker := visits.NewWalker(rules, visitor)
	lines := newDeduper(ctx, rules.Settings(), memory/8, walker)
	defer lines.close()
	batches := s.Batches(warehouse, memory/8*3)
	for batch := range batches {
		buckets := segment.Query{First: s.First + (s.End-s.First)*batch/batches, End: s.First + (s.End-s.First)*(batch+1)/batches}
		err := s.load(ctx, reader, buckets, rules.Settings().VisitGap, sorter)
		if err == nil {
			err = sorter.Drain(ctx, lines.add)
		}
		if err = cmp.Or(err, lines.flush()); err != nil {
			return err
		}
	}
	walker.Close()
	return nil
}

// Batches returns how often Walk reads each input, given the memory to sort in.
func (s *Shard) Batches(warehouse store.Store, memory int) int {
	var size int64
	for i := range s.Own {
		size += (s.Own[i].BucketedBytes + s.Own[i].Bucketed*shuffle.ItemOverhead) * int64(s.End-s.First) / segment.Buckets
	}
	perInput := batchPerS3Object
	if store.IsFolder(warehouse) {
		perInput = batchPerFile
	}
	batch := max(minBatch, perInput*(len(s.Own)+len(s.Before.Inputs)+len(s.After.Inputs)))
	if fits := memory / 3 * 2; batch < 4*fits { // else sorting on disk costs less than so many small reads
		batch = min(batch, fits)
	}
	return int(min(size/int64(batch)+1, int64(s.End-s.First)))
}

// load sorts the lines of some buckets, with the neighbouring lines of those visitors who come near them.
func (s *Shard) load(ctx context.Context, reader *segment.Reader, buckets segment.Query, gap time.Duration, sorter *shuffle.Sorter) error {
	var early, late edgeSet
	reach, first, last := int64(gap/time.Second), s.Before.Edge, s.After.Edge
	err := reader.Scan(ctx, s.Own, buckets, func(e *segment.Entry) {
		hash, second := shuffle.Hash(e.Key), e.Time/1e9
		e.AddTo(sorter, hash)
		if len(s.Before.Inputs) > 0 && second <= s.Before.Edge+reach {
			early.add(hash)
			first = min(first, second)
		}
		if len(s.After.Inputs) > 0 && second >= s.After.Edge-reach {
			late.add(hash)
			last = max(last, second)
		}
	})
	// add takes the lines of some visitors from one second up to another, and returns those who come near a third.
	add := func(inputs []segment.Input, visitors *edgeSet, from, end, boundary int64) (near *edgeSet) {
		near, buckets.Earliest, buckets.Latest = new(edgeSet), from*1e9, end*1e9-1
		if err == nil && visitors.any {
			err = reader.Scan(ctx, inputs, buckets, func(e *segment.Entry) {
				if hash, second := shuffle.Hash(e.Key), e.Time/1e9; visitors.mayHave(hash) {
					if e.AddTo(sorter, hash); max(second-boundary, boundary-second) <= reach {
						near.add(hash)
					}
				}
			})
		}
		return near
	}
	// Few visits reach far from the edge, so the rest of a day is read only for those that do.
	const endOfTime = math.MaxInt64 / int64(time.Second)
	earlier, later := first-4*reach, last+4*reach
	add(s.After.Inputs, add(s.After.Inputs, &late, 0, later, later), later, endOfTime, 0)
	// A stretch that began before this is cut at midnight, however much before.
	start := s.Before.Edge - int64((visits.LongStretch+2*gap+2*model.MaxOffsetSpread)/time.Second)
	add(s.Before.Inputs, add(s.Before.Inputs, &early, earlier, endOfTime, earlier), start, earlier, 0)
	return err
}

// An edgeSet is a Bloom filter of visitors. One that it has by mistake only costs time.
type edgeSet struct {
	bits [1 << 10]uint64
	any  bool
}

func (s *edgeSet) add(hash uint64) {
	s.bits[hash>>54] |= 1 << (hash >> 48 & 63)
	s.any = true
}

func (s *edgeSet) mayHave(hash uint64) bool { return s.bits[hash>>54]&(1<<(hash>>48&63)) != 0 }
