package report

import (
	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A Walk sends a shard's visits to a sink. Every call sends the same visits in the same order.
type Walk func(sink visits.VisitSink) error

// walkSelected sends the visits that a query keeps to sink. Whether a user has
// enough page views, or a visit meets a condition, may be known only at its end.
// Those filters therefore take a first walk.
func (a *Aggregator) walkSelected(q *Query, walk Walk, sink visits.VisitSink) error {
	if !q.selectsVisits() {
		return walk(sink)
	}
	found := &selection{query: q, where: newWhereClause(q.Where), describer: a.describer}
	if q == a.query {
		found.values = a.whereValues
	}
	if q.MinPageViews > 0 || len(q.Where) > 0 {
		if err := walk(found); err != nil {
			return err
		}
	}
	return walk(&filter{selection: found, sink: sink})
}

// A selection is the VisitSink of the first walk. It remembers users and visits by their number in the walk.
type selection struct {
	query     *Query
	where     whereClause
	describer *visits.Describer
	values    visits.Aggregator // see Aggregator.whereValues; may be nil

	activeUsers    bitset
	matchingVisits bitset
	visitNumber    int
	userViews      int64 // of the current user, in the range
	key            []byte
}

func (s *selection) Line(v *visits.Visit, r *model.Record, page []byte) {
	if len(s.where) > 0 {
		s.describer.Line(v, r, page)
	}
}

func (s *selection) Leave(v *visits.Visit, p *visits.PageView) {
	if !s.query.Covers(p.Day()) {
		return
	}
	s.userViews++
	if s.userViews == s.query.MinPageViews {
		s.activeUsers.add(int(v.User))
	}
}

func (s *selection) EndVisit(v *visits.Visit) {
	if s.where.passes(&s.describer.Attributes) {
		s.matchingVisits.add(s.visitNumber)
	}
	s.visitNumber++
	if s.values == nil || !s.query.Covers(v.Day) {
		return
	}
	for i, test := range s.where {
		s.key = append(s.key[:0], byte(i))
		s.key = append(s.key, test.value(&s.describer.Attributes)...)
		s.values.At(s.key).Add(0, 1)
	}
}

func (s *selection) EndUser([]byte) { s.userViews = 0 }

func (s *selection) keeps(v *visits.Visit, visitNumber int) bool {
	isActive := s.query.MinPageViews == 0 || s.activeUsers.has(int(v.User))
	matches := len(s.where) == 0 || s.matchingVisits.has(visitNumber)
	return isActive && matches && s.query.samples(v.UID)
}

// samples reports whether a user is in the query's sample.
func (q *Query) samples(uid []byte) bool {
	// The seed differs from that of the buckets' hash, so that every shard keeps the same share.
	const seed = 1
	fraction := float64(xxh3.HashSeed(uid, seed)>>11) / (1 << 53)
	return fraction*100 < q.Sample
}

// A filter passes on the visits that a selection keeps.
type filter struct {
	selection   *selection
	sink        visits.VisitSink
	visitNumber int
	kept        bool // the current visit
}

func (f *filter) Line(v *visits.Visit, r *model.Record, page []byte) {
	isFirstLine := v.PageViews+v.Events == 1
	if isFirstLine {
		f.kept = f.selection.keeps(v, f.visitNumber)
	}
	if f.kept {
		f.sink.Line(v, r, page)
	}
}

func (f *filter) Leave(v *visits.Visit, p *visits.PageView) {
	if f.kept {
		f.sink.Leave(v, p)
	}
}

func (f *filter) EndVisit(v *visits.Visit) {
	if f.kept {
		f.sink.EndVisit(v)
	}
	f.visitNumber++
}

func (f *filter) EndUser(uid []byte) { f.sink.EndUser(uid) }

// A bitset is a set of small numbers.
type bitset []uint64

func (b *bitset) add(n int) {
	for len(*b) <= n/64 {
		*b = append(*b, 0)
	}
	(*b)[n/64] |= 1 << (n % 64)
}

func (b bitset) has(n int) bool { return n/64 < len(b) && b[n/64]&(1<<(n%64)) != 0 }
