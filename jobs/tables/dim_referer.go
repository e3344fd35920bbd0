package tables

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/enrich"
	"github.com/clickmill/clickmill/jobs/sightings"
	"github.com/clickmill/clickmill/jobs/visits"
)

var _ = registerRows(Table{
	Name:          "dim_referer",
	Comment:       "referring host of a page view",
	Input:         FromSightings,
	Unpartitioned: true,
	Memory:        1,
	keys:          refererKeys,
}, []column[refererRow]{
	text(1, "ref_host", aboutRefHost, func(r *refererRow) []byte { return r.host }),
	text(2, "domain", "Its registrable domain", func(r *refererRow) []byte { return visits.NullIfEmpty(r.Domain) }),
	text(3, "source", "The name of a known site, such as google, or else the domain", func(r *refererRow) []byte { return visits.NullIfEmpty(r.Source) }),
	text(4, "kind", "search, social, ai, email, video, internal or other", func(r *refererRow) []byte { return visits.NullIfEmpty(r.Kind) }),
}, func(in *feed, rows *rowWriter[refererRow]) {
	var row refererRow
	in.subscribeToKeys(sightings.Referer, func(d *dimensionRow) {
		row = refererRow{host: d.Key, Referer: enrich.ParseReferer(string(d.Key))}
		if d.Attributes.Get(isExternal) == nil {
			row.Kind = enrich.InternalReferer
		}
		rows.write(&row)
	})
})

type refererRow struct {
	host []byte
	enrich.Referer
}

// isExternal marks a sighting of a host that referred another site. Sightings with no
// attributes sort first, so a host that did both on its first day counts as internal.
const isExternal model.Attribute = 1

var refererKeys = &keySource{kind: sightings.Referer, input: FromVisits, start: func(in *feed) {
	external := model.Attributes{}.Add(isExternal, []byte{})
	var recent recentKeys
	var key []byte
	in.pageViews.subscribe(func(p *pageView) {
		host := p.refHost
		if host == nil {
			return
		}
		key = visits.JoinKey(key[:0], host, p.Host)
		switch {
		case !recent.add(key):
		case in.rules.IsInternal(host, p.Host):
			in.sight(sightings.Referer, host, nil)
		default:
			in.sight(sightings.Referer, host, external)
		}
	})
}}
