package tables

import (
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/visits"
)

// The tables of UserTables.
var (
	PageViews = &table.Schema{Name: "ods_click_pageviews", Comment: "page view", Columns: []table.Column{
		session, remoteAddr, remoteUser, timeLocal, request,
		{Name: "visit_step", Type: table.Int, Comment: "The place of the page view in its visit, from 1"},
		bigint("page_staylong", "Seconds to the next page view of the visit; on its last page, NULL or --last-page-stay"),
		httpReferer, httpUserAgent, bodyBytesSent, status, uid, page,
	}}
	Visits = &table.Schema{Name: "ods_click_stream_visit", Comment: "visit, under the day it began", Columns: []table.Column{
		session,
		text("remote_addr", "The address of the first page view"),
		text("intime", "When the visit began"),
		text("outtime", "When the visit ended"),
		text("inpage", "The request of the first page view"),
		text("outpage", "The request of the last page view"),
		text("referal", "The referer of the first page view"),
		{Name: "pagevisits", Type: table.Int, Comment: "Page views"},
		uid,
		bigint("visit_seconds", "Seconds from intime to outtime"),
	}}
	UserDuration = &table.Schema{Name: "dws_user_duration", Comment: "visitor who began a visit on the day", Columns: []table.Column{
		uid,
		bigint("visits", "Visits begun on the day"),
		bigint("pageviews", "Page views in those visits"),
		bigint("seconds", "The length of those visits"),
	}}
	UserPageDuration = &table.Schema{Name: "dws_user_page_duration", Comment: "visitor and page, last pages left out", Columns: []table.Column{
		uid, page, bigint("seconds", "The summed stays on the page"),
	}}
	Events = &table.Schema{Name: "ods_click_events", Comment: "event that is not a page view", Columns: []table.Column{
		session, uid, timeLocal, event, request, page,
	}}
)

// A DaySink writes one day's rows of UserTables, and counts them into the
// Aggregates. The visits that it is told of may reach into other days.
type DaySink struct {
	day      model.Day
	lastStay int64

	hourly, daily visits.Aggregator
	counter       visits.PageCounter

	pageViews, visits, userDuration, userPageDuration, events table.Rows

	row             [13]table.Value
	clock, outClock clockText
	// Of the visit.
	addr, inPage, outPage, referer []byte
	texts                          bytesutil.Arena
	// Of the user.
	user struct{ visits, pageViews, seconds int64 }
	stay visits.Aggregator
}

// NewDaySink returns a DaySink that writes to the tables that open returns.
func NewDaySink(s *settings.Settings, day model.Day, open func(*table.Schema) table.Rows, newTally func(*table.Schema, int) visits.Aggregator) *DaySink {
	tallyOf := func(a Aggregate) visits.Aggregator { return newTally(a.Schema, a.Counters()) }
	d := &DaySink{
		day: day, lastStay: table.Null, stay: newTally(UserPageDuration, 1), hourly: tallyOf(hourly), daily: tallyOf(daily),
		counter:   visits.PageCounter{Pages: tallyOf(pages), Flows: tallyOf(flows), Referers: tallyOf(referers)},
		pageViews: open(PageViews), visits: open(Visits), events: open(Events),
		userDuration: open(UserDuration), userPageDuration: open(UserPageDuration),
	}
	if s.LastPageStay != nil {
		d.lastStay = int64(*s.LastPageStay / time.Second)
	}
	return d
}

// Line writes the row of an event.
func (d *DaySink) Line(v *visits.Visit, r *model.Record, page []byte) {
	if r.PageView || r.Day() != d.day {
		return
	}
	row := &d.row
	row[0].Text, row[1].Text, row[2].Text = v.ID(), v.UID, d.clock.of(r.Clock())
	row[3].Text, row[4].Text, row[5].Text = r.Event, r.Request, page
	d.events.Write(row[:6])
}

// Leave writes the row of a page view.
func (d *DaySink) Leave(v *visits.Visit, p *visits.PageView) {
	if p.Step == 1 {
		d.texts.Reset()
		d.addr, d.inPage, d.referer = d.texts.Copy(p.Addr), d.texts.Copy(p.Request), d.texts.Copy(p.Referer)
	}
	if p.Last {
		d.outPage = d.texts.Copy(p.Request)
	}
	if p.Day() != d.day {
		return
	}
	row, clock, stay := &d.row, d.clock.of(p.Clock()), d.lastStay
	if !p.Last {
		stay = p.Stay
		d.stay.At(visits.TextKey(p.Page)).Add(0, stay)
	}
	row[0].Text, row[1].Text, row[2].Text, row[3].Text, row[4].Text = v.ID(), p.Addr, p.User, clock, p.Request
	row[5].Number, row[6].Number, row[7].Text, row[8].Text = int64(p.Step), stay, p.Referer, p.Agent
	row[9].Number, row[10].Number, row[11].Text, row[12].Text = number(p.Bytes), number(p.Status), v.UID, p.Page
	d.pageViews.Write(row[:])
	visits.CountView(d.hourly.At(clock[11:13]), v)
	visits.CountView(d.daily.At(nil), v)
	d.counter.Count(v, p)
}

// EndVisit writes the row of a visit.
func (d *DaySink) EndVisit(v *visits.Visit) {
	if v.Day == d.day {
		row := &d.row
		row[0].Text, row[1].Text, row[2].Text, row[3].Text = v.ID(), d.addr, d.clock.of(v.InClock), d.outClock.of(v.OutClock)
		row[4].Text, row[5].Text, row[6].Text = d.inPage, d.outPage, d.referer
		row[7].Number, row[8].Text, row[9].Number = int64(v.PageViews), v.UID, v.Seconds()
		d.visits.Write(row[:10])
		d.user.visits++
		d.user.pageViews += int64(v.PageViews)
		d.user.seconds += v.Seconds()
		visits.CountVisit(d.daily.At(nil), v)
	}
	d.addr, d.inPage, d.outPage, d.referer = nil, nil, nil, nil
}

// EndUser writes a user's sums.
func (d *DaySink) EndUser(uid []byte) {
	row := &d.row
	row[0].Text = uid
	if d.user.visits > 0 {
		row[1].Number, row[2].Number, row[3].Number = d.user.visits, d.user.pageViews, d.user.seconds
		d.userDuration.Write(row[:4])
		d.user.visits, d.user.pageViews, d.user.seconds = 0, 0, 0
	}
	d.stay.Drain(func(page []byte, seconds model.Counts) {
		row[1].Text, row[2].Number = visits.KeyText(page), seconds.Value(0)
		d.userPageDuration.Write(row[:3])
	})
}
