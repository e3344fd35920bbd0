package rules

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/enrich"
)

// SiteVotes find the site of logs that have no host. A site's stylesheets and
// scripts are loaded by its own pages, so their referers name its domain.
type SiteVotes struct {
	Domains topCounts `json:"domains,omitempty"`
}

// Add takes in a line that the rules have been applied to.
func (v *SiteVotes) Add(r *Rules, record *model.Record) {
	if Verdict(record.Reason) != Asset || len(r.settings.Sites) > 0 || !isEmpty(record.Host) {
		return
	}
	path, _ := r.page.splitRequest(record)
	if !hasSuffixFold(path, ".css") && !hasSuffixFold(path, ".js") && !hasSuffixFold(path, ".mjs") {
		return
	}
	host, _ := urls.CutHost(record.Referer)
	if host == nil {
		return
	}
	if domain := r.domains.Of(host); domain.canBeSite {
		v.Domains.add(domain.name, 1)
	}
}

// Merge adds the votes of other lines.
func (v *SiteVotes) Merge(more *SiteVotes) { v.Domains.merge(more.Domains) }

// Winner returns the domain with the most votes, or "" if there is no single one.
func (v *SiteVotes) Winner() string {
	ranked := v.Domains.ranked()
	if len(ranked) == 0 || len(ranked) > 1 && v.Domains[ranked[0]] == v.Domains[ranked[1]] {
		return ""
	}
	return ranked[0]
}

// cacheDomains belong to search engines that show copies and translations of pages, which load the original's assets.
var cacheDomains = []string{"googleusercontent.com", "translate.goog", "bingj.com", "baiducontent.com", "ampproject.org", "archive.org"}

func canBeSite(host string, referer enrich.Referer) bool {
	for _, domain := range cacheDomains {
		if hasSuffixFold([]byte("."+host), "."+domain) {
			return false
		}
	}
	return referer.Kind == enrich.OtherReferer && settings.IsSiteName(referer.Domain)
}
