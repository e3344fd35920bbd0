package tables

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/rules"
)

// Detail is the wide table of parsed lines.
var Detail = registerRows(Table{
	Name:    "ods_weblog_detail",
	Comment: "parsed line, with its time and referer taken apart",
	Input:   FromLines,
	Memory:  6,
}, detailColumns, startDetail)

var detailColumns = []column[line]{
	text(1, "valid", "true if the line is part of a visit, or a duplicate of one that is", func(l *line) []byte { return boolText(l.Valid) }),
	text(2, "remote_addr", aboutAddr, func(l *line) []byte { return l.Addr }),
	text(3, "remote_user", aboutUser, func(l *line) []byte { return l.User }),
	text(4, "time_local", aboutTime, func(l *line) []byte { return l.clock.dateTime() }).
		codedBy(func(l *line) int64 { return l.clock.seconds }),
	derivedText[line](5, "daystr", "The date, as 2013-09-18", "time_local", dateOf),
	derivedText[line](6, "timestr", "The time of day, as 06:49:18", "time_local", timeOfDayOf),
	derivedText[line](7, "month", "The month, in two digits", "time_local", monthOf),
	derivedText[line](8, "day", "The day of the month, in two digits", "time_local", dayOfMonthOf),
	derivedText[line](9, "hour", aboutHour, "time_local", hourOf),
	text(10, "request", aboutRequest, func(l *line) []byte { return l.Request }),
	integer(11, "status", aboutStatus, func(l *line) int64 { return nullIfNegative(l.Status) }),
	bigint(12, "body_bytes_sent", aboutBytes, func(l *line) int64 { return nullIfNegative(l.Bytes) }),
	text(13, "http_referer", aboutReferer, func(l *line) []byte { return l.Referer }),
	derivedText[line](14, "ref_host", aboutRefHost, "http_referer", urls.LowerHost),
	derivedText[line](15, "ref_path", "The path of the referer", "http_referer", refererPath),
	derivedText[line](16, "ref_query", "The query of the referer", "http_referer", refererQuery),
	derivedText[line](17, "ref_query_id", "The parameter id in the query of the referer", "http_referer", refererQueryID),
	text(18, "http_user_agent", aboutAgent, func(l *line) []byte { return l.Agent }),
	text(19, "uid", aboutUID, func(l *line) []byte { return l.UID }),
	text(20, "page", aboutPage, func(l *line) []byte { return l.rules.Page(l.Record) }),
	text(21, "method", "The HTTP method", func(l *line) []byte { return l.Method }),
	text(22, "host", "The host, in lower case", func(l *line) []byte { return l.Host }),
	text(23, "event", aboutEvent, func(l *line) []byte { return l.Event }),
	text(24, "reason", "The first test of a page view that the line fails; NULL if it is valid", func(l *line) []byte { return rules.ReasonText(l.Record) }),
	bigint(25, "ts", aboutTS, func(l *line) int64 { return millis(l.Record) }),
	text(26, "site", aboutSite, func(l *line) []byte { return rules.Site(l.Host) }),
	text(27, "device_id", "The id of the browser or the app's installation", func(l *line) []byte { return rules.Device(l.Record) }),
	double(28, "request_ms", "How long the request took, in milliseconds", func(l *line) int64 { return castToDouble(l.Attributes.Get(model.RequestMillis)) }),
	text(29, "properties", aboutProperties, func(l *line) []byte { return l.Attributes.Get(model.Properties) }),
}

// A line is a parsed line, with what several columns need worked out once.
type line struct {
	*model.Record
	rules *rules.Rules
	clock clockText
}

func startDetail(in *feed, rows *rowWriter[line]) {
	l := &line{rules: in.rules}
	in.lines.subscribe(func(r *model.Record) {
		l.Record = r
		l.clock.set(r.Clock())
		rows.write(l)
	})
}

func refererPath(referer []byte) []byte {
	_, rest := urls.CutHost(referer)
	return urls.Path(rest)
}

func refererQuery(referer []byte) []byte {
	if bytes.IndexByte(referer, '?') < 0 { // quicker than finding the host
		return nil
	}
	_, rest := urls.CutHost(referer)
	return urls.Query(rest)
}

func refererQueryID(referer []byte) []byte { return urls.QueryValue(refererQuery(referer), "id") }

var trueText, falseText = constant("true"), constant("false")

func boolText(b bool) []byte {
	if b {
		return trueText
	}
	return falseText
}
