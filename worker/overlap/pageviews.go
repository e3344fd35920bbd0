package overlap

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// neutralSettings have no say in whether a line is valid. One that is missing here only costs time.
var neutralSettings = []string{
	"format", "compression", "tables", "visit-gap", "last-page-stay", "timezone", "keep-duplicates", "page-with-host",
	"page-rule", "page-param", "pageview-event", "site", "keep-field", "redact", "keep-secrets", "geo-db",
}

// A pageViewTest tells whether a stored line is a page view or an event by the default rules.
type pageViewTest struct {
	// defaults is nil if the lines were stored under rules that agree with the default ones.
	// The page views are then exactly the lines in the visitors' buckets.
	defaults *rules.Rules
	record   model.Record
}

func newPageViewTest(s *settings.Settings) (*pageViewTest, error) {
	changesValidity := func(flag settings.Flag) bool { return !slices.Contains(neutralSettings, flag.Name) }
	if !slices.ContainsFunc(s.NonDefaults(), changesValidity) {
		return &pageViewTest{}, nil
	}
	defaults := settings.Default()
	if err := defaults.Normalize(); err != nil {
		return nil, err
	}
	defaultRules, err := rules.New(&defaults)
	return &pageViewTest{defaults: defaultRules}, err
}

// bucketsSuffice reports whether a scan of the visitors' buckets finds the page views, and nothing else.
func (t *pageViewTest) bucketsSuffice() bool { return t.defaults == nil }

// buckets selects the buckets that have page views.
func (t *pageViewTest) buckets() segment.Query {
	if t.bucketsSuffice() {
		return segment.Query{End: segment.Buckets}
	}
	return segment.Query{End: segment.AllBuckets}
}

// healthPaths are pages on some sites, so the rules count them. But where two servers
// have the same request for one, that is a health check with a browser's agent.
var healthPaths = []string{"/health", "/ping", "/status"}

// A lineKind is what a line is.
type lineKind struct {
	isPageView    bool // or an event, by the default rules
	isHealthCheck bool
	verdict       rules.Verdict // that it was stored with
}

func (t *pageViewTest) decode(e *segment.Entry) (kind lineKind) {
	r := &t.record
	e.ToRecord(r)
	switch {
	case r.PageView:
		kind.verdict = rules.PageViewLine
	case r.Valid:
		kind.verdict = rules.EventLine
	default:
		kind.verdict = rules.Verdict(r.Reason)
	}
	if t.defaults != nil {
		t.defaults.Apply(r)
	}
	kind.isPageView = r.Valid
	kind.isHealthCheck = r.Kind == model.AccessLog && slices.Contains(healthPaths, string(r.Request))
	return kind
}
