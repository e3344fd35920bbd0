package tables

import (
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/jobs/rules"
)

// PageViews is the page views, each with its place in its visit.
var PageViews = registerRows(Table{
	Name:    "ods_click_pageviews",
	Comment: "page view",
	Input:   FromVisits,
	Memory:  10,
}, []column[pageViewRow]{
	text(1, "session", aboutSession, func(p *pageViewRow) []byte { return p.visit.ID() }),
	text(2, "remote_addr", aboutAddr, func(p *pageViewRow) []byte { return p.Addr }),
	text(3, "remote_user", aboutUser, func(p *pageViewRow) []byte { return p.User }),
	text(4, "time_local", aboutTime, func(p *pageViewRow) []byte { return p.clock.dateTime() }).
		codedBy(func(p *pageViewRow) int64 { return p.clock.seconds }),
	text(5, "request", aboutRequest, func(p *pageViewRow) []byte { return p.Request }),
	integer(6, "visit_step", "The place of the page view in its visit, from 1", func(p *pageViewRow) int64 { return int64(p.Step) }),
	bigint(7, "page_staylong", "Seconds to the next page view of the visit; on its last page, NULL or --last-page-stay", (*pageViewRow).stay),
	text(8, "http_referer", aboutReferer, func(p *pageViewRow) []byte { return p.Referer }),
	text(9, "http_user_agent", aboutAgent, func(p *pageViewRow) []byte { return p.Agent }),
	bigint(10, "body_bytes_sent", aboutBytes, func(p *pageViewRow) int64 { return nullIfNegative(p.Bytes) }),
	integer(11, "status", aboutStatus, func(p *pageViewRow) int64 { return nullIfNegative(p.Status) }),
	text(12, "uid", aboutUID, func(p *pageViewRow) []byte { return p.visit.UID }),
	text(13, "page", aboutPage, func(p *pageViewRow) []byte { return p.Page }),
	bigint(14, "ts", aboutTS, func(p *pageViewRow) int64 { return millis(&p.Record) }),
	text(15, "site", aboutSite, func(p *pageViewRow) []byte { return rules.Site(p.Host) }),
	text(16, "properties", aboutProperties, func(p *pageViewRow) []byte { return p.Attributes.Get(model.Properties) }),
}, func(in *feed, rows *rowWriter[pageViewRow]) {
	row := &pageViewRow{lastPageStay: in.rules.Settings().LastPageStay}
	in.pageViews.subscribe(func(p *pageView) {
		row.pageView = p
		rows.write(row)
	})
})

type pageViewRow struct {
	*pageView
	lastPageStay *time.Duration
}

func (p *pageViewRow) stay() int64 {
	switch {
	case !p.Last:
		return p.Stay
	case p.lastPageStay != nil:
		return int64(*p.lastPageStay / time.Second)
	default:
		return table.Null
	}
}
