package report

import "github.com/clickmill/clickmill/internal/model"

// Previous is the period of the same length that ends the day before the range.
type Previous struct {
	From model.Day `json:"from"`
	To   model.Day `json:"to"`
	Traffic
	Goal *Goal `json:"goal,omitempty"`
}

// Goal says how many of the visits met Query.Goal.
type Goal struct {
	Conversions    int64   `json:"conversions"` // visits
	Users          int64   `json:"users"`
	ConversionRate float64 `json:"conversion_rate"` // % of all visits
}

// A Group is the visits with one value of a dimension: a row of dw_breakdown, over the whole range.
type Group struct {
	Value          *string  `json:"value"` // nil where the tables have NULL
	Visits         int64    `json:"visits"`
	Users          int64    `json:"users"`
	PV             int64    `json:"pv"`
	Bounces        int64    `json:"bounces"`
	VisitSeconds   int64    `json:"visit_seconds"`
	Revenue        float64  `json:"revenue"`
	PreviousVisits *int64   `json:"previous_visits,omitempty"`
	Conversions    *int64   `json:"conversions,omitempty"`     // visits that met Query.Goal
	ConversionRate *float64 `json:"conversion_rate,omitempty"` // % of Visits
}

// Visitors divides those who began a visit in some time into new and returning ones, as dw_active_users does.
type Visitors struct {
	NewUsers       int64 `json:"new_users"` // whose first day is in that time
	ReturningUsers int64 `json:"returning_users"`
}

// Retention says how many of the range's new visitors came back, in periods of some days that end with the range.
type Retention struct {
	PeriodDays int      `json:"period_days"`
	Cohorts    []Cohort `json:"cohorts"`
	CameBack   int64    `json:"came_back"` // new visitors who began a visit on a later day of the range
}

// A Cohort is the visitors whose first day is in one period.
type Cohort struct {
	Day model.Day `json:"cohort_day"` // the period's first day in the range
	// Users has the cohort's size, and then how many of them began a visit in each later period.
	Users []int64 `json:"users"`
}

// An Event is a row of dw_event, over the whole range.
type Event struct {
	Event   string  `json:"event"`
	Events  int64   `json:"events"`
	Users   int64   `json:"users"`
	Revenue float64 `json:"revenue"`
}

// A SlowPage is a page with the time that the server logged for its views.
type SlowPage struct {
	Site         string  `json:"site,omitempty"`
	Page         string  `json:"page"`
	PV           int64   `json:"pv"` // that have a logged time
	AvgRequestMS float64 `json:"avg_request_ms"`
}

// Requests are the figures that come from all lines, not only from those of visits.
type Requests struct {
	Errors    []ErrorPage `json:"errors"`
	Downloads []Download  `json:"downloads"`
	Bots      []Bot       `json:"bots"`
	Lines     []LineCount `json:"lines"`
	Checks    []string    `json:"checks"` // signs of a wrong count, each with the flag to use
}

// An ErrorPage is a row of dw_error, over the whole range.
type ErrorPage struct {
	Site     string `json:"site,omitempty"`
	Page     string `json:"page"`
	Status   int    `json:"status"`
	Requests int64  `json:"requests"`
}

// A Download is a file that people, not bots, have fetched.
type Download struct {
	Site     string `json:"site,omitempty"`
	Page     string `json:"page"`
	Requests int64  `json:"requests"`
}

// A Bot is a row of dw_bot, over the whole range.
type Bot struct {
	Name     string `json:"bot_name"`
	Kind     string `json:"bot_kind"`
	Requests int64  `json:"requests"`
	Bytes    int64  `json:"bytes"`
}

// A LineCount is the number of lines with one value of the reason column, or of those that are a page view or an event.
type LineCount struct {
	Reason string `json:"reason"`
	Lines  int64  `json:"lines"`
}

// The reasons of the lines that have none in the tables.
const (
	PageViewReason = "page_view"
	EventReason    = "event"
	// UnknownReason is for lines that release 0.1 left out, since it did not store why.
	UnknownReason = "unknown"
)
