package tables

import (
	"fmt"
	"time"
)

var _ = registerRows(Table{
	Name:          "dim_date",
	Comment:       "day from the first to the last",
	Input:         FromSightings,
	Unpartitioned: true,
	Memory:        1,
	keys:          noKeys,
}, []column[time.Time]{
	text(1, "datestr", "The day, as 20240305", func(t *time.Time) []byte { return []byte(t.Format("20060102")) }),
	text(2, "full_date", "The day, as 2024-03-05", func(t *time.Time) []byte { return []byte(t.Format(time.DateOnly)) }),
	integer(3, "year", "The year", func(t *time.Time) int64 { return int64(t.Year()) }),
	integer(4, "quarter", "The quarter, from 1", func(t *time.Time) int64 { return int64(t.Month()+2) / 3 }),
	integer(5, "month", "The month, from 1", func(t *time.Time) int64 { return int64(t.Month()) }),
	integer(6, "day", "The day of the month", func(t *time.Time) int64 { return int64(t.Day()) }),
	text(7, "iso_week", "The ISO 8601 week, as 2024-W10", isoWeek),
	integer(8, "weekday", "From 1 for Monday to 7 for Sunday", func(t *time.Time) int64 { return int64(t.Weekday()+6)%7 + 1 }),
}, func(in *feed, rows *rowWriter[time.Time]) {
	in.end.subscribe(func(p *Period) {
		if p.FirstDate == 0 {
			return
		}
		for day := p.FirstDate; day <= p.LastDate; day++ {
			rows.write(new(day.Time()))
		}
	})
})

// noKeys finds nothing. A day still records its empty sightings, by which a run notices that days have come or gone.
var noKeys = &keySource{input: FromLines, start: func(*feed) {}}

func isoWeek(t *time.Time) []byte {
	year, week := t.ISOWeek()
	return fmt.Appendf(nil, "%d-W%02d", year, week)
}
