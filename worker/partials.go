package worker

import (
	"encoding/binary"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// A partial is one task's part of an aggregate.
type partial struct {
	table  *tables.Table
	groups *shuffle.HashAggregator
}

// Totals has the sum of each counter over all the groups, by the aggregate's name.
type Totals map[string][]int64

// Add adds other totals to these.
func (t Totals) Add(other Totals) {
	for name, totals := range other {
		if t[name] == nil {
			t[name] = make([]int64, len(totals))
		}
		for counter, total := range totals {
			t[name][counter] += total
		}
	}
}

// partialBucket returns the bucket of a segment that holds an aggregate's
// groups. Only the same build of the program reads it back.
func partialBucket(t *tables.Table) int { return slices.Index(tables.All(), t) }

// writePartials stores a task's groups as segments, for a later task to add up.
func (a *attempt) writePartials(day model.Day, partials []partial, memory int) (err error) {
	writer := segment.NewWriter(a.ctx, a.store, memory, a.Keys().Scratch)
	a.result.Totals = Totals{}
	a.result.Checksums = Checksums{}
	entry := segment.Entry{ChunkID: notFromChunk}
	for _, p := range partials {
		bucket := partialBucket(p.table)
		totals := make([]int64, p.table.Counters())
		p.groups.Drain(func(key []byte, counts model.Counts) {
			if p.table.Input == tables.FromSightings { // it is counted for many days at once
				var partition model.Day
				partition, key = tables.CutDay(key)
				entry.Time = timeOfDay(partition)
				a.result.Checksums.Add(partition, p.table.Name, checksumOf(key, counts))
			}
			entry.Key = key
			entry.Body = entry.Body[:0]
			for counter := range totals {
				entry.Body = binary.AppendUvarint(entry.Body, uint64(counts.Value(counter)))
				totals[counter] += counts.Value(counter)
			}
			writer.Add(day, bucket, &entry)
		})
		a.result.Totals[p.table.Name] = totals
	}
	a.result.Partials, err = writer.Close()
	return err
}

// notFromChunk is the ChunkID of entries that are not lines. Any id but model.Dropped would do.
const notFromChunk = 1

// addPartial adds the counters of an entry that writePartials wrote.
func addPartial(counts model.Counts, e *segment.Entry) {
	rest := e.Body
	for counter := 0; len(rest) > 0; counter++ {
		n, size := binary.Uvarint(rest)
		counts.Add(counter, int64(n))
		rest = rest[size:]
	}
}
