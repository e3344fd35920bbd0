package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerRows(Table{
	Name:    "dws_user_page_duration",
	Comment: "visitor and page, last pages left out",
	Input:   FromVisits,
	Memory:  2,
}, []column[userPage]{
	text(1, "uid", aboutUID, func(u *userPage) []byte { return u.uid }),
	text(2, "page", aboutPage, func(u *userPage) []byte { return visits.KeyPart(u.key, 0) }),
	bigint(3, "seconds", "The summed stays on the page", func(u *userPage) int64 { return u.seconds }),
	text(4, "site", aboutSite, func(u *userPage) []byte { return visits.KeyPart(u.key, 1) }),
}, func(in *feed, rows *rowWriter[userPage]) {
	const seconds = 0 // the only counter
	stays := in.out.Scratch(1)
	var key []byte
	in.pageViews.subscribe(func(p *pageView) {
		if !p.Last {
			key = visits.JoinKey(key[:0], p.Page, rules.Site(p.Host))
			stays.At(key).Add(seconds, p.Stay)
		}
	})
	var row userPage
	writeRow := func(key []byte, counts model.Counts) {
		row.key = key
		row.seconds = counts.Value(seconds)
		rows.write(&row)
	}
	in.users.subscribe(func(u *user) {
		row.uid = u.uid
		stays.Drain(writeRow)
	})
})

type userPage struct {
	uid, key []byte
	seconds  int64
}
