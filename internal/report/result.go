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
	f := &Figures{Query: *q, Notes: []string{}, Traffic: a.traffic.figures(q)}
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
	sankeyPages := a.addPages(f)
	a.addReferrers(f)
	a.addFlows(ctx, f, flowSorter)
	f.Sankey, f.Paths = a.paths.figures(q.Steps, sankeyPages)
	f.Funnels = a.funnels.figures()
	return f, nil
}

// percent returns n in percent of total, rounded as in the tables. It is 0 if total is.
func percent(n, total int64) float64 { return float64(visits.Hundredths(n, total)) / 100 }

// average returns sum/count with four decimals. It is 0 if there is nothing to average.
func average(sum, count int64) float64 {
	return math.Round(float64(sum)/float64(max(count, 1))*1e4) / 1e4
}
