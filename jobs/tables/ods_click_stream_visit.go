package tables

// Visits is the visits.
var Visits = registerRows(Table{
	Name:    "ods_click_stream_visit",
	Comment: "visit, under the day it began",
	Input:   FromVisits,
	Memory:  5,
}, visitColumns, startVisits)

var visitColumns = []column[visit]{
	text(1, "session", aboutSession, func(v *visit) []byte { return v.ID() }),
	text(2, "remote_addr", "The address of the first page view", func(v *visit) []byte { return v.addr }),
	text(3, "intime", "When the visit began", func(v *visit) []byte { return v.inClock.dateTime() }).
		codedBy(func(v *visit) int64 { return v.inClock.seconds }),
	text(4, "outtime", "When the visit ended", func(v *visit) []byte { return v.outClock.dateTime() }).
		codedBy(func(v *visit) int64 { return v.outClock.seconds }),
	text(5, "inpage", "The request of the first page view", func(v *visit) []byte { return v.inRequest }),
	text(6, "outpage", "The request of the last page view", func(v *visit) []byte { return v.outRequest }),
	text(7, "referal", "The referer of the first page view", func(v *visit) []byte { return v.referer }),
	integer(8, "pagevisits", aboutPV, func(v *visit) int64 { return int64(v.PageViews) }),
	text(9, "uid", aboutUID, func(v *visit) []byte { return v.UID }),
	bigint(10, "visit_seconds", "Seconds from intime to outtime", func(v *visit) int64 { return v.Seconds() }),
	bigint(11, "ts", "When the visit began, in milliseconds since 1970", func(v *visit) int64 { return v.startMillis }),
	text(12, "site", aboutSite, func(v *visit) []byte { return v.Site }),
	text(13, "entry_page", "The page of the first page view", func(v *visit) []byte { return v.EntryPage }),
	text(14, "exit_page", "The page of the last page view", func(v *visit) []byte { return v.ExitPage }),
	text(15, "channel", aboutChannel, func(v *visit) []byte { return v.Channel }),
	text(16, "source", aboutSource, func(v *visit) []byte { return v.Source }),
	text(17, "medium", "How it came: organic, cpc, social, referral and so on, or (none)", func(v *visit) []byte { return v.Medium }),
	text(18, "campaign", aboutCampaign, func(v *visit) []byte { return v.Campaign }),
	text(19, "term", "The keyword, as utm_term names it", func(v *visit) []byte { return v.Term }),
	text(20, "content", "The advertisement or link, as utm_content names it", func(v *visit) []byte { return v.Content }),
	text(21, "browser", aboutBrowser, func(v *visit) []byte { return v.Browser }),
	text(22, "os", aboutOS, func(v *visit) []byte { return v.OS }),
	text(23, "device", aboutDevice, func(v *visit) []byte { return v.Device }),
	text(24, "country", aboutCountry, func(v *visit) []byte { return v.Country }),
	text(25, "region", "The state or province", func(v *visit) []byte { return v.Region }),
	text(26, "city", "The city", func(v *visit) []byte { return v.City }),
	integer(27, "events", "Events that are not page views", func(v *visit) int64 { return int64(v.Events) }),
	double(28, "revenue", "The summed revenue of its lines; NULL if none has any", func(v *visit) int64 { return fromAmount(v.Revenue) }),
}

func startVisits(in *feed, rows *rowWriter[visit]) {
	in.describeVisits()
	in.visits.subscribe(rows.write)
}
