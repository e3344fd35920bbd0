package render

import (
	"slices"

	"github.com/clickmill/clickmill/internal/report"
)

// shownRows is how many rows of a list show before it is unfolded. The JSON has those beyond report.ListedRows.
const shownRows = 8

// A listing is a ranked list as the page shows it.
type listing struct {
	ID, Title, About string
	Columns          []string // a phone shows the first two
	Shown, Folded    []row
	Length           int64 // of the whole list, if that is known
	FullWidth        bool
}

type row struct {
	// Names are texts from the logs: a page, or the two ends of a flow. A row without them has a Label.
	Names  []string
	Label  string
	Cells  []cell
	weight int64 // the length of its bar
	Bar    coord
}

// A cell is a figure in a list. It has a Class only if it shows a change.
type cell = change

func cellsOf(texts ...string) []cell {
	cells := make([]cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Rows returns how many rows of the list the page has.
func (l listing) Rows() int64 { return int64(len(l.Shown) + len(l.Folded)) }

// withRows returns the listing with a row for each of the first items.
func withRows[T any](l listing, items []T, toRow func(T) row) listing {
	rows := make([]row, min(len(items), report.ListedRows))
	var heaviest int64
	for i := range rows {
		rows[i] = toRow(items[i])
		heaviest = max(heaviest, rows[i].weight)
	}
	for i := range rows {
		rows[i].Bar = widthOf(rows[i].weight, heaviest)
	}
	shown := len(rows)
	if shown > shownRows+2 { // folding away a row or two would save no room
		shown = shownRows
	}
	l.Shown = rows[:shown]
	l.Folded = rows[shown:]
	return l
}

// nonEmpty returns the listings that have rows. The page leaves out what the logs can't tell.
func nonEmpty(listings ...listing) []listing {
	return slices.DeleteFunc(listings, func(l listing) bool { return len(l.Shown) == 0 })
}

// filtered returns the items that keep accepts.
func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
