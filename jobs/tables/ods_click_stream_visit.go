package tables

// Visits is the visits.
var Visits = registerRows(Table{
	Name:    "ods_click_stream_visit",
	Comment: "visit, under the day it began",
	Input:   FromVisits,
	Memory:  1,
}, visitColumns, startVisits)

var visitColumns = []column[visit]{
	text(1, "session", aboutSession, func(v *visit) []byte { return v.ID() }),
	text(2, "remote_addr", "The address of the first page view", func(v *visit) []byte { return v.addr }),
	text(3, "intime", "When the visit began", func(v *visit) []byte { return v.inClock.dateTime() }),
	text(4, "outtime", "When the visit ended", func(v *visit) []byte { return v.outClock.dateTime() }),
	text(5, "inpage", "The request of the first page view", func(v *visit) []byte { return v.inRequest }),
	text(6, "outpage", "The request of the last page view", func(v *visit) []byte { return v.outRequest }),
	text(7, "referal", "The referer of the first page view", func(v *visit) []byte { return v.referer }),
	integer(8, "pagevisits", aboutPV, func(v *visit) int64 { return int64(v.PageViews) }),
	text(9, "uid", aboutUID, func(v *visit) []byte { return v.UID }),
	bigint(10, "visit_seconds", "Seconds from intime to outtime", func(v *visit) int64 { return v.Seconds() }),
}

func startVisits(in *feed, rows *rowWriter[visit]) { in.visits.subscribe(rows.write) }
