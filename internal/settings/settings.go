// Package settings declares the options that the tables depend on, and that a warehouse records.
package settings

import (
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// Settings are everything, besides the log lines, that the tables depend on.
// The warehouse records them as JSON. The other tags make each field a flag.
type Settings struct {
	Format         string         `json:"format" name:"format" default:"${format}" help:"text, parquet or iceberg."`
	Compression    string         `json:"compression" name:"compression" placeholder:"NAME" help:"For text, none (default) or gzip; for Parquet and Iceberg, snappy (default) or zstd."`
	Tables         []string       `json:"tables,omitempty" name:"tables" sep:"none" placeholder:"LIST" help:"The tables to write: names, classic or all (default). A leading - removes one."`
	VisitGap       time.Duration  `json:"visit-gap" name:"visit-gap" default:"${visit_gap}" help:"A longer pause ends a visit. At most 6h."`
	LastPageStay   *time.Duration `json:"last-page-stay,omitempty" name:"last-page-stay" placeholder:"DURATION" help:"The page_staylong of a visit's last page. Default: NULL."`
	Timezone       string         `json:"timezone,omitempty" name:"timezone" placeholder:"ZONE" help:"The tables' clock, as an IANA name. Default: as logged."`
	UID            []string       `json:"uid" name:"uid" default:"${uid}" help:"The visitor is the first of these with a value: user, addr, agent, cookie:NAME, query:NAME or a field's name; + joins them."`
	PageMethods    []string       `json:"page-methods" name:"page-methods" default:"${page_methods}" help:"The methods of page views."`
	PageStatuses   []int          `json:"page-statuses" name:"page-statuses" default:"${page_statuses}" help:"The statuses of page views."`
	PageRequests   []string       `json:"page-request,omitempty" name:"page-request" sep:"none" placeholder:"RE" help:"Take requests that match for pages, though they look like assets, downloads or background calls. Repeats."`
	KeepCrawlers   bool           `json:"keep-crawlers,omitempty" name:"keep-crawlers" help:"Count bots too: crawlers, monitors, scanners and HTTP libraries."`
	KeepDuplicates bool           `json:"keep-duplicates,omitempty" name:"keep-duplicates" help:"Count a visitor's repeats of a request within one second, and of an event id within a visit."`
	PageWithHost   bool           `json:"page-with-host,omitempty" name:"page-with-host" help:"Put the host before each page."`
	IncludeRequest []string       `json:"include-request,omitempty" name:"include-request" sep:"none" placeholder:"RE" help:"Count only requests that match. Repeats."`
	ExcludeRequest []string       `json:"exclude-request,omitempty" name:"exclude-request" sep:"none" placeholder:"RE" help:"Don't count requests that match. Repeats."`
	ExcludeAgent   []string       `json:"exclude-agent,omitempty" name:"exclude-agent" sep:"none" placeholder:"RE" help:"Don't count agents that match. Repeats."`
	ExcludeAddr    []string       `json:"exclude-addr,omitempty" name:"exclude-addr" placeholder:"CIDR" help:"Don't count these addresses."`
	Hosts          []string       `json:"host,omitempty" name:"host" placeholder:"NAME" help:"Count only these sites."`
	Sites          []string       `json:"site,omitempty" name:"site" placeholder:"DOMAIN" help:"Referers on this domain are internal. Repeats. Default: each line's host, or else found from the logs."`
	PageParams     []string       `json:"page-param,omitempty" name:"page-param" placeholder:"NAME" help:"Keep this query parameter in pages. Repeats."`
	PageRules      []string       `json:"page-rule,omitempty" name:"page-rule" sep:"none" placeholder:"'RE=>TEXT'" help:"Rewrite pages; the first rule that matches wins. Repeats."`
	PageViewEvents []string       `json:"pageview-event" name:"pageview-event" default:"${pageview_event}" help:"The types of event that are page views."`
	KeepFields     []string       `json:"keep-field,omitempty" name:"keep-field" placeholder:"NAME" help:"Keep this field of access logs in properties; '*' keeps all. Repeats."`
	Redact         []string       `json:"redact,omitempty" name:"redact" placeholder:"NAME" help:"Redact the values of this parameter or field too. Repeats."`
	KeepSecrets    bool           `json:"keep-secrets,omitempty" name:"keep-secrets" help:"Store passwords, tokens and e-mail addresses in URLs as they were logged."`
	Anonymize      bool           `json:"anonymize,omitempty" name:"anonymize" help:"Cut addresses to their /24 or /48, and hash ids with the key in CLICKMILL_SECRET. It can't be turned off again."`

	// SecretCheck is a hash by which a wrong key of Anonymize is noticed. It has no flag.
	SecretCheck string `json:"secret-check,omitempty" kong:"-"`
}

// MaxVisitGap keeps a day's rows dependent on its neighbours alone.
const MaxVisitGap = 6 * time.Hour

// Default returns the settings of a run with no flags.
func Default() Settings {
	return Settings{
		Format:       "text",
		Compression:  "none",
		VisitGap:     30 * time.Minute,
		UID:          []string{"user", "addr"},
		PageMethods:  []string{"GET"},
		PageStatuses: []int{200, 304},
		PageViewEvents: []string{
			"$mp_web_page_view", "$pageview", "$screen", "[amplitude] page viewed", "[amplitude] screen viewed",
			"page", "page_view", "pageview", "pv", "screen", "screen_view",
		},
	}
}

// IsIceberg reports whether the tables are Iceberg tables. Nil settings, of a warehouse with no commit yet, are not.
func (s *Settings) IsIceberg() bool { return s != nil && s.Format == "iceberg" }

// Zone returns the location that Timezone names, or nil for the clock as logged.
func (s *Settings) Zone() (*time.Location, error) {
	if s.Timezone == "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil || zone == time.Local {
		return nil, model.Refusef("--timezone %q is not an IANA name like Europe/Berlin or UTC", s.Timezone)
	}
	return zone, nil
}
