package render

import (
	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/report"
)

// A chart shows volumes side by side, in a band for each measure. Its widths
// are percentages, so that it fits any screen without scaling its text.
type chart struct {
	Title, Unit string
	Height      coord
	Bands       []band
	Columns     []column
}

type band struct {
	Name, Peak  string
	Top, Bottom coord
}

// A column is one day or hour.
type column struct {
	report.Volume
	Name, Tick, Anchor string // Tick is empty where the axis has no room
	X, Width           coord  // of the whole column
	BarX, BarWidth     coord
	TickX              coord
	Bars               []bar
}

type bar struct {
	Class     string
	Y, Height coord
	Reading   string // shown on hover, above the band
	Band      band
}

// measures are the bands, from the top.
var measures = []struct {
	name, class string
	height      coord
	value       func(report.Volume) float64
	spell       func(float64) string
}{
	{"Page views", "views", 110, func(v report.Volume) float64 { return float64(v.PV) }, humanize.Commaf},
	{"Visitors", "users", 36, func(v report.Volume) float64 { return float64(v.UV) }, humanize.Commaf},
	{"Visits", "users", 36, func(v report.Volume) float64 { return float64(v.Visits) }, humanize.Commaf},
	{"Bounce rate", "rates", 28, func(v report.Volume) float64 { return v.BounceRate }, percent},
	{"Average visit", "rates", 28, func(v report.Volume) float64 { return v.AvgVisitSeconds }, duration},
}

const (
	bandHeading = 30
	axisHeight  = 20
	mostTicks   = 4 // what a phone has room for
)

// charts returns traffic by day, unless there is only one, and by hour.
func charts(t *report.Traffic) []chart {
	var charts []chart
	var days, hours []column
	for _, day := range t.Days {
		date := day.Day.Time()
		days = append(days, column{Volume: day.Volume, Name: date.Format("Mon 2 Jan 2006"), Tick: date.Format("2 Jan")})
	}
	if len(days) > 1 {
		charts = append(charts, newChart("By day", "Day", days))
	}
	for _, hour := range t.Hours {
		hours = append(hours, column{Volume: hour.Volume, Name: hour.Hour + ":00–" + hour.Hour + ":59", Tick: hour.Hour + ":00"})
	}
	return append(charts, newChart("By hour of the day", "Hour", hours))
}

func newChart(title, unit string, columns []column) chart {
	c := chart{Title: title, Unit: unit, Columns: columns}
	for _, measure := range measures {
		peak := 0.0
		for _, col := range columns {
			peak = max(peak, measure.value(col.Volume))
		}
		b := band{Name: measure.name, Peak: measure.spell(peak), Top: c.Height + bandHeading}
		b.Bottom = b.Top + measure.height
		for i := range columns {
			value := measure.value(columns[i].Volume)
			var height coord
			if value > 0 {
				height = max(1, coord(value/peak)*measure.height)
			}
			columns[i].Bars = append(columns[i].Bars, bar{measure.class, b.Bottom - height, height, measure.spell(value), b})
		}
		c.Bands, c.Height = append(c.Bands, b), b.Bottom
	}
	c.Height += axisHeight
	spread(columns)
	return c
}

// spread places the columns across the chart and thins out their ticks.
func spread(columns []column) {
	width := 100 / coord(len(columns))
	every := (len(columns) + mostTicks - 1) / mostTicks
	for i := range columns {
		col := &columns[i]
		col.X, col.Width = coord(i)*width, width
		col.BarWidth = min(width*0.78, 14)
		col.BarX = col.X + (width-col.BarWidth)/2
		col.TickX, col.Anchor = col.X+width/2, "middle"
		switch {
		case i%every != 0:
			col.Tick = ""
		case col.TickX < 8:
			col.TickX, col.Anchor = col.BarX, "start"
		case col.TickX > 92:
			col.TickX, col.Anchor = col.BarX+col.BarWidth, "end"
		}
	}
}
