package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// MemoryShares is the sum of the shares of memory that an Aggregator's tables ask for.
const MemoryShares = 32

// NewTable returns an empty table with so many counters for each key. It may
// hold share/MemoryShares of the Aggregator's memory, and must spill the rest.
type NewTable func(counters, share int) visits.Aggregator

// An Aggregator counts the visits of one shard for a report. As in the tables, a
// page view counts if its own day is in the range, and a visit if it began there.
type Aggregator struct {
	query *Query
	// tables are those that Merge adds up, in the same order in every Aggregator.
	tables []visits.Aggregator

	traffic trafficCounter
	views   visits.PageCounter
	paths   pathCounter
	funnels funnelCounter
	events  visits.Aggregator

	start, goal *target
	// flowsBeforeGoal holds the current visit's flows since it last met the goal.
	flowsBeforeGoal visits.Aggregator
}

// NewAggregator returns an empty Aggregator.
func NewAggregator(query *Query, newTable NewTable) *Aggregator {
	a := &Aggregator{
		query:           query,
		start:           newPageTarget("--start", query.Start),
		goal:            newTarget("--goal", query.Goal),
		flowsBeforeGoal: newTable(0, 1),
	}
	mergedTable := func(counters, share int) visits.Aggregator {
		table := newTable(counters, share)
		a.tables = append(a.tables, table)
		return table
	}
	a.traffic.table = mergedTable(trafficCounters, 1)
	a.views.Pages = mergedTable(pageCounters, 5)
	a.views.Flows = mergedTable(flowCounters, 11)
	a.views.Referers = mergedTable(refererCounters, 1)
	a.paths.table = mergedTable(reachCounters, 10)
	a.funnels = newFunnelCounter(query.Funnels, mergedTable(reachCounters, 1), mergedTable(1, 1))
	a.events = mergedTable(1, 1)
	return a
}

// Merge adds the counts of another shard, and leaves its Aggregator empty. No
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
}

// Line implements visits.VisitSink.
func (a *Aggregator) Line(v *visits.Visit, r *model.Record, page []byte) {
	inRange := a.query.Covers(r.Day())
	if inRange && r.Event != nil {
		a.events.At(r.Event)
	}
	if a.goal.match(r, page, inRange) {
		a.flowsBeforeGoal.Drain(func(flow []byte, _ model.Counts) {
			a.views.Flows.At(flow).AddUser(flowGoalUsers, v.User)
		})
	}
	if a.start.match(r, page, inRange) && a.paths.startStep == 0 {
		a.paths.startStep = v.PageViews
	}
	a.funnels.addLine(v, r, page, a.query)
}

// Leave implements visits.VisitSink.
func (a *Aggregator) Leave(v *visits.Visit, p *visits.PageView) {
	inSankey := a.extendPath(v, p)
	if !a.query.Covers(p.Day()) {
		if inSankey {
			a.views.Pages.At(visits.TextKey(p.Page)).Add(pageSankeyVisits, 1)
		}
		return
	}
	a.traffic.addView(v, p)
	page, flow := a.views.Count(v, p)
	if inSankey {
		page.Add(pageSankeyVisits, 1)
	}
	if p.Last && v.IsBounce() {
		page.Add(pageBounces, 1)
	}
	if flow != nil && a.goal != nil {
		a.flowsBeforeGoal.At(flow)
	}
}

// extendPath adds a page view to its visit's path, and reports whether it makes a step that the Sankey diagram shows.
func (a *Aggregator) extendPath(v *visits.Visit, p *visits.PageView) bool {
	started := a.start == nil || (a.paths.startStep > 0 && p.Step >= a.paths.startStep)
	if !started || !a.query.Covers(v.Day) {
		return false
	}
	isNewStep := a.paths.addPage(visits.TextKey(p.Page))
	return isNewStep && a.paths.steps <= int64(a.query.Steps)
}

// EndVisit implements visits.VisitSink.
func (a *Aggregator) EndVisit(v *visits.Visit) {
	if a.query.Covers(v.Day) {
		a.traffic.addVisit(v)
	}
	a.paths.endVisit(v)
	a.funnels.endVisit()
	if a.goal != nil {
		a.flowsBeforeGoal.Drain(func([]byte, model.Counts) {})
	}
}

// EndUser implements visits.VisitSink.
func (*Aggregator) EndUser([]byte) {}

// The counters of a path, and of a funnel's step.
const (
	reachVisits = iota
	reachUsers
	reachCounters
)

func countReach(counts model.Counts, v *visits.Visit) {
	counts.Add(reachVisits, 1)
	counts.AddUser(reachUsers, v.User)
}
