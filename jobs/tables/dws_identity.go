package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerAggregate(Table{
	Name:    "dws_identity",
	Comment: "device and user seen on one line",
	Input:   FromLines,
	Memory:  2,
}, []column[group]{
	keyPart(1, "device_id", "The id of the browser, or of the app's installation", 0),
	keyPart(2, "uid", "The user who was logged in on it", 1),
}, func(in *feed, groups visits.Aggregator) {
	var key []byte
	in.lines.subscribe(func(r *model.Record) {
		if r.Device == nil {
			return
		}
		device := rules.Device(r)
		if device != nil && rules.User(r) != nil {
			key = visits.JoinKey(key[:0], device, r.UID)
			groups.At(key)
		}
	})
})
