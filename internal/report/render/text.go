package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report"
)

// maxNameWidth is the most columns that a name from the logs takes in a list.
const maxNameWidth = 64

// displayName returns a name from the logs as a list shows it.
func displayName(name string) string { return shorten(report.Readable(name), maxNameWidth) }

// tooltip returns what hovering over a name shows: all of it and, if that differs, how it was logged.
func tooltip(name string) string {
	text := report.Readable(name)
	if text != name && name != "" {
		return text + "\nlogged as " + strconv.QuoteToGraphic(name)
	}
	return text
}

// monospace measures text in columns of a monospace font, the same in any locale.
var monospace = &runewidth.Condition{}

// shorten fits text into width columns. It cuts the middle, since paths that
// begin alike are told apart by their ends.
func shorten(text string, width int) string {
	textWidth := monospace.StringWidth(text)
	if textWidth <= width {
		return text
	}
	tailWidth := (width - 1) / 2
	head := monospace.Truncate(text, width-1-tailWidth, "")
	// The library pads with a space where it cuts through a wide character.
	tail := strings.TrimLeft(monospace.TruncateLeft(text, textWidth-tailWidth, ""), " ")
	return head + "…" + tail
}

func capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// compact formats n in at most four characters: 987, 1.2k, 45k, 3.4M.
func compact(n int64) string {
	value := float64(n)
	for _, unit := range []string{"", "k", "M", "B"} {
		if value < 9.95 {
			return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + unit
		}
		if value < 999.5 {
			return fmt.Sprintf("%.0f%s", value, unit)
		}
		value /= 1000
	}
	return fmt.Sprintf("%.0fT", value)
}

// Counted formats a count with its noun: "1 visit" or "1,204 visits".
func Counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// money formats revenue, which has no known currency. If the total is 1,000 or more, no amount shows its cents.
func (p page) money(amount float64) string {
	if math.Abs(p.Traffic.Revenue) < 1000 {
		return fmt.Sprintf("%.2f", amount)
	}
	return humanize.Commaf(math.Round(amount))
}

// duration formats seconds in their two largest units: 45s, 3m 05s, 2h 10m.
func duration(seconds float64) string {
	d := time.Duration(math.Round(seconds)) * time.Second
	switch {
	case d < time.Minute:
		return d.String()
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// dateRange names a range of days, without repeating its month or year.
func dateRange(first, last model.Day) string {
	const layout = "2 January 2006"
	from, to := first.Time(), last.Time()
	switch {
	case first == last:
		return to.Format(layout)
	case from.Year() != to.Year():
		return from.Format(layout) + " – " + to.Format(layout)
	case from.Month() != to.Month():
		return from.Format("2 January") + " – " + to.Format(layout)
	}
	return from.Format("2") + "–" + to.Format(layout)
}

func percent(value float64) string { return fmt.Sprintf("%.1f%%", value) }

// ratio returns n/total, or 0 if total is 0.
func ratio(n, total int64) float64 {
	if total == 0 {
		return 0
	}
	return float64(n) / float64(total)
}

// share returns n in percent of total.
func share(n, total int64) float64 { return 100 * ratio(n, total) }

// A coord is a length in a drawing. It prints with no more digits than can be seen.
type coord float64

func (c coord) String() string {
	return strconv.FormatFloat(math.Round(float64(c)*100)/100, 'f', -1, 64)
}

// widthOf returns the length of a bar for n, in percent of that for total.
func widthOf(n, total int64) coord { return coord(share(n, total)) }

// addCoords is addition for the templates.
func addCoords(lengths ...coord) (sum coord) {
	for _, length := range lengths {
		sum += length
	}
	return sum
}
