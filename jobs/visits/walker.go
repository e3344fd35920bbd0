// Package visits cuts the sorted lines of visitors into visits, and counts them.
package visits

import (
	"crypto/md5"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
)

// LongStretch is how long before a midnight a stretch of lines must have begun
// to be cut there. It bounds how far one day's lines reach into another's rows.
const LongStretch = 12 * time.Hour

// A VisitSink is told of visits, one user after another. What it is given holds during the call.
type VisitSink interface {
	// Line is called for each page view and event, in order.
	Line(v *Visit, r *model.Record, page []byte)
	// Leave is called for each page view once it is known what follows it.
	Leave(v *Visit, p *PageView)
	// EndVisit is called after a visit's last Leave.
	EndVisit(v *Visit)
	// EndUser is called after a user's last EndVisit.
	EndUser(uid []byte)
}

// A Visit is one visit, as far as it has been walked.
type Visit struct {
	UID               []byte
	User              uint32 // numbers the users from 1, for model.Counts
	Day               model.Day
	Start, End        int64 // instants, in seconds
	InClock, OutClock int64
	PageViews, Events int

	session []byte // the client's, if the log has one
	id      []byte
}

// ID returns the visit's session column.
func (v *Visit) ID() []byte {
	if len(v.id) == 0 {
		v.id = append(append(v.id, v.UID...), '|')
		if v.session != nil {
			v.id = append(append(v.id, v.session...), '|')
		}
		v.id = strconv.AppendInt(v.id, v.Start, 10)
		sum := md5.Sum(v.id)
		v.id = hex.AppendEncode(v.id[:0], sum[:])
	}
	return v.id
}

// Seconds is how long the visit lasted.
func (v *Visit) Seconds() int64 { return v.End - v.Start }

// IsBounce reports whether the visit is one page view and nothing else.
func (v *Visit) IsBounce() bool { return v.PageViews == 1 && v.Events == 0 }

// A PageView is a page view that has been left.
type PageView struct {
	model.Record // with the texts that PageViews has columns for
	Page         []byte
	Step         int // from 1
	Last         bool
	Stay         int64  // seconds; 0 if Last
	Next         []byte // the next page, unless Last
}

// A Walker cuts lines into visits. It takes valid lines without duplicates, a
// user's together, and those of each client session together and in order.
type Walker struct {
	rules *rules.Rules
	gap   int64
	sink  VisitSink

	visit        Visit
	stretchStart int64
	stretchDay   model.Day // the latest so far
	open         PageView
	user, texts  bytesutil.Arena
}

// NewWalker returns a Walker that tells sink what it finds.
func NewWalker(rules *rules.Rules, sink VisitSink) *Walker {
	return &Walker{rules: rules, gap: int64(rules.Settings().VisitGap / time.Second), sink: sink}
}

// Add takes the next line.
func (w *Walker) Add(r *model.Record) {
	v, second, clock := &w.visit, r.Second(), r.Clock()
	day := model.DayOf(clock)
	sameUser := v.UID != nil && string(r.UID) == string(v.UID)
	sameSession := sameUser && (r.Session == nil) == (v.session == nil) && string(r.Session) == string(v.session)
	switch {
	case !sameSession || second-v.End > w.gap:
		w.stretchStart, w.stretchDay = second, day
		w.begin(r, sameUser)
	case day > w.stretchDay:
		w.stretchDay = day
		if midnight := second - clock%model.SecondsPerDay; midnight-w.stretchStart >= int64(LongStretch/time.Second) {
			w.begin(r, true)
		}
	}
	v.End, v.OutClock = second, clock
	page := w.rules.Page(r)
	if r.PageView {
		if v.PageViews > 0 {
			w.leave(false, second-w.open.Second(), page)
		}
		v.PageViews++
		w.hold(r, page)
	} else {
		v.Events++
	}
	w.sink.Line(v, r, page)
}

// Close ends the last visit and user. Lines of other users may follow.
func (w *Walker) Close() { w.end(false) }

func (w *Walker) begin(r *model.Record, sameUser bool) {
	w.end(sameUser)
	v := &w.visit
	if !sameUser {
		v.User++
	}
	w.user.Reset()
	v.UID, v.session, v.id = w.user.Copy(r.UID), w.user.Copy(r.Session), v.id[:0]
	v.Day, v.Start, v.InClock, v.PageViews, v.Events = r.Day(), r.Second(), r.Clock(), 0, 0
}

func (w *Walker) end(userGoesOn bool) {
	v := &w.visit
	if v.UID == nil {
		return
	}
	if v.PageViews > 0 {
		w.leave(true, 0, nil)
	}
	w.sink.EndVisit(v)
	if !userGoesOn {
		w.sink.EndUser(v.UID)
		v.UID = nil
	}
}

func (w *Walker) hold(r *model.Record, page []byte) {
	p, texts := &w.open, &w.texts
	texts.Reset()
	p.Time, p.Offset, p.Status, p.Bytes, p.Step = r.Time, r.Offset, r.Status, r.Bytes, w.visit.PageViews
	p.Addr, p.User, p.Request = texts.Copy(r.Addr), texts.Copy(r.User), texts.Copy(r.Request)
	p.Referer, p.Agent, p.Page = texts.Copy(r.Referer), texts.Copy(r.Agent), texts.Copy(page)
}

func (w *Walker) leave(last bool, stay int64, next []byte) {
	w.open.Last, w.open.Stay, w.open.Next = last, stay, next
	w.sink.Leave(&w.visit, &w.open)
}
