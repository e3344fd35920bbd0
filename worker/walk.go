package worker

import (
	"cmp"
	"context"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs"
	"github.com/clickmill/clickmill/shuffle"
)

// A Shard is the visitors of a range of buckets, over one or more days. The
// labels of its inputs are the ranks of their files.
type Shard struct {
	First int             `json:"first"` // bucket
	End   int             `json:"end"`
	Own   []shuffle.Input `json:"own"`
	// The days around, into which visits may reach.
	Before Neighbours `json:"before,omitzero"`
	After  Neighbours `json:"after,omitzero"`
}

// Neighbours are the lines on one side of a shard's days.
type Neighbours struct {
	Inputs []shuffle.Input `json:"inputs"`
	// Edge is the second of their line that reaches furthest toward those days, or into them.
	Edge int64 `json:"edge"`
}

// A batch of buckets is sorted at a time. A small one stays in the processor's
// cache, but each costs a read of every input.
const (
	minBatch         = 4 << 20
	batchPerFile     = 256 << 10
	batchPerS3Object = 4 << 20
)

// Walk tells visitor of every visit that has a line in the shard, whole. Of a
// visitor at the edge of its days it may also tell visits that lie outside, and those may be cut short.
func (s *Shard) Walk(ctx context.Context, warehouse store.Store, rules *jobs.Rules, memory int, visitor jobs.Visitor) error {
	reader, sorter := shuffle.NewReader(warehouse, memory/4), shuffle.NewSorter(memory/2)
	defer sorter.Close()
	walker := jobs.NewWalker(rules, visitor)
	lines := newDeduper(ctx, rules.Settings().KeepDuplicates, memory/4, walker.Add)
	defer lines.close()
	batches := s.Batches(warehouse, memory/2)
	for batch := range batches {
		buckets := shuffle.Query{First: s.First + (s.End-s.First)*batch/batches, End: s.First + (s.End-s.First)*(batch+1)/batches}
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
		size += (s.Own[i].BucketedBytes + s.Own[i].Bucketed*shuffle.ItemOverhead) * int64(s.End-s.First) / shuffle.Buckets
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
func (s *Shard) load(ctx context.Context, reader *shuffle.Reader, buckets shuffle.Query, gap time.Duration, sorter *shuffle.Sorter) error {
	var early, late edgeSet
	reach := int64(gap / time.Second)
	err := reader.Scan(ctx, s.Own, buckets, func(e *shuffle.Entry) {
		hash, second := shuffle.Hash(e.Key), e.Time/1e9
		sorter.AddEntry(hash, e)
		if len(s.Before.Inputs) > 0 && second <= s.Before.Edge+reach {
			early.add(hash)
		}
		if len(s.After.Inputs) > 0 && second >= s.After.Edge-reach {
			late.add(hash)
		}
	})
	addNear := func(inputs []shuffle.Input, q shuffle.Query, near *edgeSet) {
		if err == nil && near.any {
			err = reader.Scan(ctx, inputs, q, func(e *shuffle.Entry) {
				if hash := shuffle.Hash(e.Key); near.mayHave(hash) {
					sorter.AddEntry(hash, e)
				}
			})
		}
	}
	addNear(s.After.Inputs, buckets, &late)
	// A stretch that began before this is cut at midnight, however much before.
	buckets.Earliest = s.Before.Edge*1e9 - int64(jobs.LongStretch+2*gap+2*model.MaxOffsetSpread)
	addNear(s.Before.Inputs, buckets, &early)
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
