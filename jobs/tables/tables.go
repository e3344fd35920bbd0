// Package tables declares every table, and fills its rows. It does no I/O.
package tables

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/table"
)

// The columns that several tables have.
var (
	valid         = text("valid", "true if the line is part of a visit, or a duplicate of one that is")
	remoteAddr    = text("remote_addr", "The address of the client")
	remoteUser    = text("remote_user", "The user, as logged")
	timeLocal     = text("time_local", "The time, as 2013-09-18 06:49:18")
	hour          = text("hour", "The hour, in two digits")
	request       = text("request", "The path and query")
	status        = table.Column{Name: "status", Type: table.Int, Comment: "The HTTP status"}
	bodyBytesSent = bigint("body_bytes_sent", "The size of the response")
	httpReferer   = text("http_referer", "The referer, as logged")
	httpUserAgent = text("http_user_agent", "The user agent, as logged")
	refHost       = text("ref_host", "The host of the referer")
	uid           = text("uid", "The visitor")
	page          = text("page", "The request without its query, after the page rules")
	event         = text("event", "The type of the event")
	session       = text("session", "The id of the visit")
	pv            = bigint("pv", "Page views")
	uv            = bigint("uv", "Distinct visitors with a page view")
)

func text(name, comment string) table.Column { return table.Column{Name: name, Comment: comment} }

func bigint(name, comment string) table.Column {
	return table.Column{Name: name, Type: table.BigInt, Comment: comment}
}

// LineTables returns the tables whose rows for a day come from its own lines alone, given their kinds.
func LineTables(kinds model.Kinds) []*table.Schema {
	tables := []*table.Schema{Origin, Detail}
	if kinds.Has(model.AppLog) {
		tables = append(tables, AppTables...)
	}
	return tables
}

// UserTables returns the tables whose rows each come from the visits of one visitor.
func UserTables(kinds model.Kinds) []*table.Schema {
	tables := []*table.Schema{PageViews, Visits, UserDuration, UserPageDuration}
	if kinds.Has(model.EventLog) || kinds.Has(model.AppLog) {
		tables = append(tables, Events)
	}
	return tables
}

// VisitTables returns the tables that lines of the days before and after can change.
func VisitTables(kinds model.Kinds) []*table.Schema {
	tables := UserTables(kinds)
	for _, a := range Aggregates {
		tables = append(tables, a.Schema)
	}
	return tables
}

// Tables returns the tables that lines of the given kinds fill.
func Tables(kinds model.Kinds) []*table.Schema {
	return slices.Concat(LineTables(kinds), VisitTables(kinds))
}
