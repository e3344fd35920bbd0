package worker

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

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

// Checksums sum up the groups of the aggregates that are counted for many days at once, by day and name.
// Those of a partition's parts add up to a number that depends on its rows alone.
type Checksums map[model.Day]map[string]uint64

// Add adds to the checksum of a partition.
func (c Checksums) Add(day model.Day, table string, checksum uint64) {
	if c[day] == nil {
		c[day] = map[string]uint64{}
	}
	c[day][table] += checksum
}

// checksumOf weighs each counter by a hash of its key and its number.
func checksumOf(key []byte, counts model.Counts, counters int) (checksum uint64) {
	for counter := range counters {
		checksum += uint64(counts.Value(counter)) * xxh3.HashSeed(key, uint64(counter))
	}
	return checksum
}

// writePartials stores a task's groups as segments, for a reduce task to add up.
func (a *attempt) writePartials(day model.Day, partials []partial, memory int) (err error) {
	writer := segment.NewWriter(a.ctx, a.store, memory, a.Keys().Scratch)
	a.result.Totals = Totals{}
	a.result.Checksums = Checksums{}
	entry := segment.Entry{ChunkID: notFromChunk}
	for _, p := range partials {
		bucket := partialBucket(p.table)
		totals := make([]int64, p.table.Counters())
		hasManyDays := p.table.Input == tables.FromSightings
		p.groups.Drain(func(key []byte, counts model.Counts) {
			partition := day
			if hasManyDays {
				partition, key = tables.CutDay(key)
				a.result.Checksums.Add(partition, p.table.Name, checksumOf(key, counts, len(totals)))
			}
			entry.Key = key
			entry.Body = entry.Body[:0]
			for counter := range totals {
				entry.Body = binary.AppendUvarint(entry.Body, uint64(counts.Value(counter)))
				totals[counter] += counts.Value(counter)
			}
			writer.Add(partition, bucket, &entry)
		})
		if !hasManyDays {
			a.result.Totals[p.table.Name] = totals
		}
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
