// Package visits cuts the sorted lines of visitors into visits, and counts them.
package visits

import (
	"crypto/md5"
	"encoding/hex"
	"strconv"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// A VisitSink receives visits, one user after another. Its arguments are valid only during the call.
type VisitSink interface {
	// Line is called for each page view and event, in order.
	Line(v *Visit, r *model.Record, page []byte)
	// Leave is called for each page view, once the next page view or the end of the visit is known.
	Leave(v *Visit, p *PageView)
	// EndVisit is called after a visit's last Leave.
	EndVisit(v *Visit)
	// EndUser is called after a user's last EndVisit.
	EndUser(uid []byte)
}

// A Visit describes the lines of one visit that the Walker has seen so far.
type Visit struct {
	UID               []byte
	User              uint32 // numbers the users from 1, for model.Counts
	Day               model.Day
	Start, End        int64 // instants, in seconds
	InClock, OutClock int64 // the same on the tables' clock
	PageViews, Events int

	session []byte // the client's session id, if the log has one
	id      []byte // empty until ID is called
}

// ID returns the visit's session column.
func (v *Visit) ID() []byte {
	if len(v.id) > 0 {
		return v.id
	}
	text := append(v.id, v.UID...)
	text = append(text, '|')
	if v.session != nil {
		text = append(text, v.session...)
		text = append(text, '|')
	}
	text = strconv.AppendInt(text, v.Start, 10)
	sum := md5.Sum(text)
	v.id = hex.AppendEncode(text[:0], sum[:])
	return v.id
}

// Seconds is how long the visit lasted.
func (v *Visit) Seconds() int64 { return v.End - v.Start }

// IsBounce reports whether the visit is one page view and nothing else.
func (v *Visit) IsBounce() bool { return v.PageViews == 1 && v.Events == 0 }

// A PageView is a page view together with what followed it.
type PageView struct {
	model.Record // only the fields that Walker.hold copies
	Page         []byte
	Step         int // its place in the visit, from 1
	Last         bool

	// These describe the next page view. They are zero if Last.
	Stay     int64 // seconds until it
	Next     []byte
	NextHost []byte
}

// A Walker cuts lines into visits. It takes valid lines without duplicates, in the order that a Cutter needs.
type Walker struct {
	rules  *rules.Rules
	sink   VisitSink
	cutter *Cutter
	cutNow bool // Cut was called after the last line

	visit      Visit // its UID is nil between users
	visitTexts bytesutil.Arena
	held       PageView // the visit's latest page view
	heldTexts  bytesutil.Arena
}

// NewWalker returns a Walker that passes visits to sink.
func NewWalker(rules *rules.Rules, sink VisitSink) *Walker {
	return &Walker{rules: rules, sink: sink, cutter: NewCutter(rules.Settings().VisitGap)}
}

// Add takes the next line.
func (w *Walker) Add(r *model.Record) {
	newVisit, newVisitor := w.cutter.Next(r)
	if newVisitor {
		w.Close()
		w.visit.User++
		w.beginVisit(r)
	} else if newVisit || w.cutNow {
		w.endVisit()
		w.beginVisit(r)
	}
	v := &w.visit
	v.End = r.Second()
	v.OutClock = r.Clock()
	page := w.rules.Page(r)
	if r.PageView {
		if v.PageViews > 0 {
			w.leaveFor(r, page)
		}
		v.PageViews++
		w.hold(r, page)
	} else {
		v.Events++
	}
	w.sink.Line(v, r, page)
}

// Cut makes the next line begin a visit.
func (w *Walker) Cut() { w.cutNow = true }

// Close ends the last visit and user. Lines of other users may follow.
func (w *Walker) Close() {
	if w.visit.UID == nil {
		return
	}
	w.endVisit()
	w.sink.EndUser(w.visit.UID)
	w.visit.UID = nil
}

func (w *Walker) beginVisit(r *model.Record) {
	w.cutNow = false
	w.visitTexts.Reset()
	v := &w.visit
	v.UID = w.visitTexts.Copy(r.UID)
	v.session = w.visitTexts.Copy(r.Session)
	v.id = v.id[:0]
	v.Day = r.Day()
	v.Start = r.Second()
	v.InClock = r.Clock()
	v.PageViews, v.Events = 0, 0
}

func (w *Walker) endVisit() {
	if w.visit.PageViews > 0 {
		p := &w.held
		p.Last = true
		p.Stay = 0
		p.Next, p.NextHost = nil, nil
		w.sink.Leave(&w.visit, p)
	}
	w.sink.EndVisit(&w.visit)
}

// hold copies a page view, since the sink gets it only after the next line has overwritten r.
func (w *Walker) hold(r *model.Record, page []byte) {
	p, texts := &w.held, &w.heldTexts
	texts.Reset()
	p.Step = w.visit.PageViews
	p.Kind = r.Kind
	p.Time = r.Time
	p.Offset = r.Offset
	p.Status = r.Status
	p.Bytes = r.Bytes
	p.Addr = texts.Copy(r.Addr)
	p.User = texts.Copy(r.User)
	p.Request = texts.Copy(r.Request)
	p.Referer = texts.Copy(r.Referer)
	p.Agent = texts.Copy(r.Agent)
	p.Host = texts.Copy(r.Host)
	p.Attributes = texts.Copy(r.Attributes)
	p.Page = texts.Copy(page)
}

// leaveFor passes the held page view to the sink, now that the next one is known.
func (w *Walker) leaveFor(next *model.Record, page []byte) {
	p := &w.held
	p.Last = false
	p.Stay = next.Second() - p.Second()
	p.Next = page
	p.NextHost = next.Host
	w.sink.Leave(&w.visit, p)
}
