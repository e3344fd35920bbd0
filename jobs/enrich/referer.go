package enrich

import (
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/clickmill/clickmill/internal/textid"
)

// The kinds of referring site.
const (
	SearchReferer = "search"
	SocialReferer = "social"
	AIReferer     = "ai"
	EmailReferer  = "email"
	VideoReferer  = "video"
	OtherReferer  = "other"
	// InternalReferer is for callers, which know the site's own domains. ParseReferer never returns it.
	InternalReferer = "internal"
)

// A Referer describes a referring host.
type Referer struct {
	Domain string // the registrable domain
	Source string // a known site's name, such as "google", or else Domain
	Kind   string
}

// Domain returns a host's registrable domain in lower case: "example.co.uk" for
// "Blog.Example.co.uk". A host that has none, such as an address, "localhost"
// or an Android app's id, is its own domain.
func Domain(host string) string {
	host = canonicalHost(host)
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || isAppID(host) {
		return host
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		return host
	}
	return domain
}

func canonicalHost(host string) string { return strings.TrimSuffix(lowerASCII(host), ".") }

// isAppID reports whether a host is a domain written backwards, as in the referer android-app://com.slack/.
func isAppID(host string) bool {
	first, _, _ := strings.Cut(host, ".")
	last := host[strings.LastIndexByte(host, '.')+1:]
	isGeneric := func(label string) bool { return label == "com" || label == "org" || label == "net" }
	return isGeneric(first) && !isGeneric(last)
}

// ParseReferer describes a referring host, which is given without a port.
func ParseReferer(host string) Referer {
	host = canonicalHost(host)
	domain := Domain(host)
	if site := findSite(host); site != nil {
		return Referer{Domain: domain, Source: site.name, Kind: site.kind}
	}
	if strings.HasPrefix(host, "webmail.") {
		return Referer{Domain: domain, Source: domain, Kind: EmailReferer}
	}
	return Referer{Domain: domain, Source: domain, Kind: OtherReferer}
}

// cachedReferers is for ParseTraffic, whose own callers can cache little: click ids make most requests differ.
var cachedReferers = textid.NewSharedMemo(func(host []byte) Referer { return ParseReferer(string(host)) })

// findSite returns the known site whose pattern matches most of the host, or nil.
func findSite(host string) *knownSite {
	byHost := siteIndex().byHost
	host = strings.TrimPrefix(strings.TrimPrefix(host, "www."), "m.")
	suffix, isPublic := publicsuffix.PublicSuffix(host)
	find := func(pattern string) *knownSite {
		site := byHost[pattern]
		if site == nil && isPublic && strings.HasSuffix(pattern, suffix) {
			return byHost[strings.TrimSuffix(pattern, suffix)+"*"]
		}
		return site
	}
	if site := find("=" + host); site != nil {
		return site
	}
	for rest := host; rest != ""; _, rest, _ = strings.Cut(rest, ".") {
		if site := find(rest); site != nil {
			return site
		}
	}
	return nil
}

// kindOfSource returns the kind of site that a source names, as people write it in utm_source: by name or by host.
func kindOfSource(source string) string {
	if site := siteIndex().byName[source]; site != nil {
		return site.kind
	}
	return ParseReferer(source).Kind
}

type knownSiteIndex struct {
	byHost, byName map[string]*knownSite
}

var siteIndex = sync.OnceValue(func() knownSiteIndex {
	index := knownSiteIndex{byHost: map[string]*knownSite{}, byName: map[string]*knownSite{}}
	for i := range knownSites {
		site := &knownSites[i]
		index.byName[site.name] = site
		for pattern := range strings.FieldsSeq(site.hosts) {
			index.byHost[pattern] = site
		}
	}
	for alias, name := range sourceAliases {
		index.byName[alias] = index.byName[name]
	}
	return index
})
