package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/clickmill/clickmill/internal/report"
)

// whole is what hovering over a name shows: all of it, and how flags must spell it.
func whole(name string) string {
	if text := report.Readable(name); text != name && name != "" {
		return text + "\nlogged as " + strconv.QuoteToGraphic(name)
	}
	return report.Readable(name)
}

// cells measures text in a monospace font, the same in any locale.
var cells = &runewidth.Condition{}

// shorten fits text into width cells. It cuts the middle, since paths that
// begin alike are told apart by their ends.
func shorten(text string, width int) string {
	total := cells.StringWidth(text)
	if total <= width {
		return text
	}
	tail := (width - 1) / 2
	return cells.Truncate(text, width-1-tail, "") + "…" + strings.TrimLeft(cells.TruncateLeft(text, total-tail, ""), " ")
}

// compact spells n in at most four characters: 987, 1.2k, 45k, 3.4M.
func compact(n int64) string {
	value := float64(n)
	for _, unit := range []string{"", "k", "M", "B"} {
		if value < 9.95 {
			return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + unit
		} else if value < 999.5 {
			return fmt.Sprintf("%.0f%s", value, unit)
		}
		value /= 1000
	}
	return fmt.Sprintf("%.0fT", value)
}

// Counted spells "1 visit" or "1,204 visits".
func Counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// duration spells seconds in their two largest units: 45s, 3m 05s, 2h 10m.
func duration(seconds float64) string {
	switch d := time.Duration(math.Round(seconds)) * time.Second; {
	case d < time.Minute:
		return d.String()
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}

func percent(value float64) string { return fmt.Sprintf("%.1f%%", value) }

// ratio is n over total, or 0 where there is no total.
func ratio(n, total int64) float64 {
	if total == 0 {
		return 0
	}
	return float64(n) / float64(total)
}

func share(n, total int64) float64 { return 100 * ratio(n, total) }

// A coord is a length in a drawing. It prints with no more digits than can be seen.
type coord float64

func (c coord) String() string {
	return strconv.FormatFloat(math.Round(float64(c)*100)/100, 'f', -1, 64)
}
