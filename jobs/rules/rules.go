// Package rules decides what each parsed line is: its time, its visitor, its page, and whether it counts.
package rules

import (
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/internal/urls"
	"github.com/clickmill/clickmill/jobs/enrich"
	"github.com/clickmill/clickmill/jobs/redact"
)

// Rules apply the settings to records. They keep caches, so each goroutine needs its own.
type Rules struct {
	settings *settings.Settings

	zone                    *time.Location // nil for the clock as logged
	stampZone, receivedZone zoneCache

	redactor *redact.Redactor
	uid      uidRule
	page     pageNamer
	filter   filter

	isPageRequest *textid.Memo[bool] // nil without --page-request
	contentTypes  textid.Memo[Verdict]
	isBot         textid.Memo[bool]
	isCrawler     textid.Memo[bool]
	domains       textid.Memo[domain]

	pseudonymizer *pseudonymizer // see keyed

	// Buffers.
	ownHost    []byte
	anonymized anonymizeBuffers
}

// New refuses settings that make no sense, naming the flag.
func New(s *settings.Settings) (*Rules, error) {
	r := &Rules{
		settings:     s,
		redactor:     redact.New(s),
		contentTypes: memoize(judgeContentType),
		isBot:        memoize(enrich.IsBot),
		isCrawler:    memoize(enrich.IsCrawler),
		domains:      newDomainMemo(s.Sites),
	}
	var err error
	if r.zone, err = s.Zone(); err != nil {
		return nil, err
	}
	if r.uid, err = newUIDRule(s); err != nil {
		return nil, err
	}
	if r.page, err = newPageNamer(s); err != nil {
		return nil, err
	}
	if r.filter, err = r.newFilter(s); err != nil {
		return nil, err
	}
	pageRequests, err := compileAll("--page-request", s.PageRequests)
	if err != nil {
		return nil, err
	}
	if len(pageRequests) > 0 {
		r.isPageRequest = new(memoize(pageRequests.match))
	}
	return r, nil
}

// Settings returns what the rules were made from.
func (r *Rules) Settings() *settings.Settings { return r.settings }

// Redactor returns what takes the secrets out of lines that did not parse.
func (r *Rules) Redactor() *redact.Redactor { return r.redactor }

// Apply redacts and anonymizes a record, and fills in the fields that depend on the settings. They are valid until the next call.
func (r *Rules) Apply(record *model.Record) Verdict {
	r.redactor.Record(record)
	if r.settings.Anonymize {
		r.anonymize(record)
	}
	record.Time, record.Offset = r.Instant(record.Stamp, record.Received)
	r.fillHost(record)
	record.UID = r.Pseudonym(r.uid.of(record))
	verdict := r.judge(record)
	record.PageView = verdict == PageViewLine
	record.Valid = record.PageView || verdict == EventLine
	record.Reason = 0
	if !record.Valid {
		record.Reason = uint8(verdict)
	}
	return verdict
}

// fillHost gives a line with no host that of its request, if the request is an absolute URL.
func (r *Rules) fillHost(record *model.Record) {
	if !isEmpty(record.Host) {
		return
	}
	if host, _ := urls.CutHost(record.Request); host != nil {
		r.ownHost = bytesutil.AppendLower(r.ownHost[:0], host)
		record.Host = r.ownHost
	}
}

// judge returns the first test that a line fails, or else what the line is.
func (r *Rules) judge(record *model.Record) Verdict {
	s := r.settings
	if record.Kind == model.AccessLog {
		if record.HasMethod && !slices.Contains(s.PageMethods, string(record.Method)) {
			return OtherMethod
		}
		if record.Status != model.Absent && !slices.Contains(s.PageStatuses, int(record.Status)) {
			return OtherStatus
		}
	}
	if isRequest(record) {
		verdict := r.judgeResource(record)
		if verdict != PageViewLine && (r.isPageRequest == nil || !r.isPageRequest.Of(record.Request)) {
			return verdict
		}
	}
	switch {
	case !s.KeepCrawlers && r.isFromBot(record):
		return Bot
	case !r.filter.passes(record):
		return Excluded
	case record.UID == nil:
		return NoVisitor
	case r.hasPageViewType(record):
		return PageViewLine
	default:
		return EventLine
	}
}

// isRequest reports whether a line is any request that a server got, rather than an event
// that a tracker chose to send. A table with agents but no event types is taken for requests.
func isRequest(record *model.Record) bool {
	return record.Kind == model.AccessLog || record.Kind == model.EventLog && record.Event == nil && record.Agent != nil
}

func (r *Rules) isFromBot(record *model.Record) bool {
	switch {
	case record.Agent == nil:
		return false
	case isRequest(record):
		return r.isBot.Of(record.Agent)
	default:
		// Servers and apps send real events with the agents of HTTP libraries.
		return r.isCrawler.Of(record.Agent)
	}
}

func (r *Rules) hasPageViewType(record *model.Record) bool {
	if record.Kind == model.AppLog {
		return string(record.Event) == "page_view"
	}
	return record.Event == nil || isAnyOf(record.Event, r.settings.PageViewEvents)
}
