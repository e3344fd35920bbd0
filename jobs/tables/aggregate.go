package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/visits"
)

// An aggregate is a table of counters by key. Each task counts its own part. No
// visitor is in two shards, so the parts add up, distinct visitors included.
type aggregate struct {
	columns  []column[group]
	counters int
}

// A group is one row of an aggregate, after its parts have been added up.
type group struct {
	day    model.Day
	key    []byte
	counts model.Counts
	totals []int64 // of each counter, over all the day's groups
}

// registerAggregate adds a table of counters by key. Each task that fills the
// table calls start, which subscribes to the task's feed.
func registerAggregate(t Table, columns []column[group], start func(*feed, visits.Aggregator)) *Table {
	t.aggregate = &aggregate{columns: columns}
	for _, c := range columns {
		t.aggregate.counters = max(t.aggregate.counters, c.counters)
	}
	t.start = func(in *feed) {
		start(in, in.out.Partial(&t))
	}
	return register(&t, schemaColumns(columns))
}

// keyPart is a column that shows one of the texts that a key was joined from, counted from 0.
func keyPart(id int, name, comment string, part int) column[group] {
	return text(id, name, comment, func(g *group) []byte { return visits.KeyPart(g.key, part) })
}

// count is a column that shows a counter.
func count(id int, name, comment string, counter int) column[group] {
	c := bigint(id, name, comment, func(g *group) int64 { return g.counts.Value(counter) })
	c.counters = counter + 1
	return c
}

// percent is a column that shows a counter in percent of its total over the day.
func percent(id int, name, comment string, counter int) column[group] {
	c := number(table.Percent, id, name, comment, func(g *group) int64 {
		return visits.Hundredths(g.counts.Value(counter), g.totals[counter])
	})
	c.counters = counter + 1
	return c
}

// revenue is a column that shows a visits.Amount.
func revenue(id int, name, comment string, firstCounter int) column[group] {
	c := double(id, name, comment, func(g *group) int64 { return fromAmount(visits.AmountAt(g.counts, firstCounter)) })
	c.counters = firstCounter + visits.AmountCounters
	return c
}

// Counters returns how many counters an aggregate has for each key.
func (t *Table) Counters() int { return t.aggregate.counters }

// GroupWriter returns a function that writes an aggregate's row for one key.
// The totals are those of each counter, over all the keys of the day.
func (t *Table) GroupWriter(day model.Day, totals []int64, to table.Rows) func(key []byte, counts model.Counts) {
	rows := newRowWriter(t.aggregate.columns, to)
	g := &group{day: day, totals: totals}
	return func(key []byte, counts model.Counts) {
		g.key = key
		g.counts = counts
		if t.hasNoRow == nil || !t.hasNoRow(g) {
			rows.write(g)
		}
	}
}
