package report

import (
	"bytes"
	"encoding/binary"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A Scan visits some stored lines.
type Scan func(visit func(*model.Record)) error

// The counters of an error, a download and a bot.
const (
	requestCount = iota
	requestBytes
	requestCounters
)

// A requestCounter counts single lines, whether or not they are part of a visit.
type requestCounter struct {
	errors    visits.Aggregator // by status and page
	downloads visits.Aggregator // by page
	bots      visits.Aggregator // by name and kind
	verdicts  [unknownVerdict + 1]int64
	checks    rules.Checks
	agents    *visits.Agents
	key       []byte
}

// CountLines counts the errors, downloads, bots and reasons among some lines of the range.
func (a *Aggregator) CountLines(scan Scan) error {
	c := &a.requests
	sites := newWhereClause(a.query.Where).testOf(siteColumn)
	// The checks sample lines. Starting them afresh makes their result the same however the scans are shared out.
	var checks rules.Checks
	err := scan(func(r *model.Record) {
		if sites == nil || sites.passes(rules.Site(r.Host)) {
			checks.Add(a.rules, r)
			c.add(r, a.rules)
		}
	})
	c.checks.Merge(&checks)
	return err
}

func (c *requestCounter) add(r *model.Record, lineRules *rules.Rules) {
	verdict := verdictOf(r)
	c.verdicts[verdict]++
	agent, _ := c.agents.Of(r)
	if agent.BotKind != nil {
		c.key = visits.JoinKey(c.key[:0], agent.BotName, agent.BotKind)
		counts := c.bots.At(c.key)
		counts.Add(requestCount, 1)
		counts.Add(requestBytes, max(r.Bytes, 0))
	} else if verdict == rules.Download {
		c.key = appendPageKey(c.key[:0], lineRules.Page(r), r.Host)
		c.downloads.At(c.key).Add(requestCount, 1)
	}
	if r.Status >= 400 {
		c.key = binary.BigEndian.AppendUint16(c.key[:0], uint16(r.Status))
		c.key = appendPageKey(c.key, lineRules.Page(r), r.Host)
		c.errors.At(c.key).Add(requestCount, 1)
	}
}

// unknownVerdict is that of an invalid line with no stored reason.
const unknownVerdict = rules.Verdicts

func verdictOf(r *model.Record) rules.Verdict {
	switch {
	case r.PageView:
		return rules.PageViewLine
	case r.Valid:
		return rules.EventLine
	case r.Reason == 0:
		return unknownVerdict
	}
	return rules.Verdict(r.Reason)
}

// merge adds the counts that are in no table.
func (c *requestCounter) merge(other *requestCounter) {
	for verdict, lines := range other.verdicts {
		c.verdicts[verdict] += lines
	}
	c.checks.Merge(&other.checks)
}

func (c *requestCounter) figures(top int) Requests {
	r := Requests{Lines: []LineCount{}, Checks: append([]string{}, c.checks.Findings()...)}
	r.Errors = listOf(rankBy(requestCount, c.errors, top), func(key []byte, counts model.Counts) ErrorPage {
		page, site := decodePageKey(key[2:])
		return ErrorPage{Site: site, Page: page, Status: int(binary.BigEndian.Uint16(key)), Requests: counts.Value(requestCount)}
	})
	r.Downloads = listOf(rankBy(requestCount, c.downloads, top), func(key []byte, counts model.Counts) Download {
		page, site := decodePageKey(key)
		return Download{Site: site, Page: page, Requests: counts.Value(requestCount)}
	})
	r.Bots = listOf(rankBy(requestCount, c.bots, top), func(key []byte, counts model.Counts) Bot {
		name, kind, _ := bytes.Cut(key, []byte{visits.KeySeparator})
		return Bot{Name: string(name), Kind: string(kind), Requests: counts.Value(requestCount), Bytes: counts.Value(requestBytes)}
	})
	for verdict, lines := range c.verdicts {
		if lines > 0 {
			r.Lines = append(r.Lines, LineCount{Reason: reasonOf(rules.Verdict(verdict)), Lines: lines})
		}
	}
	return r
}

func reasonOf(verdict rules.Verdict) string {
	switch verdict {
	case rules.PageViewLine:
		return PageViewReason
	case rules.EventLine:
		return EventReason
	case unknownVerdict:
		return UnknownReason
	}
	return verdict.Reason()
}
