package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
)

// This file fills the last section, "How this was counted". It is the only one that names flags.

var uidFieldNames = map[string]string{
	"user":  "the logged user or device id",
	"addr":  "the client’s address",
	"agent": "the browser’s user agent",
}

// VisitorRule says in words what tells visitors apart.
func (p page) VisitorRule() string {
	var choices []string
	for _, choice := range p.Settings.UID {
		fields := strings.Split(choice, "+")
		for i, field := range fields {
			fields[i] = "the field " + field
			if name, known := uidFieldNames[field]; known {
				fields[i] = name
			}
		}
		choices = append(choices, strings.Join(fields, " together with "))
	}
	return strings.Join(choices, " or, where a line has none, ")
}

// VisitGap returns the pause that ends a visit, without units that are zero.
func (p page) VisitGap() string {
	text := duration(p.Settings.VisitGap.Seconds())
	return strings.TrimSuffix(strings.TrimSuffix(text, " 00s"), " 00m")
}

// A reasonRow explains one count of lines.
type reasonRow struct {
	Reason, Meaning, Flags, Lines, Share string
}

var reasonTexts = map[string]struct{ meaning, flags string }{
	report.PageViewReason: {"page views, before duplicates are dropped", ""},
	report.EventReason:    {"other events", "--pageview-event"},
	report.UnknownReason:  {"left out by release 0.1, which did not store why", ""},
	"method":              {"a method that does not fetch a page", "--page-methods"},
	"status":              {"a redirect, an error or another status", "--page-statuses"},
	"asset":               {"styles, scripts, images and feeds", "--page-request"},
	"download":            {"files that people save", "--page-request"},
	"background":          {"prefetches and scripts’ calls", "--page-request"},
	"bot":                 {"crawlers, monitors and programs", "--keep-crawlers"},
	"excluded":            {"left out by a filter", "--exclude-request and the like"},
	"no_visitor":          {"nothing identifies the visitor", "--uid"},
}

// Reasons returns what became of the range's lines.
func (p page) Reasons() []reasonRow {
	var total int64
	for _, count := range p.Lines {
		total += count.Lines
	}
	var rows []reasonRow
	for _, count := range p.Lines {
		texts := reasonTexts[count.Reason]
		rows = append(rows, reasonRow{count.Reason, texts.meaning, texts.flags, humanize.Comma(count.Lines), percent(share(count.Lines, total))})
	}
	return rows
}

// Flags returns the report's own flags and the warehouse's settings, where they are set.
func (p page) Flags() []string {
	q := p.Query
	flags := []string{"--from " + q.From.String(), "--to " + q.To.String()}
	addIf := func(isSet bool, name string, value any) {
		if isSet {
			flags = append(flags, fmt.Sprint(name, " ", value))
		}
	}
	for _, condition := range q.Where {
		flags = append(flags, "--where "+condition.String())
	}
	addIf(q.Start != "", "--start", q.Start)
	addIf(q.Goal != "", "--goal", q.Goal)
	addIf(q.MinUsers > 0, "--min-users", q.MinUsers)
	addIf(q.MinPageViews > 0, "--min-pageviews", q.MinPageViews)
	addIf(q.Sample < 100, "--sample", fmt.Sprintf("%g%%", q.Sample))
	for _, flag := range p.Settings.Flags() {
		addIf(len(flag.Values) > 0, "--"+flag.Name, flag.Text())
	}
	return flags
}
