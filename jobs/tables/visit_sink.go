package tables

import (
	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

// An event is a line of a visit that is not a page view.
type event struct {
	*model.Record
	visit *visits.Visit
	page  []byte
	clock clockText
}

// A pageView is a page view, once it is known what follows it.
type pageView struct {
	*visits.PageView
	visit   *visits.Visit
	clock   clockText
	refHost []byte
}

// A visit is a visit that has ended.
type visit struct {
	*visits.Visit
	*visits.Attributes // nil unless a table has called describeVisits
	startMillis        int64
	inClock, outClock  clockText
	// These are nil if the visit has no page view.
	addr, inRequest, outRequest, referer []byte
}

// A user is a visitor whose last visit has ended.
type user struct{ uid []byte }

// A VisitSink fills tables from the visits that touch one day. An event or a
// page view belongs to its own day, and a visit to the day on which it began.
type VisitSink struct {
	feed      *feed
	describer *visits.Describer // nil if no table needs it

	event           event
	pageView        pageView
	visit           visit
	user            user
	texts           bytesutil.Arena // of the visit
	visitTouchesDay bool
}

// NewVisitSink returns a VisitSink for some of the tables that are FedBy FromVisits.
func NewVisitSink(chosen Set, day model.Day, rules *rules.Rules, locate visits.Locator, out Outputs) *VisitSink {
	s := &VisitSink{feed: &feed{day: day, rules: rules, out: out}}
	s.feed.start(chosen, FromVisits)
	if s.feed.needsAttributes {
		s.describer = visits.NewDescriber(rules, locate)
		s.visit.Attributes = &s.describer.Attributes
	}
	return s
}

// Line implements visits.VisitSink.
func (s *VisitSink) Line(v *visits.Visit, r *model.Record, page []byte) {
	if v.PageViews+v.Events == 1 {
		s.visit.startMillis = millis(r)
		s.visitTouchesDay = false
	}
	isOnDay := r.Day() == s.feed.day
	if isOnDay {
		s.visitTouchesDay = true
	}
	if s.describer != nil {
		s.describer.Line(v, r, page)
	}
	if r.PageView || !isOnDay {
		return
	}
	s.event.Record = r
	s.event.visit = v
	s.event.page = page
	s.event.clock.set(r.Clock())
	s.feed.events.send(&s.event)
}

// Leave implements visits.VisitSink.
func (s *VisitSink) Leave(v *visits.Visit, p *visits.PageView) {
	if p.Step == 1 {
		s.texts.Reset()
		s.visit.addr = s.texts.Copy(p.Addr)
		s.visit.inRequest = s.texts.Copy(p.Request)
		s.visit.referer = s.texts.Copy(p.Referer)
	}
	if p.Last {
		s.visit.outRequest = s.texts.Copy(p.Request)
	}
	if p.Day() != s.feed.day {
		return
	}
	s.pageView.PageView = p
	s.pageView.visit = v
	s.pageView.clock.set(p.Clock())
	s.pageView.refHost = urls.LowerHost(p.Referer)
	s.feed.pageViews.send(&s.pageView)
}

// EndVisit implements visits.VisitSink.
func (s *VisitSink) EndVisit(v *visits.Visit) {
	s.visit.Visit = v
	s.visit.inClock.set(v.InClock)
	s.visit.outClock.set(v.OutClock)
	switch {
	case v.Day == s.feed.day:
		s.feed.visits.send(&s.visit)
	case v.Day < s.feed.day && s.visitTouchesDay:
		s.feed.continuedVisits.send(&s.visit)
	}
	s.visit.addr, s.visit.inRequest, s.visit.outRequest, s.visit.referer = nil, nil, nil, nil
}

// EndUser implements visits.VisitSink.
func (s *VisitSink) EndUser(uid []byte) {
	s.user.uid = uid
	s.feed.users.send(&s.user)
}
