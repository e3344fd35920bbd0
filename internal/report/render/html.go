// Package render draws a report's figures as one self-contained HTML page.
package render

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
	"github.com/clickmill/clickmill/internal/settings"
)

//go:embed templates
var files embed.FS

// Every text from a log reaches the page through html/template, which keeps it text.
var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"comma": humanize.Comma, "counted": Counted, "percent": percent, "duration": duration,
	"ratio": ratio, "share": share, "readable": report.Readable, "whole": whole,
	"short": func(width int, name string) string { return shorten(report.Readable(name), width) },
	"shift": func(at coord, by ...coord) coord {
		for _, length := range by {
			at += length
		}
		return at
	},
	"width": func(n, total int64) coord { return coord(share(n, total)) },
}).ParseFS(files, "templates/*"))

// HTML writes the report as one page that needs no network and has no script.
func HTML(w io.Writer, f *report.Figures) error {
	return templates.ExecuteTemplate(w, "page.html", view{f})
}

// SVG writes the Sankey diagram alone, as a picture.
func SVG(w io.Writer, f *report.Figures) error {
	d := view{f}.Diagram()
	return templates.ExecuteTemplate(w, "picture", struct {
		diagram
		Margin coord
	}{d, 24})
}

// A view adds to the figures what only the page needs.
type view struct{ *report.Figures }

func (v view) Range() string {
	const layout = "2 January 2006"
	from, to := v.Query.From.Time(), v.Query.To.Time()
	switch {
	case from.Equal(to):
		return to.Format(layout)
	case from.Year() != to.Year():
		return from.Format(layout) + " – " + to.Format(layout)
	case from.Month() != to.Month():
		return from.Format("2 January") + " – " + to.Format(layout)
	default:
		return from.Format("2") + "–" + to.Format(layout)
	}
}

func (v view) Days() int64     { return int64(len(v.Traffic.Days)) }
func (v view) Charts() []chart { return charts(&v.Traffic) }
func (v view) Worst() dropOff  { return sankey(v.Sankey).worst() }
func (v view) Diagram() diagram {
	return sankey(v.Sankey).draw(1, max(1, sankey(v.Sankey).steps()), wide)
}
func (v view) VisitGap() string { return spellGap(v.Settings.VisitGap.Seconds()) }

func spellGap(seconds float64) string {
	return strings.TrimSuffix(strings.TrimSuffix(duration(seconds), " 00s"), " 00m")
}

// Pairs are the diagram for a phone, two steps at a time.
func (v view) Pairs() []diagram {
	last := sankey(v.Sankey).steps()
	pairs := []diagram{sankey(v.Sankey).draw(1, min(2, last), narrow)}
	for step := 2; step < last; step++ {
		pairs = append(pairs, sankey(v.Sankey).draw(step, step+1, narrow))
	}
	return pairs
}

// Flags are the report's own flags and the warehouse's settings, where set.
func (v view) Flags() []settings.Flag {
	q := v.Query
	flags := []settings.Flag{{Name: "--from", Values: []string{q.From.String()}}, {Name: "--to", Values: []string{q.To.String()}}}
	add := func(name string, value any, set bool) {
		if set {
			flags = append(flags, settings.Flag{Name: name, Values: []string{fmt.Sprint(value)}})
		}
	}
	add("--start", q.Start, q.Start != "")
	add("--goal", q.Goal, q.Goal != "")
	add("--min-users", q.MinUsers, q.MinUsers > 0)
	add("--min-pageviews", q.MinPageViews, q.MinPageViews > 0)
	add("--sample", fmt.Sprintf("%g%%", q.Sample), q.Sample < 100)
	for _, flag := range v.Settings.Flags() {
		add("--"+flag.Name, flag.Text(), len(flag.Values) > 0)
	}
	return flags
}

// A funnelRow is a step beside the one before it.
type funnelRow struct {
	report.FunnelStep
	First, Before, Lost int64 // users
	Worst               bool  // no step loses more
}

// Rows returns a funnel's steps as the page draws them.
func (view) Rows(f report.Funnel) []funnelRow {
	rows, worst := make([]funnelRow, len(f.Steps)), 0
	for i, step := range f.Steps {
		before := f.Steps[max(0, i-1)].Users
		rows[i] = funnelRow{FunnelStep: step, First: f.Steps[0].Users, Before: before, Lost: before - step.Users}
		if rows[i].Lost > rows[worst].Lost {
			worst = i
		}
	}
	rows[worst].Worst = worst > 0
	return rows
}

// Last returns the step that completes a funnel.
func (view) Last(f report.Funnel) report.FunnelStep { return f.Steps[len(f.Steps)-1] }

// Unlisted returns how many pages of a path have no name.
func (view) Unlisted(p report.Path) int64 { return p.Steps - int64(len(p.Pages)) }
