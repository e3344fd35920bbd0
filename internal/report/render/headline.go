package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
)

// Title names the site, if the logs or the settings do.
func (p page) Title() string {
	switch len(p.Sites) {
	case 0:
		return "Traffic report"
	case 1:
		return displayName(p.Sites[0])
	}
	return displayName(p.Sites[0]) + " and other sites"
}

// Range names the report's days.
func (p page) Range() string { return dateRange(p.Query.From, p.Query.To) }

// PreviousRange names the days that the figures are compared with, if there are any.
func (p page) PreviousRange() string {
	if p.Previous == nil {
		return ""
	}
	return dateRange(p.Previous.From, p.Previous.To)
}

// Filters say in words which visits the report leaves in.
func (p page) Filters() []string {
	var filters []string
	for _, condition := range p.Query.Where {
		filters = append(filters, strings.ReplaceAll(condition.Column, "_", " ")+": "+displayName(condition.Value))
	}
	if p.Query.MinPageViews > 0 {
		filters = append(filters, "visitors with at least "+Counted(p.Query.MinPageViews, "page view"))
	}
	if p.Query.Sample < 100 {
		filters = append(filters, fmt.Sprintf("a sample of %g%% of the visitors, not scaled up", p.Query.Sample))
	}
	return filters
}

// A change is how a figure differs from the period before. Its zero value shows nothing.
type change struct {
	Text  string
	Class string // "better", "worse" or ""
}

// relativeChange compares two figures of which more is better.
func relativeChange(now, before float64) change {
	if before <= 0 {
		if now > 0 {
			return change{Text: "new", Class: "better"}
		}
		return change{}
	}
	return signedChange(100*(now-before)/before, 0, "%")
}

// signedChange shows a difference with an arrow and so many decimals.
func signedChange(difference float64, decimals int, unit string) change {
	scale := math.Pow10(decimals)
	size := math.Round(math.Abs(difference)*scale) / scale
	text := humanize.Commaf(size) + unit
	switch {
	case size == 0:
		return change{Text: text}
	case difference > 0:
		return change{Text: "↑ " + text, Class: "better"}
	}
	return change{Text: "↓ " + text, Class: "worse"}
}

// lessIsBetter swaps the colours of a change.
func (c change) lessIsBetter() change {
	c.Class = map[string]string{"better": "worse", "worse": "better"}[c.Class]
	return c
}

// A metric is one of the headline figures.
type metric struct {
	Name, Value string
	Change      change
}

// Headline returns the figures at the top of the page.
func (p page) Headline() []metric {
	now := p.Traffic
	var before report.Previous
	if p.Previous != nil {
		before = *p.Previous
	}
	count := func(name string, now, before int64) metric {
		return metric{name, humanize.Comma(now), relativeChange(float64(now), float64(before))}
	}
	metrics := []metric{
		count("Visitors", now.UV, before.UV),
		count("Visits", now.Visits, before.Visits),
		count("Page views", now.PV, before.PV),
		{"Bounce rate", percent(now.BounceRate), signedChange(now.BounceRate-before.BounceRate, 1, " pt").lessIsBetter()},
		{"Average visit", duration(now.AvgVisitSeconds), relativeChange(now.AvgVisitSeconds, before.AvgVisitSeconds)},
	}
	if p.Goal != nil {
		conversion := metric{Name: "Conversion rate", Value: percent(p.Goal.ConversionRate)}
		if before.Goal != nil {
			conversion.Change = signedChange(p.Goal.ConversionRate-before.Goal.ConversionRate, 1, " pt")
		}
		metrics = append(metrics, conversion)
	}
	if now.Revenue != 0 {
		metrics = append(metrics, metric{"Revenue", p.money(now.Revenue), relativeChange(now.Revenue, before.Revenue)})
	}
	if before.Visits == 0 {
		for i := range metrics {
			metrics[i].Change = change{}
		}
	}
	return metrics
}

// Summary says in a few sentences how traffic changed, where it came from, and how much of it is new.
func (p page) Summary() string {
	sentences := []string{p.trend()}
	channels := p.Breakdowns["channel"]
	if len(channels) > 1 {
		describe := func(g report.Group) string {
			return fmt.Sprintf("%s (%.0f%%)", *g.Value, share(g.Visits, p.Traffic.Visits))
		}
		sentences = append(sentences, fmt.Sprintf("The largest channels are %s and %s.", describe(channels[0]), describe(channels[1])))
	}
	sentences = append(sentences, p.newAndReturning())
	return strings.TrimSpace(strings.Join(sentences, " "))
}

func (p page) newAndReturning() string {
	visitors := p.Traffic.Visitors
	if visitors == nil {
		return ""
	}
	sentence := "All visitors are new"
	if visitors.ReturningUsers > 0 {
		sentence = fmt.Sprintf("There are %s new and %s returning visitors", humanize.Comma(visitors.NewUsers), humanize.Comma(visitors.ReturningUsers))
	}
	if p.Retention.CameBack > 0 {
		sentence += fmt.Sprintf("; %s of the new came back on a later day", humanize.Comma(p.Retention.CameBack))
	}
	return sentence + "."
}

// minTrendDays is the fewest days that are compared within a range. Over fewer, one partial day would decide.
const minTrendDays = 3

// trend compares the visits with those of the period before or, lacking that, the two halves of the range.
func (p page) trend() string {
	if p.Previous != nil && p.Previous.Visits > 0 {
		days := Counted(int64(p.Query.Days()), "day")
		return fmt.Sprintf("Visits are %s the %s before%s.", comparison(p.Traffic.Visits, p.Previous.Visits), days, p.mainCause())
	}
	half := p.Query.Days() / 2
	var earlier, later int64
	for _, day := range p.Traffic.Days {
		switch daysFromEnd := int(p.Query.To - day.Day); {
		case daysFromEnd < half:
			later += day.Visits
		case daysFromEnd < 2*half:
			earlier += day.Visits
		}
	}
	if half < minTrendDays || earlier == 0 {
		return ""
	}
	return fmt.Sprintf("Visits in the last %d days are %s the %[1]d before.", half, comparison(later, earlier))
}

func comparison(now, before int64) string {
	difference := math.Round(share(now-before, before))
	switch {
	case difference > 0:
		return fmt.Sprintf("up %s%% on", humanize.Commaf(difference))
	case difference < 0:
		return fmt.Sprintf("down %.0f%% on", -difference)
	}
	return "level with"
}

// mainCause returns a clause that names the channel that moved furthest in the direction of the total.
func (p page) mainCause() string {
	total := p.Traffic.Visits - p.Previous.Visits
	var name string
	var largest int64
	vanished := p.Previous.Visits // the visits of channels that have none now, and so are not listed
	for _, channel := range p.Breakdowns["channel"] {
		vanished -= *channel.PreviousVisits
		moved := channel.Visits - *channel.PreviousVisits
		if (total > 0 && moved > largest) || (total < 0 && moved < largest) {
			name = *channel.Value
			largest = moved
		}
	}
	switch {
	case len(p.Breakdowns["channel"]) < 2 || largest == 0 || (total < 0 && vanished > -largest):
		return ""
	case largest > 0:
		return fmt.Sprintf(", led by %s with %s more", name, humanize.Comma(largest))
	}
	return fmt.Sprintf(", led by %s with %s fewer", name, humanize.Comma(-largest))
}
