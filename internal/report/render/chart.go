package render

import (
	"fmt"
	"math"

	"github.com/clickmill/clickmill/internal/report"
)

const (
	// minChartDays is the shortest range whose main chart is by day. A shorter one is shown by hour.
	minChartDays = 3
	// maxTicks is how many labels a phone has room for under a chart.
	maxTicks = 5
)

// A chart is a bar of visitors for each day or hour. Its lengths are
// percentages, so that it fits any screen without scaling its text.
type chart struct {
	Title, Unit        string
	Top, Middle        string // the labels of the vertical axis
	HasNew, HasEarlier bool
	Bars               []bar
}

type bar struct {
	report.Volume
	Name, Tooltip string
	Tick          string // empty where the axis has no room
	earlier       int64  // the visitors at the same place in the period before

	Height, EarlierHeight coord // in percent of the chart
	ReturningHeight       coord // in percent of the bar
}

// Charts returns the main chart and, if that is by day, the one by hour.
func (p page) Charts() []chart {
	if p.Query.Days() < minChartDays {
		return []chart{p.hourChart()}
	}
	return []chart{p.dayChart(), p.hourChart()}
}

func (p page) dayChart() chart {
	earlier := map[int]int64{}
	if p.Previous != nil {
		for _, day := range p.Previous.Days {
			earlier[int(day.Day)+p.Query.Days()] = day.UV
		}
	}
	c := chart{Title: "Visitors by day", Unit: "Day", HasNew: p.Traffic.Visitors != nil, HasEarlier: p.Previous != nil}
	for _, day := range p.Traffic.Days {
		date := day.Day.Time()
		b := bar{Volume: day.Volume, Name: date.Format("Mon 2 Jan 2006"), Tick: date.Format("2 Jan"), earlier: earlier[int(day.Day)]}
		if day.Visitors != nil {
			b.ReturningHeight = widthOf(day.ReturningUsers, day.NewUsers+day.ReturningUsers)
		}
		c.Bars = append(c.Bars, b)
	}
	c.layOut()
	return c
}

func (p page) hourChart() chart {
	c := chart{Title: "Visitors by hour of the day", Unit: "Hour", HasEarlier: p.Previous != nil}
	for i, hour := range p.Traffic.Hours {
		b := bar{Volume: hour.Volume, Name: hour.Hour + ":00–" + hour.Hour + ":59", Tick: hour.Hour + ":00"}
		if p.Previous != nil {
			b.earlier = p.Previous.Hours[i].UV
		}
		c.Bars = append(c.Bars, b)
	}
	c.layOut()
	return c
}

// layOut scales the bars, and thins out their ticks.
func (c *chart) layOut() {
	var peak int64
	for _, b := range c.Bars {
		peak = max(peak, b.UV, b.earlier)
	}
	top := axisTop(peak)
	c.Top = compact(top)
	c.Middle = compact(top / 2)
	tickInterval := (len(c.Bars) + maxTicks - 1) / maxTicks
	for i := range c.Bars {
		b := &c.Bars[i]
		b.Height = widthOf(b.UV, top)
		b.EarlierHeight = widthOf(b.earlier, top)
		b.Tooltip = fmt.Sprintf("%s\n%s, %s, %s", b.Name, Counted(b.UV, "visitor"), Counted(b.Visits, "visit"), Counted(b.PV, "page view"))
		if c.HasEarlier {
			b.Tooltip += "\n" + Counted(b.earlier, "visitor") + " in the period before"
		}
		if i%tickInterval != 0 {
			b.Tick = ""
		}
	}
}

// axisTop returns a round number that is at least peak, and whose half is round too.
func axisTop(peak int64) int64 {
	unit := int64(math.Pow10(max(len(fmt.Sprint(peak))-2, 0)))
	for _, multiple := range []int64{2, 4, 6, 8, 10, 12, 16, 20, 24, 30, 40, 50, 60, 80} {
		if multiple*unit >= peak {
			return multiple * unit
		}
	}
	return 100 * unit
}
