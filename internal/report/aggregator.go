package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

// MemoryShares is the sum of the shares of memory that an Aggregator's tables ask for.
const MemoryShares = 64

// NewTable returns an empty table with so many counters for each key. It may
// hold share/MemoryShares of the Aggregator's memory, and must spill the rest.
type NewTable func(counters, share int) visits.Aggregator

// An Aggregator counts one part of a report, on one goroutine: the visits of a
// shard, those of a shard of the period before, or some lines. Merge adds the parts up.
type Aggregator struct {
	query     *Query
	rules     *rules.Rules
	describer *visits.Describer
	// tables are those that Merge adds up, in the same order in every Aggregator.
	tables []visits.Aggregator

	current, previous overview
	breakdowns        breakdownCounter
	pages, referers   visits.Aggregator
	flows             visits.Aggregator
	events            visits.Aggregator
	paths             pathCounter
	funnels           funnelCounter
	retention         retentionCounter
	requests          requestCounter
	// whereValues counts the visits by the columns that the query filters on, to suggest values if none matches.
	whereValues visits.Aggregator

	start *target
	// flowsBeforeGoal holds the current visit's flows since it last met the goal.
	flowsBeforeGoal visits.Aggregator

	hasPrevious, hasFirstDays bool
}

// NewAggregator returns an empty Aggregator. Locate is nil if there is no geo database.
func NewAggregator(query *Query, lineRules *rules.Rules, locate visits.Locator, newTable NewTable) *Aggregator {
	a := &Aggregator{
		query:           query,
		rules:           lineRules,
		describer:       visits.NewDescriber(lineRules, locate),
		start:           newPageTarget("--start", query.Start),
		flowsBeforeGoal: newTable(0, 1),
	}
	mergedTable := func(counters, share int) visits.Aggregator {
		table := newTable(counters, share)
		a.tables = append(a.tables, table)
		return table
	}
	a.current = newOverview(query, mergedTable(trafficCounters, 1))
	a.previous = newOverview(query.Previous(), mergedTable(trafficCounters, 1))
	a.breakdowns = newBreakdownCounter(query, mergedTable(groupCounters, 4))
	a.pages = mergedTable(pageCounters, 10)
	a.referers = mergedTable(refererCounters, 2)
	a.flows = mergedTable(flowCounters, 16)
	a.events = mergedTable(eventCounters, 1)
	a.paths.table = mergedTable(reachCounters, 14)
	a.funnels = newFunnelCounter(query.Funnels, mergedTable(reachCounters, 1), mergedTable(1, 1))
	a.retention = retentionCounter{
		query:      query,
		periodDays: retentionPeriodDays(query.Days()),
		users:      newTable(userCounters, 6),
		grid:       mergedTable(maxRetentionPeriods, 1),
	}
	a.requests = requestCounter{
		errors:    mergedTable(requestCounters, 2),
		downloads: mergedTable(requestCounters, 1),
		bots:      mergedTable(requestCounters, 1),
		agents:    visits.NewAgents(),
	}
	a.whereValues = mergedTable(1, 1)
	return a
}

// CountVisits counts the visits of one shard of the range. FirstDays is nil if the warehouse does not keep them.
func (a *Aggregator) CountVisits(walk Walk, firstDays FirstDays) error {
	a.hasFirstDays = firstDays != nil
	if err := a.walkSelected(a.query, walk, &visitSink{Aggregator: a}); err != nil {
		return err
	}
	if firstDays == nil {
		return nil
	}
	return a.retention.join(firstDays, &a.current)
}

// CountPreviousVisits counts the visits of one shard of the period before the range.
func (a *Aggregator) CountPreviousVisits(walk Walk) error {
	a.hasPrevious = true
	return a.walkSelected(a.previous.query, walk, previousSink{a})
}

// Merge adds the counts of another part, and leaves its Aggregator empty. No
// user is in two shards, so counts of distinct users add up too.
func (a *Aggregator) Merge(other *Aggregator) {
	for i, table := range a.tables {
		other.tables[i].Drain(func(key []byte, counts model.Counts) {
			sum := table.At(key)
			for counter := range len(counts) / model.CountSize {
				sum.Add(counter, counts.Value(counter))
			}
		})
	}
	otherTargets := other.targets()
	for i, t := range a.targets() {
		t.seen = t.seen || otherTargets[i].seen
	}
	a.requests.merge(&other.requests)
	a.retention.cameBack += other.retention.cameBack
	a.hasPrevious = a.hasPrevious || other.hasPrevious
	a.hasFirstDays = a.hasFirstDays || other.hasFirstDays
}
