package report

import (
	"context"
	"fmt"
	"math"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/jobs/visits"
)

// Figures turns the counts into figures, and leaves the Aggregator empty. The
// kept flows stay in flowSorter until Figures.EachFlow reads them.
func (a *Aggregator) Figures(ctx context.Context, flowSorter Sorter) (*Figures, error) {
	q := a.query
	if err := a.refuseUnseenValue(); err != nil {
		return nil, err
	}
	f := &Figures{Query: *q, Notes: []string{}}
	f.Traffic, f.Goal = a.current.figures(a.hasFirstDays)
	if f.Traffic.PV == 0 && f.Traffic.Visits == 0 {
		return nil, model.Refusef("there is no visit %s: clickmill status shows the visits of each day, "+
			"and clickmill preview why a line is no page view", q.scope())
	}
	if err := a.refuseUnseenTarget(); err != nil {
		return nil, err
	}
	if q.Sample < 100 {
		f.Notes = append(f.Notes, fmt.Sprintf("This is a sample of %g%% of the visitors. No figure is scaled up.", q.Sample))
	}
	if q.MinPageViews > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Only visitors with %d page views or more in the range are counted.", q.MinPageViews))
	}
	if a.hasPrevious {
		f.Previous = &Previous{From: a.previous.query.From, To: a.previous.query.To}
		f.Previous.Traffic, f.Previous.Goal = a.previous.figures(false)
	}
	if a.hasFirstDays {
		f.Retention = a.retention.figures()
	}
	f.Breakdowns = a.breakdowns.figures(q, a.hasPrevious)
	f.Sites = siteNames(f.Breakdowns[siteColumn], a.rules.Settings().Sites)
	f.Events = a.eventFigures()
	sankeyPages := a.addPages(f)
	a.addReferrers(f)
	a.addFlows(ctx, f, flowSorter)
	a.paths.addFigures(f, sankeyPages)
	f.Funnels = a.funnels.figures()
	f.Requests = a.requests.figures(q.Top)
	return f, nil
}

// siteNames returns the sites that visits began on or, if the logs name none, those of the settings.
func siteNames(groups []Group, configured []string) []string {
	names := []string{}
	for _, group := range groups {
		if group.Value != nil {
			names = append(names, *group.Value)
		}
	}
	if len(names) == 0 {
		return append(names, configured...)
	}
	return names
}

// percent returns n in percent of total, rounded as in the tables. It is 0 if total is.
func percent(n, total int64) float64 { return float64(visits.Hundredths(n, total)) / 100 }

// average returns sum/count with four decimals. It is 0 if there is nothing to average.
func average(sum, count int64) float64 {
	return math.Round(float64(sum)/float64(max(count, 1))*1e4) / 1e4
}
