// Package report counts the visits of a range of days into figures, and writes
// those as JSON. Package render draws them.
package report

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
)

// Figures are everything that a report says. Percentages have two decimals.
// No list is nil, so that none reads as null in JSON.
type Figures struct {
	Query          Query              `json:"query"`
	Timezone       string             `json:"timezone"` // an IANA name, or "as logged"
	Settings       settings.Settings  `json:"-"`
	Notes          []string           `json:"notes"` // what a reader must know to read the figures right
	Traffic        Traffic            `json:"traffic"`
	Sites          []string           `json:"sites"`      // by visits
	Previous       *Previous          `json:"previous"`   // nil unless the warehouse has that whole period
	Breakdowns     map[string][]Group `json:"breakdowns"` // by dimension, then by visits
	Retention      *Retention         `json:"retention"`  // nil if the warehouse keeps no first days
	Events         []Event            `json:"events"`
	Goal           *Goal              `json:"goal,omitempty"`
	Pages          []Page             `json:"pages"`     // by page views
	Entries        []Page             `json:"entries"`   // by entries
	Exits          []Page             `json:"exits"`     // by exit users
	Referrers      []Referrer         `json:"referrers"` // by visits entered
	Sankey         Sankey             `json:"sankey"`
	Paths          []Path             `json:"paths"`
	MultiPagePaths []Path             `json:"multi_page_paths"`
	Slowest        []SlowPage         `json:"slowest"`
	Funnels        []Funnel           `json:"funnels"`
	Lengths        Lengths            `json:"lengths"`
	Requests

	// SeveralSites is set if the pages are not all on one site.
	SeveralSites bool `json:"-"`
	// TopFlows are the first ListedRows of the kept flows, by users.
	TopFlows []Flow `json:"-"`
	// EachFlow visits them all, which may be more than fit in memory. It can be called once.
	EachFlow func(visit func(Flow)) error `json:"-"`
}

// Lengths are how many rows each list has before Query.Top cuts it. The flows are never cut.
type Lengths struct {
	Pages     int64 `json:"pages"`
	Entries   int64 `json:"entries"`
	Exits     int64 `json:"exits"`
	Referrers int64 `json:"referrers"`
	Flows     int64 `json:"flows"`
}

// Traffic is the whole range, each of its days, and each hour of the day.
type Traffic struct {
	Volume
	*Visitors        // nil if the warehouse keeps no first days
	Days      []Day  `json:"days"`
	Hours     []Hour `json:"hours"`
}

// A Volume is the traffic of some time. A visit counts where it began.
type Volume struct {
	PV              int64   `json:"pv"`
	UV              int64   `json:"uv"`
	Visits          int64   `json:"visits"`
	Bounces         int64   `json:"bounces"`
	BounceRate      float64 `json:"bounce_rate"`
	VisitSeconds    int64   `json:"visit_seconds"`
	AvgVisitSeconds float64 `json:"avg_visit_seconds"`
	Revenue         float64 `json:"revenue"`
}

// A Day is the traffic of one date.
type Day struct {
	Day model.Day `json:"datestr"`
	Volume
	*Visitors
}

// An Hour is the traffic of one hour of the day, over all days of the range.
type Hour struct {
	Hour string `json:"hour"` // two digits
	Volume
}

// NoPage is the name of a page that is NULL in the tables.
const NoPage = `\N`

// A Page is a row of dw_page, over the whole range.
type Page struct {
	Site        string  `json:"site,omitempty"`
	Page        string  `json:"page"`
	PV          int64   `json:"pv"`
	UV          int64   `json:"uv"`
	StaySeconds int64   `json:"stay_seconds"`
	Entries     int64   `json:"entries"`
	Bounces     int64   `json:"bounces"`
	Exits       int64   `json:"exits"`
	ExitUsers   int64   `json:"exit_users"`
	ExitRate    float64 `json:"exit_rate"`    // % of all pages' summed exit users
	ExitsPerPV  float64 `json:"exits_per_pv"` // from 0 to 1
}

// A Referrer is a row of dw_referer, over the whole range.
type Referrer struct {
	Host   *string `json:"ref_host"` // nil where the referer names no host
	PV     int64   `json:"pv"`
	UV     int64   `json:"uv"`
	Visits int64   `json:"visits"`
}

// A Flow is a row of dw_page_flow, over the whole range.
type Flow struct {
	Source     string  `json:"source"`
	Target     string  `json:"target"`
	Site       string  `json:"site,omitempty"`
	TargetSite string  `json:"target_site,omitempty"`
	UserCount  int64   `json:"user_count"`
	FlowCount  int64   `json:"flow_count"`
	Pct        float64 `json:"pct"`                  // % of the kept flows' summed users
	GoalUsers  *int64  `json:"goal_users,omitempty"` // who went on to Query.Goal in that visit
}

// A Sankey is visits by step, in the shape that ECharts and D3 take.
type Sankey struct {
	Nodes []Node `json:"nodes"` // by step, then pages by visits, then the other kinds
	Links []Link `json:"links"`
}

// A NodeKind says what a Node stands for.
type NodeKind string

// The kinds of node.
const (
	PageNode  NodeKind = "page"
	OtherNode NodeKind = "other" // the pages that the diagram doesn't name
	MoreNode  NodeKind = "more"  // visits that go on past the last step
	ExitNode  NodeKind = "exit"  // visits that ended with the step before
)

// A Node is where some visits are at one step.
type Node struct {
	Name  string   `json:"name"` // unique
	Step  int      `json:"step"` // from 1
	Kind  NodeKind `json:"kind"`
	Page  string   `json:"page,omitempty"`
	Value int64    `json:"value"`
}

// A Link is the visits that go from a node to one of the next step, by name.
type Link struct {
	Source string `json:"source"`
	Target string `json:"target"`
	Value  int64  `json:"value"`
}

// A Path is the pages of whole visits, with a page's repeats folded into one.
type Path struct {
	Pages  []string `json:"pages"` // the first MaxSteps of them
	Steps  int64    `json:"steps"`
	Visits int64    `json:"visits"`
	Users  int64    `json:"users"`
	Pct    float64  `json:"pct"` // % of the Sankey diagram's visits
}

// A Funnel is how far visits got through some steps, in order.
type Funnel struct {
	Steps         []FunnelStep `json:"steps"`
	MedianSeconds *float64     `json:"median_seconds"` // from the first step to the last
}

// A FunnelStep is who reached a step after all the steps before it.
type FunnelStep struct {
	Step          string   `json:"step"`
	Users         int64    `json:"users"`
	Visits        int64    `json:"visits"`
	Conversion    float64  `json:"conversion"`     // % of the first step's users
	DropOff       float64  `json:"drop_off"`       // % of the previous step's users who never got here
	MedianSeconds *float64 `json:"median_seconds"` // since the previous step, over visits
}
