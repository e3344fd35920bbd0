package jobs

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The counters that a report has beyond those of the Aggregates.
const (
	pageBounces, pageInSankey = visits.PageExitUsers + 1, visits.PageExitUsers + 2
	flowGoalUsers             = visits.FlowCount + 1
	reachedVisits, reachedBy  = 0, 1 // of a path, or of a funnel's step
)

// ReportAggregatorShares is the sum of the shares of memory that a ReportAggregator's tallies ask for.
const ReportAggregatorShares = 32

// A ReportAggregator is the VisitSink that counts for a report. As in the tables, a page
// view counts if its own day is in the range, and a visit if it began there.
type ReportAggregator struct {
	query *report.Query
	// Keep passes over users that it returns false for. It may be nil.
	Keep func(*visits.Visit) bool

	visits.PageCounter
	traffic, paths, reached, waits, events visits.Aggregator
	unconverted                            visits.Aggregator // the visit's flows since it last met the goal

	start, goal *target
	funnels     []funnel
	path        path
	key         []byte

	user uint32
	kept bool
}

// NewReportAggregator returns an empty ReportAggregator.
func NewReportAggregator(q *report.Query, newTally func(counters, share int) visits.Aggregator) *ReportAggregator {
	s := &ReportAggregator{
		query:       q,
		PageCounter: visits.PageCounter{Pages: newTally(pageInSankey+1, 5), Flows: newTally(flowGoalUsers+1, 11), Referers: newTally(visits.RefererVisits+1, 1)},
		traffic:     newTally(visits.DaySeconds+1, 1), paths: newTally(2, 10), events: newTally(1, 1),
		reached: newTally(2, 1), waits: newTally(1, 1), unconverted: newTally(0, 1),
		start: newTarget("--start", q.Start), goal: newTarget("--goal", q.Goal),
	}
	for number, steps := range q.Funnels {
		s.funnels = append(s.funnels, newFunnel(number, steps))
	}
	return s
}

// Add takes in the counts of other users, and leaves their ReportAggregator empty.
func (s *ReportAggregator) Add(other *ReportAggregator) {
	tallies := func(s *ReportAggregator) []visits.Aggregator {
		return []visits.Aggregator{s.Pages, s.Flows, s.Referers, s.traffic, s.paths, s.reached, s.waits, s.events}
	}
	for i, into := range tallies(s) {
		tallies(other)[i].Drain(func(key []byte, counts model.Counts) {
			sum := into.At(key)
			for counter := range len(counts) / model.CountSize {
				sum.Add(counter, counts.Value(counter))
			}
		})
	}
	for i, t := range s.targets() {
		t.seen = t.seen || other.targets()[i].seen
	}
}

func (s *ReportAggregator) keeps(v *visits.Visit) bool {
	if v.User != s.user {
		const sampleSeed = 1 // not the buckets' hash, so that every shard keeps its share
		sampled := s.query.Sample == 100 || float64(xxh3.HashSeed(v.UID, sampleSeed)>>11)/(1<<53)*100 < s.query.Sample
		s.user, s.kept = v.User, sampled && (s.Keep == nil || s.Keep(v))
	}
	return s.kept
}

// Line implements VisitSink.
func (s *ReportAggregator) Line(v *visits.Visit, r *model.Record, page []byte) {
	if !s.keeps(v) {
		return
	}
	inRange := s.query.Covers(r.Day())
	if inRange && r.Event != nil {
		s.events.At(r.Event)
	}
	if s.goal.meets(r, page, inRange) {
		s.unconverted.Drain(func(flow []byte, _ model.Counts) { s.Flows.At(flow).AddUser(flowGoalUsers, v.User) })
	}
	if s.start.meets(r, page, inRange) && s.path.from == 0 {
		s.path.from = v.PageViews
	}
	for i := range s.funnels {
		if f := &s.funnels[i]; f.advances(r, page, inRange) && s.query.Covers(v.Day) {
			f.count(v, r.Second(), s.reached, s.waits)
		}
	}
}

// Leave implements VisitSink.
func (s *ReportAggregator) Leave(v *visits.Visit, p *visits.PageView) {
	if !s.keeps(v) {
		return
	}
	inSankey := s.query.Covers(v.Day) && (s.start == nil || s.path.from > 0 && p.Step >= s.path.from) &&
		s.path.add(visits.TextKey(p.Page)) && s.path.steps <= int64(s.query.Steps)
	if !s.query.Covers(p.Day()) {
		if inSankey {
			s.Pages.At(visits.TextKey(p.Page)).Add(pageInSankey, 1)
		}
		return
	}
	for _, key := range timeKeys(p.Clock()) {
		visits.CountView(s.traffic.At(s.timeKey(key)), v)
	}
	page, flow := s.Count(v, p)
	if inSankey {
		page.Add(pageInSankey, 1)
	}
	if p.Last && v.IsBounce() {
		page.Add(pageBounces, 1)
	}
	if flow != nil && s.goal != nil {
		s.unconverted.At(flow)
	}
}

// EndVisit implements VisitSink.
func (s *ReportAggregator) EndVisit(v *visits.Visit) {
	if !s.keeps(v) {
		return
	}
	if s.query.Covers(v.Day) {
		for _, key := range timeKeys(v.InClock) {
			visits.CountVisit(s.traffic.At(s.timeKey(key)), v)
		}
	}
	if s.path.steps > 0 {
		countReach(s.paths.At(s.path.key()), v)
	}
	s.path.reset()
	for i := range s.funnels {
		s.funnels[i].step = 0
	}
	if s.goal != nil {
		s.unconverted.Drain(func([]byte, model.Counts) {})
	}
}

// EndUser implements VisitSink.
func (*ReportAggregator) EndUser([]byte) {}

func countReach(counts model.Counts, v *visits.Visit) {
	counts.Add(reachedVisits, 1)
	counts.AddUser(reachedBy, v.User)
}

// wholeRange stands for all of a report's time. The numbers below it are hours, and those above it days.
const wholeRange = 24

func timeKeys(clock int64) [3]uint32 {
	return [3]uint32{wholeRange, uint32(model.DayOf(clock)), uint32(clock % model.SecondsPerDay / 3600)}
}

func (s *ReportAggregator) timeKey(time uint32) []byte {
	s.key = binary.BigEndian.AppendUint32(s.key[:0], time)
	return s.key
}

// ActiveUsers is the VisitSink that finds the users with --min-pageviews. It
// knows them by number, so it serves a second walk of the same lines.
type ActiveUsers struct {
	Query *report.Query

	views int64
	bits  []uint64
}

// Has reports whether the visit's user is active.
func (a *ActiveUsers) Has(v *visits.Visit) bool {
	return int(v.User/64) < len(a.bits) && a.bits[v.User/64]>>(v.User%64)&1 != 0
}

// Leave implements VisitSink.
func (a *ActiveUsers) Leave(v *visits.Visit, p *visits.PageView) {
	if !a.Query.Covers(p.Day()) {
		return
	}
	if a.views++; a.views == a.Query.MinPageViews {
		a.bits = append(a.bits, make([]uint64, int(v.User/64)+1-len(a.bits))...)
		a.bits[v.User/64] |= 1 << (v.User % 64)
	}
}

// EndUser implements VisitSink.
func (a *ActiveUsers) EndUser([]byte) { a.views = 0 }

// Line implements VisitSink.
func (*ActiveUsers) Line(*visits.Visit, *model.Record, []byte) {}

// EndVisit implements VisitSink.
func (*ActiveUsers) EndVisit(*visits.Visit) {}
