package rules

import (
	"bytes"
	"fmt"
	"net/netip"
	"regexp"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/proxies"
	"github.com/clickmill/clickmill/internal/urls"
)

const (
	// The checks look at the first page views, and then at a sample, so that they cost nearly nothing.
	unsampledViews = 500
	sampleInterval = 17 // a prime, so that it does not fall in step with a pattern in the log

	// Fewer page views than these are no evidence.
	minProxyViews       = 5
	minSelfReferrals    = 10
	minSelfReferralPart = 20 // one page view in so many
	maxParametersNamed  = 3
)

// Checks look for signs of a wrong count that no default can correct. The zero value is ready to use.
type Checks struct {
	Lines     int64 `json:"lines,omitempty"`
	PageViews int64 `json:"page_views,omitempty"`
	// Proxies counts the page views of private and proxy addresses that were taken for visitors.
	Proxies topCounts `json:"proxies,omitempty"`
	// SelfReferrals counts, by name, the query parameters in which a page view differs from its own referer.
	SelfReferrals topCounts `json:"self_referrals,omitempty"`
}

// Add takes in a line that the rules have been applied to.
func (c *Checks) Add(r *Rules, record *model.Record) {
	c.Lines++
	if !record.PageView {
		return
	}
	c.PageViews++
	if c.PageViews <= unsampledViews {
		c.examine(r, record, 1)
	} else if (c.PageViews-unsampledViews)%sampleInterval == 0 {
		c.examine(r, record, sampleInterval)
	}
}

// examine looks at one page view, which stands for weight of them.
func (c *Checks) examine(r *Rules, record *model.Record, weight int64) {
	if addr := AddrID(record); bytes.Equal(record.UID, addr) && isProxy(record.Addr) {
		c.Proxies.add(string(addr), weight)
	}
	query := urls.Query(record.Request)
	if len(query) == 0 || !r.refersToItself(record) {
		return
	}
	refererQuery := urls.Query(record.Referer)
	for len(query) > 0 {
		name, value, rest := urls.CutParameter(query)
		if plainName.Match(name) && !bytes.Equal(value, urls.QueryValue(refererQuery, string(name))) {
			c.SelfReferrals.add(string(name), weight)
		}
		query = rest
	}
}

// plainName matches the names that are safe in a suggested flag, as shell words and as patterns.
var plainName = regexp.MustCompile(`^\w[\w-]{0,39}$`)

func isProxy(text []byte) bool {
	addr, err := netip.ParseAddr(string(text))
	return err == nil && proxies.IsProxy(addr)
}

// refersToItself reports whether a line has the same page as its referer.
func (r *Rules) refersToItself(record *model.Record) bool {
	host, target := urls.CutHost(record.Referer)
	knowsSite := Site(record.Host) != nil
	if len(target) == 0 || knowsSite && !r.IsInternal(host, record.Host) {
		return false
	}
	referer := *record
	referer.Request = target
	page := string(r.Page(record))
	return page == string(r.Page(&referer))
}

// Merge adds what other checks have seen.
func (c *Checks) Merge(more *Checks) {
	c.Lines += more.Lines
	c.PageViews += more.PageViews
	c.Proxies.merge(more.Proxies)
	c.SelfReferrals.merge(more.SelfReferrals)
}

// Findings returns a paragraph for each problem, which names the flag to use.
func (c *Checks) Findings() []string {
	if c.Lines > 0 && c.PageViews == 0 {
		return []string{"Lines were parsed, but none is a page view. If some should be, see why each was left out, and change " +
			"--page-methods, --page-statuses, --page-request, --keep-crawlers or --pageview-event."}
	}
	var findings []string
	for _, addr := range c.Proxies.ranked() {
		views := c.Proxies[addr]
		if views >= minProxyViews && views > c.PageViews/2 {
			findings = append(findings, fmt.Sprintf("About %d%% of the page views come from %s, a private or proxy address, and count as one visitor. "+
				"If it is a proxy, log X-Forwarded-For and name it with --field forwarded=NAME or in --log-format; or tell visitors apart with --uid.",
				c.percent(views), addr))
		}
	}
	parameters := c.SelfReferrals.ranked()
	for _, name := range parameters[:min(len(parameters), maxParametersNamed)] {
		views := c.SelfReferrals[name]
		if views >= max(minSelfReferrals, c.PageViews/minSelfReferralPart) {
			findings = append(findings, fmt.Sprintf("In about %d%% of the page views, a page refers to itself with another value of the parameter %[2]s. "+
				"If that selects the content, use --page-param %[2]s. If a script sends it, use --exclude-request '[?&]%[2]s='.",
				c.percent(views), name))
		}
	}
	return findings
}

func (c *Checks) percent(views int64) int64 { return min(100*views/c.PageViews, 100) }
