package rules

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/jobs/enrich"
)

// Site returns the site column of a line's host, or nil if the line has no host.
func Site(host []byte) []byte {
	if isEmpty(host) {
		return nil
	}
	return bytes.TrimPrefix(host, []byte("www."))
}

// IsInternal reports whether a referring host belongs to the same site as a
// line's own host, which may be nil, or to one that --site names.
func (r *Rules) IsInternal(refererHost, host []byte) bool {
	if len(refererHost) == 0 {
		return false
	}
	referer := r.domains.Of(refererHost)
	return referer.isNamed || !isEmpty(host) && r.domains.Of(host).name == referer.name
}

// A domain is the registrable domain of a host.
type domain struct {
	name      string
	isNamed   bool // by --site
	canBeSite bool // see SiteVotes
}

func newDomainMemo(sites []string) textid.Memo[domain] {
	var named []string
	for _, site := range sites {
		named = append(named, enrich.Domain(site))
	}
	return textid.NewMemo(func(host []byte) (domain, int) {
		referer := enrich.ParseReferer(string(host))
		return domain{
			name:      referer.Domain,
			isNamed:   slices.Contains(named, referer.Domain),
			canBeSite: canBeSite(string(host), referer),
		}, len(host)
	})
}
