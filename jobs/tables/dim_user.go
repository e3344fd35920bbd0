package tables

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/sightings"
)

// Users is the visitors.
var Users = registerRows(Table{
	Name:          "dim_user",
	Comment:       "visitor",
	Input:         FromSightings,
	Unpartitioned: true,
	Memory:        4,
	keys:          userKeys,
}, slices.Concat([]column[dimensionRow]{
	keyColumn(1, "uid", aboutUID),
	firstDayColumn(2, "The day on which the visitor's first visit began, as 20130918"),
}, storedColumns(firstVisitColumns)), func(in *feed, rows *rowWriter[dimensionRow]) {
	in.subscribeToKeys(sightings.User, rows.write)
})

// firstVisitColumns are filled from a visitor's first visit. Sightings store them under their ids.
var firstVisitColumns = []column[visit]{
	text(3, "entry_page", "The entry page of the first visit", func(v *visit) []byte { return v.EntryPage }),
	text(4, "channel", "The channel of the first visit", func(v *visit) []byte { return v.Channel }),
	text(5, "source", "The source of the first visit", func(v *visit) []byte { return v.Source }),
	text(6, "campaign", "The campaign of the first visit", func(v *visit) []byte { return v.Campaign }),
	text(7, "device", "The device of the first visit", func(v *visit) []byte { return v.Device }),
	text(8, "country", "The country of the first visit", func(v *visit) []byte { return v.Country }),
}

func storedColumns(columns []column[visit]) []column[dimensionRow] {
	var stored []column[dimensionRow]
	for _, c := range columns {
		tag := model.Attribute(c.ID)
		stored = append(stored, text(c.ID, c.Name, c.Comment, func(d *dimensionRow) []byte { return d.Attributes.Get(tag) }))
	}
	return stored
}

func describeVisit(attributes model.Attributes, v *visit) model.Attributes {
	for i := range firstVisitColumns {
		c := &firstVisitColumns[i]
		attributes = attributes.Add(model.Attribute(c.ID), c.fill.text(v))
	}
	return attributes
}

// userKeys sights each visitor once a day, with the first visit that they began on it.
var userKeys = &keySource{
	kind:       sightings.User,
	input:      FromVisits,
	attributes: version(schemaColumns(firstVisitColumns), 0),
	start: func(in *feed) {
		in.describeVisits()
		var first firstVisit
		in.visits.subscribe(first.consider)
		in.users.subscribe(func(u *user) {
			if first.isFound {
				in.sightUser(u.uid, in.day, sightings.Direct, first.attributes)
				first.isFound = false
			}
		})
		// The day's page views of such a visit need their visitor in dim_user, even once the day before is pruned.
		var attributes model.Attributes
		in.continuedVisits.subscribe(func(v *visit) {
			attributes = describeVisit(attributes[:0], v)
			in.sightUser(v.UID, v.Day, sightings.Continued, attributes)
		})
	},
}

func (in *feed) sightUser(uid []byte, active model.Day, rank sightings.Rank, attributes model.Attributes) {
	in.sighting = sightings.Sighting{
		Kind: sightings.User, Key: uid, First: active, Rank: rank, Attributes: attributes, LastSeen: in.day, LastActive: active,
	}
	in.out.AddSighting(&in.sighting)
}

// A firstVisit finds the earliest of a visitor's visits. They come in the order
// of time, unless the log has session ids.
type firstVisit struct {
	isFound     bool
	startMillis int64
	session     []byte
	attributes  model.Attributes
}

func (f *firstVisit) consider(v *visit) {
	// Of two visits that begin at the same moment, the one with the lower session column is the first.
	isEarlier := v.startMillis < f.startMillis || v.startMillis == f.startMillis && bytes.Compare(v.ID(), f.session) < 0
	if f.isFound && !isEarlier {
		return
	}
	f.session = append(f.session[:0], v.ID()...)
	f.isFound = true
	f.startMillis = v.startMillis
	f.attributes = describeVisit(f.attributes[:0], v)
}
