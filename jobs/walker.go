package jobs

import (
	"crypto/md5"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// LongStretch is how long before a midnight a stretch of lines must have begun
// to be cut there. It bounds how far one day's lines reach into another's rows.
const LongStretch = 12 * time.Hour

// A Visitor is told of visits, one user after another. What it is given holds during the call.
type Visitor interface {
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
	rules   *Rules
	gap     int64
	visitor Visitor

	visit        Visit
	stretchStart int64
	stretchDay   model.Day // the latest so far
	open         PageView
	user, texts  kept
}

// NewWalker returns a Walker that tells visitor what it finds.
func NewWalker(rules *Rules, visitor Visitor) *Walker {
	return &Walker{rules: rules, gap: int64(rules.settings.VisitGap / time.Second), visitor: visitor}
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
	w.visitor.Line(v, r, page)
}

// Close ends the last visit and user. Lines of other users may follow.
func (w *Walker) Close() { w.end(false) }

func (w *Walker) begin(r *model.Record, sameUser bool) {
	w.end(sameUser)
	v := &w.visit
	if !sameUser {
		v.User++
	}
	w.user.reset()
	v.UID, v.session, v.id = w.user.copy(r.UID), w.user.copy(r.Session), v.id[:0]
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
	w.visitor.EndVisit(v)
	if !userGoesOn {
		w.visitor.EndUser(v.UID)
		v.UID = nil
	}
}

func (w *Walker) hold(r *model.Record, page []byte) {
	p, texts := &w.open, &w.texts
	texts.reset()
	p.Time, p.Offset, p.Status, p.Bytes, p.Step = r.Time, r.Offset, r.Status, r.Bytes, w.visit.PageViews
	p.Addr, p.User, p.Request = texts.copy(r.Addr), texts.copy(r.User), texts.copy(r.Request)
	p.Referer, p.Agent, p.Page = texts.copy(r.Referer), texts.copy(r.Agent), texts.copy(page)
}

func (w *Walker) leave(last bool, stay int64, next []byte) {
	w.open.Last, w.open.Stay, w.open.Next = last, stay, next
	w.visitor.Leave(&w.visit, &w.open)
}

// kept holds copies of texts until reset. A copy is nil only if its text is.
type kept []byte

func (k *kept) reset() {
	if *k == nil {
		*k = make(kept, 0, 512)
	}
	*k = (*k)[:0]
}

func (k *kept) copy(text []byte) []byte {
	if text == nil {
		return nil
	}
	start := len(*k)
	*k = model.Append(*k, text)
	return (*k)[start:]
}
