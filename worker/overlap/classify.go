package overlap

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/jobs/enrich"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/shuffle/segment"
)

// neutralSettings don't affect which lines are page views or events. Leaving one out of this list only costs time.
var neutralSettings = []string{
	"format", "compression", "tables", "visit-gap", "last-page-stay", "timezone", "keep-duplicates", "page-with-host",
	"page-rule", "page-param", "pageview-event", "site", "keep-field", "redact", "keep-secrets", "geo-db",
}

// A classifier tells what a stored line is by the default rules.
type classifier struct {
	// defaults is nil if the lines were stored under rules that agree with the default ones.
	// The page views are then exactly the lines in the visitors' buckets.
	defaults *rules.Rules
	record   model.Record
}

func newClassifier(s *settings.Settings) (*classifier, error) {
	changesValidity := func(flag settings.Flag) bool { return !slices.Contains(neutralSettings, flag.Name) }
	if !slices.ContainsFunc(s.NonDefaults(), changesValidity) {
		return &classifier{}, nil
	}
	defaults := settings.Default()
	if err := defaults.Normalize(); err != nil {
		return nil, err
	}
	defaultRules, err := rules.New(&defaults)
	return &classifier{defaults: defaultRules}, err
}

// bucketsSuffice reports whether a scan of the visitors' buckets finds the page views, and nothing else.
func (c *classifier) bucketsSuffice() bool { return c.defaults == nil }

// buckets selects the buckets that have page views.
func (c *classifier) buckets() segment.Query {
	if c.bucketsSuffice() {
		return segment.Query{End: segment.Buckets}
	}
	return segment.Query{End: segment.AllBuckets}
}

// An evidence is a kind of line that can show that two files overlap.
type evidence uint8

const (
	noEvidence    evidence = iota // it may be a health check, which several servers log alike
	pageViews                     // and events
	otherRequests                 // of browsers and crawlers
	evidenceKinds
)

// healthPaths are pages on some sites, so the rules count them. But where two servers
// have the same request for one, that is a health check with a browser's agent.
var healthPaths = []string{"/health", "/ping", "/status"}

// probeWords mark a request that is no page view as a possible health check, whatever its agent.
var probeWords = []string{"health", "Health", "/ping", "/status", "/metrics", "/ready", "/live"}

func mayBeProbe(request []byte) bool {
	return slices.ContainsFunc(probeWords, func(word string) bool { return bytes.Contains(request, []byte(word)) })
}

// A lineKind is what a line is.
type lineKind struct {
	isPageView bool // or an event, by the default rules
	evidence   evidence
	verdict    rules.Verdict // that it was stored with
}

func (c *classifier) classify(e *segment.Entry) (kind lineKind) {
	r := &c.record
	e.ToRecord(r)
	switch {
	case r.PageView:
		kind.verdict = rules.PageViewLine
	case r.Valid:
		kind.verdict = rules.EventLine
	default:
		kind.verdict = rules.Verdict(r.Reason)
	}
	if c.defaults != nil {
		c.defaults.Apply(r)
	}
	kind.isPageView = r.Valid
	isHealthCheck := r.Kind == model.AccessLog && slices.Contains(healthPaths, string(r.Request))
	switch {
	case r.Valid && !isHealthCheck:
		kind.evidence = pageViews
	case !r.Valid && isBrowserOrCrawler(r.Agent) && !mayBeProbe(r.Request):
		kind.evidence = otherRequests
	}
	return kind
}

// isPageView reports whether a line from one of the buckets that c selects is a page view or an event.
func (c *classifier) isPageView(e *segment.Entry) bool {
	return c.bucketsSuffice() || c.classify(e).isPageView
}

// isBrowserOrCrawler is false for monitors, HTTP libraries and unknown agents.
func isBrowserOrCrawler(agent []byte) bool {
	parsed := enrich.CachedAgent(agent)
	return parsed.Device != enrich.BotDevice || parsed.BotKind == enrich.SearchBot || parsed.BotKind == enrich.AIBot
}
