package coordinator

import (
	"context"
	"slices"

	"github.com/clickmill/clickmill/jobs/rules"
)

// findSite sets --site from the lines that the attempt has read, if no site is set and
// they can tell. The site decides which referers are internal, so every day is recomputed.
func (a *attempt) findSite(context.Context) error {
	a.siteVotes.Merge(&a.summary.Stats.SiteVotes)
	if site := a.siteVotes.Winner(); site != "" && len(a.Settings.Sites) == 0 {
		a.env.Log.Info("found the site from the referers of its stylesheets and scripts", "site", site)
		a.Settings.Sites = []string{site}
		a.siteFound = site
	}
	if a.siteFound == "" {
		return nil
	}
	a.summary.SiteFound = a.siteFound
	a.summary.describeSettings(&a.Settings)
	// An earlier attempt of this run may have found the site, and failed before its commit.
	if recorded := a.manifest.Settings; recorded == nil || !slices.Equal(recorded.Sites, a.Settings.Sites) {
		a.recomputeAll = true
	}
	var err error
	a.rules, err = rules.New(&a.Settings)
	return err
}
