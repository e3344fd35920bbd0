package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A visitSink counts the visits of the range. As in the tables, a page view or
// an event counts if its own day is in the range, and a visit if it began there.
type visitSink struct {
	*Aggregator
	key []byte
}

func (s *visitSink) Line(v *visits.Visit, r *model.Record, page []byte) {
	s.describer.Line(v, r, page)
	inRange := s.query.Covers(r.Day())
	if inRange && r.Event != nil {
		countEvent(s.events.At(r.Event), v, r)
	}
	meetsGoal := s.current.addLine(r, page)
	if meetsGoal {
		s.flowsBeforeGoal.Drain(func(flow []byte, _ model.Counts) {
			s.flows.At(flow).AddUser(flowGoalUsers, v.User)
		})
	}
	isStart := s.start.match(r, page, inRange)
	if isStart && s.paths.startStep == 0 {
		s.paths.startStep = v.PageViews
	}
	s.funnels.addLine(v, r, page, s.query)
}

func (s *visitSink) Leave(v *visits.Visit, p *visits.PageView) {
	s.key = appendPageKey(s.key[:0], p.Page, p.Host)
	inSankey := s.extendPath(v, p, s.key)
	if !s.query.Covers(p.Day()) {
		if inSankey {
			s.pages.At(s.key).Add(pageSankeyVisits, 1)
		}
		return
	}
	s.current.addView(v, p)
	refererHost := urls.LowerHost(p.Referer)
	visits.CountReferer(s.referers.At(visits.TextKey(refererHost)), v, p)
	page := s.pages.At(s.key)
	countPage(page, v, p)
	if inSankey {
		page.Add(pageSankeyVisits, 1)
	}
	if p.IsStep() {
		s.key = append(s.key, visits.KeySeparator)
		s.key = appendPageKey(s.key, p.Next, p.NextHost)
		visits.CountStep(s.flows.At(s.key), v)
		if s.current.goal != nil {
			s.flowsBeforeGoal.At(s.key)
		}
	}
}

// extendPath adds a page view to its visit's path, and reports whether it makes a step that the Sankey diagram shows.
func (s *visitSink) extendPath(v *visits.Visit, p *visits.PageView, pageKey []byte) bool {
	started := s.start == nil || (s.paths.startStep > 0 && p.Step >= s.paths.startStep)
	if !started || !s.query.Covers(v.Day) {
		return false
	}
	isNewStep := s.paths.addPage(pageKey)
	return isNewStep && s.paths.steps <= int64(s.query.Steps)
}

func (s *visitSink) EndVisit(v *visits.Visit) {
	converted := s.current.endVisit(v, s.describer.Revenue)
	if s.query.Covers(v.Day) {
		s.breakdowns.addVisit(v, &s.describer.Attributes, converted)
		s.retention.addVisit(v.Day)
	}
	s.paths.endVisit(v)
	s.funnels.endVisit()
	if s.current.goal != nil {
		s.flowsBeforeGoal.Drain(func([]byte, model.Counts) {})
	}
}

func (s *visitSink) EndUser(uid []byte) {
	if s.hasFirstDays {
		s.retention.endUser(uid)
	}
}

// A previousSink counts the visits of the period before the range, as far as the report compares them.
type previousSink struct{ *Aggregator }

func (s previousSink) Line(v *visits.Visit, r *model.Record, page []byte) {
	s.describer.Line(v, r, page)
	s.previous.addLine(r, page)
}

func (s previousSink) Leave(v *visits.Visit, p *visits.PageView) {
	if s.previous.query.Covers(p.Day()) {
		s.previous.addView(v, p)
	}
}

func (s previousSink) EndVisit(v *visits.Visit) {
	s.previous.endVisit(v, s.describer.Revenue)
	if s.previous.query.Covers(v.Day) {
		s.breakdowns.addPreviousVisit(&s.describer.Attributes)
	}
}

func (previousSink) EndUser([]byte) {}
