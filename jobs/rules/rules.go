// Package rules decides what each parsed line is: its time, its visitor, its page, and whether it counts.
package rules

import (
	"bytes"
	"slices"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/textid"
	"github.com/clickmill/clickmill/internal/urls"
)

// Rules apply the settings to records, on one goroutine.
type Rules struct {
	settings                *settings.Settings
	zone                    *time.Location
	stampZone, receivedZone zoneCache
	domains                 textid.Memo[domain]
	lowerHost               []byte
	uid                     uidRule
	page                    pageRule
	filter                  filter
	endings                 [256][]string // of assets, by their last byte
	crawler                 textid.Memo[bool]
}

// New refuses settings that make no sense, naming the flag.
func New(s *settings.Settings) (r *Rules, err error) {
	r = &Rules{settings: s, domains: newDomainMemo(nil)}
	if r.zone, err = s.Zone(); err != nil {
		return nil, err
	}
	if r.uid, err = newUIDRule(s.UID); err != nil {
		return nil, err
	}
	if r.page, err = newPageRule(s); err != nil {
		return nil, err
	}
	if r.filter, err = newFilter(s); err != nil {
		return nil, err
	}
	for _, ending := range s.Lists.AssetEndings {
		last := ending[len(ending)-1]
		r.endings[last] = append(r.endings[last], ending)
	}
	r.crawler = textid.NewMemo(func(agent []byte) (bool, int) { return declaresProgram(agent, &s.Lists), 0 })
	return r, nil
}

// Settings returns what the rules were made from.
func (r *Rules) Settings() *settings.Settings { return r.settings }

// Apply fills in the fields of a record that depend on the settings. They hold until the next call.
func (r *Rules) Apply(record *model.Record) Verdict {
	record.Time, record.Offset = r.Instant(record.Stamp, record.Received)
	record.UID = r.uid.of(record)
	verdict := r.judge(record)
	record.Valid, record.PageView = verdict <= EventLine, verdict == PageViewLine
	record.Reason = 0
	if !record.Valid {
		record.Reason = uint8(verdict)
	}
	return verdict
}

func (r *Rules) judge(record *model.Record) Verdict {
	s := r.settings
	if record.Kind == model.AccessLog {
		switch {
		case record.HasMethod && !slices.Contains(s.PageMethods, string(record.Method)):
			return OtherMethod
		case record.Status != model.Absent && !slices.Contains(s.PageStatuses, int(record.Status)):
			return OtherStatus
		case r.isAsset(urls.Path(record.Request)):
			return Asset
		case !s.KeepCrawlers && r.crawler.Of(record.Agent):
			return Bot
		}
	}
	switch {
	case !r.filter.passes(record):
		return Excluded
	case record.UID == nil:
		return NoVisitor
	case r.isPageView(record):
		return PageViewLine
	default:
		return EventLine
	}
}

func (r *Rules) isPageView(record *model.Record) bool {
	if record.Kind == model.AppLog {
		return string(record.Event) == "page_view"
	}
	return record.Event == nil || slices.ContainsFunc(r.settings.PageViewEvents, func(name string) bool {
		return bytesutil.EqualFold(record.Event, name)
	})
}

func (r *Rules) isAsset(path []byte) bool {
	if len(path) == 0 {
		return false
	}
	for _, ending := range r.endings[bytesutil.Lower(path[len(path)-1])] {
		if len(path) >= len(ending) && bytesutil.EqualFold(path[len(path)-len(ending):], ending) {
			return true
		}
	}
	return false
}

func declaresProgram(agent []byte, lists *settings.Lists) bool {
	agent = bytes.ToLower(agent)
	return slices.ContainsFunc(lists.CrawlerWords, func(word string) bool { return bytes.Contains(agent, []byte(word)) }) ||
		slices.ContainsFunc(lists.CrawlerPrefixes, func(word string) bool { return bytes.HasPrefix(agent, []byte(word)) })
}
