package jobs

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/jobs/visits"
)

const (
	topPaths = 10
	// fallbackFlows is how many show where none has the default of --min-users.
	fallbackFlows = 20
	// A small flow is kept if more users than this took it, and more than this share of them went on to the goal.
	goalFlowUsers, goalFlowPercent = 20, 60
	// A range longer than this lists only its days with traffic.
	maxListedDays = 400
)

// A Sorter sorts records by a number and then by their bytes, however many there are.
type Sorter interface {
	// Reserve adds a record, and returns its bytes to fill.
	Reserve(order uint64, size int) []byte
	// Drain visits the records in order.
	Drain(ctx context.Context, visit func(record []byte)) error
}

func percent(n, total int64) float64 { return float64(visits.Hundredths(n, total)) / 100 }

// quotient has four decimals, and is 0 where the total is.
func quotient(n, total int64) float64 { return math.Round(float64(n)/float64(max(total, 1))*1e4) / 1e4 }

func pageName(key []byte) string {
	if visits.KeyText(key) == nil {
		return report.NoPage
	}
	return string(key)
}

// Figures drains the counts. The kept flows wait in flowSorter for Figures.EachFlow.
func (s *ReportAggregator) Figures(ctx context.Context, flowSorter Sorter) (*report.Figures, error) {
	f := &report.Figures{Query: *s.query, Notes: []string{}, Traffic: s.trafficFigures()}
	if f.Traffic.PV+f.Traffic.Visits == 0 {
		return nil, model.Refusef("there is no visit from %s to %s%s: clickmill status shows the visits of each day, and clickmill preview why a line is no page view",
			s.query.From, s.query.To, s.among())
	}
	if err := s.refuseUnseen(); err != nil {
		return nil, err
	}
	if s.query.Sample < 100 {
		f.Notes = append(f.Notes, fmt.Sprintf("This is a sample of %g%% of the visitors. No figure is scaled up.", s.query.Sample))
	}
	if s.query.MinPageViews > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Only visitors with %d page views or more in the range are counted.", s.query.MinPageViews))
	}
	s.pathFigures(f, s.pageFigures(f))
	s.refererFigures(f)
	s.flowFigures(ctx, f, flowSorter)
	f.Funnels = s.funnelFigures()
	return f, nil
}

func (s *ReportAggregator) trafficFigures() report.Traffic {
	volumes := map[uint32]report.Volume{}
	s.traffic.Drain(func(key []byte, c model.Counts) {
		begun, bounces, seconds := c.Value(visits.DayVisits), c.Value(visits.DayBounces), c.Value(visits.DaySeconds)
		volumes[binary.BigEndian.Uint32(key)] = report.Volume{
			PV: c.Value(visits.CountPV), UV: c.Value(visits.CountUV), Visits: begun, Bounces: bounces, BounceRate: percent(bounces, begun),
			VisitSeconds: seconds, AvgVisitSeconds: quotient(seconds, begun),
		}
	})
	traffic := report.Traffic{Volume: volumes[wholeRange]}
	for day := s.query.From; day <= s.query.To; day++ {
		if volume, found := volumes[uint32(day)]; found || s.query.To-s.query.From < maxListedDays {
			traffic.Days = append(traffic.Days, report.Day{Day: day, Volume: volume})
		}
	}
	for hour := range uint32(24) {
		traffic.Hours = append(traffic.Hours, report.Hour{Hour: fmt.Sprintf("%02d", hour), Volume: volumes[hour]})
	}
	return traffic
}

// pageFigures returns the keys of the pages that the Sankey diagram names.
func (s *ReportAggregator) pageFigures(f *report.Figures) []string {
	top := s.query.Top
	viewed, entered, left, drawn := ranking{limit: top}, ranking{limit: top}, ranking{limit: top}, ranking{limit: sankeyPages}
	var exitUsers int64
	s.Pages.Drain(func(key []byte, c model.Counts) {
		viewed.offer(c.Value(visits.CountPV), key, c)
		entered.offer(c.Value(visits.PageEntries), key, c)
		left.offer(c.Value(visits.PageExitUsers), key, c)
		drawn.offer(c.Value(pageInSankey), key, nil)
		exitUsers += c.Value(visits.PageExitUsers)
	})
	spell := func(key []byte, c model.Counts) report.Page {
		return report.Page{
			Page: pageName(key), PV: c.Value(visits.CountPV), UV: c.Value(visits.CountUV), StaySeconds: c.Value(visits.PageStay),
			Entries: c.Value(visits.PageEntries), Bounces: c.Value(pageBounces), Exits: c.Value(visits.PageExits), ExitUsers: c.Value(visits.PageExitUsers),
			ExitRate: percent(c.Value(visits.PageExitUsers), exitUsers), ExitsPerPV: quotient(c.Value(visits.PageExits), c.Value(visits.CountPV)),
		}
	}
	f.Pages, f.Entries, f.Exits = listOf(&viewed, spell), listOf(&entered, spell), listOf(&left, spell)
	f.Lengths.Pages, f.Lengths.Entries, f.Lengths.Exits = viewed.length, entered.length, left.length
	return listOf(&drawn, func(key []byte, _ model.Counts) string { return string(key) })
}

func (s *ReportAggregator) refererFigures(f *report.Figures) {
	hosts := ranking{limit: s.query.Top}
	s.Referers.Drain(func(key []byte, c model.Counts) { hosts.offer(1+c.Value(visits.RefererVisits), key, c) })
	f.Lengths.Referrers = hosts.length
	f.Referrers = listOf(&hosts, func(key []byte, c model.Counts) report.Referrer {
		r := report.Referrer{PV: c.Value(visits.CountPV), UV: c.Value(visits.CountUV), Visits: c.Value(visits.RefererVisits)}
		if visits.KeyText(key) != nil {
			r.Host = new(string(key))
		}
		return r
	})
}

func (s *ReportAggregator) pathFigures(f *report.Figures, named []string) {
	diagram, top := newSankey(s.query.Steps, named), ranking{limit: topPaths}
	var pages [][]byte
	var steps, total int64
	s.paths.Drain(func(key []byte, c model.Counts) {
		pages, steps = cutPath(pages[:0], key)
		diagram.add(pages, steps, c.Value(reachedVisits))
		top.offer(c.Value(reachedVisits), key, c)
		total += c.Value(reachedVisits)
	})
	f.Sankey = diagram.figures()
	f.Paths = listOf(&top, func(key []byte, c model.Counts) report.Path {
		p := report.Path{Visits: c.Value(reachedVisits), Users: c.Value(reachedBy), Pct: percent(c.Value(reachedVisits), total)}
		pages, p.Steps = cutPath(nil, key)
		for _, page := range pages {
			p.Pages = append(p.Pages, pageName(page))
		}
		return p
	})
}

func (s *ReportAggregator) flowFigures(ctx context.Context, f *report.Figures, sorter Sorter) {
	const countsSize = (flowGoalUsers + 1) * model.CountSize
	top, fallback := ranking{limit: report.ListedRows}, ranking{limit: fallbackFlows}
	var total int64
	keep := func(key []byte, c model.Counts) {
		total += c.Value(visits.FlowUsers)
		top.offer(c.Value(visits.FlowUsers), key, c)
		record := sorter.Reserve(^uint64(c.Value(visits.FlowUsers)), len(key)+1+countsSize)
		_ = append(append(append(record[:0], key...), 0), c...)
	}
	least, reached := s.query.LeastUsers(), false
	s.Flows.Drain(func(key []byte, c model.Counts) {
		users := c.Value(visits.FlowUsers)
		if reached = reached || users >= least; users >= least || users > goalFlowUsers && 100*c.Value(flowGoalUsers) > goalFlowPercent*users {
			keep(key, c)
		} else if !reached {
			fallback.offer(users, key, c)
		}
	})
	if fallback.trim(); !reached && s.query.MinUsers == 0 && len(fallback.rows) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("No flow has %d visitors, the default of --min-users, so the top flows are shown.", least))
		for _, row := range fallback.rows {
			keep(row.key, row.counts)
		}
	}
	spell := func(key []byte, c model.Counts) report.Flow {
		source := bytesutil.Before(key, visits.KeySeparator)
		flow := report.Flow{
			Source: pageName(source), Target: pageName(key[len(source)+1:]),
			UserCount: c.Value(visits.FlowUsers), FlowCount: c.Value(visits.FlowCount), Pct: percent(c.Value(visits.FlowUsers), total),
		}
		if s.goal != nil {
			flow.GoalUsers = new(c.Value(flowGoalUsers))
		}
		return flow
	}
	f.TopFlows, f.Lengths.Flows = listOf(&top, spell), top.length
	f.EachFlow = func(visit func(report.Flow)) error {
		return sorter.Drain(ctx, func(record []byte) {
			visit(spell(record[:len(record)-countsSize-1], record[len(record)-countsSize:]))
		})
	}
}
