package tables

import (
	"strconv"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

// errorRequests is the only counter of dw_error.
const errorRequests = 0

var _ = registerAggregate(Table{
	Name:    "dw_error",
	Comment: "page and status of 400 or above, over all the day's lines",
	Input:   FromLines,
	Memory:  1,
}, []column[group]{
	keyPart(1, "site", aboutSite, 0),
	keyPart(2, "page", aboutPage, 1),
	integer(3, "status", aboutStatus, func(g *group) int64 { return castToBigInt(visits.KeyPart(g.key, 2)) }),
	count(4, "requests", "Requests that were answered so", errorRequests),
}, func(in *feed, groups visits.Aggregator) {
	var key, status []byte
	in.lines.subscribe(func(r *model.Record) {
		if r.Status >= 400 {
			status = strconv.AppendInt(status[:0], r.Status, 10)
			key = visits.JoinKey(key[:0], rules.Site(r.Host), in.rules.Page(r), status)
			groups.At(key).Add(errorRequests, 1)
		}
	})
})
