package worker

import (
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// Checksums sum up the groups of the aggregates that a merge counts, by day and table.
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
func checksumOf(key []byte, counts model.Counts) (checksum uint64) {
	for counter := range len(counts) / model.CountSize {
		checksum += uint64(counts.Value(counter)) * xxh3.HashSeed(key, uint64(counter))
	}
	return checksum
}

// A FinishTask adds up what the tasks of a merge have counted, and writes the partitions of a few days.
// Those have a row for each cohort at most, so it holds them all in memory.
type FinishTask struct {
	Days     map[string][]model.Day `json:"days"` // to write, in order, by table
	Partials []segment.Input        `json:"partials"`
}

func (a *attempt) finish(task *FinishTask) error {
	reader := segment.NewReader(a.store, a.memory/2)
	for _, t := range tables.All() {
		days := task.Days[t.Name]
		if len(days) == 0 {
			continue
		}
		groups, err := a.addUpDays(reader, task.Partials, t, days[0], days[len(days)-1])
		if err != nil {
			return err
		}
		for _, day := range days {
			if err := a.writeGroups(t, day, groups[day]); err != nil {
				return err
			}
		}
	}
	return nil
}

// addUpDays returns the groups of an aggregate, by day and key.
func (a *attempt) addUpDays(reader *segment.Reader, partials []segment.Input, t *tables.Table, first, last model.Day) (map[model.Day]map[string]model.Counts, error) {
	bucket := partialBucket(t)
	query := segment.Query{First: bucket, End: bucket + 1, Earliest: timeOfDay(first), Latest: timeOfDay(last)}
	groups := map[model.Day]map[string]model.Counts{}
	err := reader.Scan(a.ctx, partials, query, func(e *segment.Entry) {
		day := dayOfTime(e.Time)
		if groups[day] == nil {
			groups[day] = map[string]model.Counts{}
		}
		counts := groups[day][string(e.Key)]
		if counts == nil {
			counts = make(model.Counts, t.Counters()*model.CountSize)
			groups[day][string(e.Key)] = counts
		}
		addPartial(counts, e)
	})
	return groups, err
}

func (a *attempt) writeGroups(t *tables.Table, day model.Day, groups map[string]model.Counts) error {
	return a.writeFiles(day, func(_ context.Context, files *outputs) error {
		write := t.GroupWriter(day, nil, files.open(a.memory/4, t.Schema))
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			write([]byte(key), groups[key])
		}
		return nil
	})
}
