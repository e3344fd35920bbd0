package tables

var _ = registerRows(Table{
	Name:    "dws_user_duration",
	Comment: "visitor who began a visit on the day",
	Input:   FromVisits,
	Memory:  1,
}, []column[userTotals]{
	text(1, "uid", aboutUID, func(u *userTotals) []byte { return u.uid }),
	bigint(2, "visits", "Visits begun on the day", func(u *userTotals) int64 { return u.visits }),
	bigint(3, "pageviews", "Page views in those visits", func(u *userTotals) int64 { return u.pageViews }),
	bigint(4, "seconds", "The length of those visits", func(u *userTotals) int64 { return u.seconds }),
}, func(in *feed, rows *rowWriter[userTotals]) {
	var totals userTotals
	in.visits.subscribe(func(v *visit) {
		totals.visits++
		totals.pageViews += int64(v.PageViews)
		totals.seconds += v.Seconds()
	})
	in.users.subscribe(func(u *user) {
		if totals.visits > 0 {
			totals.uid = u.uid
			rows.write(&totals)
			totals = userTotals{}
		}
	})
})

type userTotals struct {
	uid                        []byte
	visits, pageViews, seconds int64
}
