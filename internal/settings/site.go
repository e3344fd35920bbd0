package settings

import (
	"regexp"
	"strings"

	"github.com/clickmill/clickmill/internal/urls"
)

var siteName = regexp.MustCompile(`^([\pL\pN_-]+(\.[\pL\pN_-]+)*|\[[0-9a-f:.]+\])$`)

// IsSiteName reports whether --site accepts a name: a domain, or an address as a URL has it.
func IsSiteName(name string) bool { return siteName.MatchString(name) }

// normalizeSite also takes a site's URL, as people copy it from a browser.
func normalizeSite(site string) string {
	if host, _ := urls.CutHost([]byte(site)); host != nil {
		site = string(host)
	}
	return strings.TrimPrefix(strings.ToLower(site), "www.")
}
