package coordinator

import (
	"context"
	"time"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// A Status is what a warehouse holds.
type Status struct {
	Warehouse    string            `json:"warehouse"`
	Format       int               `json:"format_version"`
	Settings     map[string]string `json:"settings"` // those that are set, by flag
	PrunedBefore model.Day         `json:"pruned_before,omitzero"`
	Days         []DayStatus       `json:"days"`
	Rows         map[string]int64  `json:"rows"` // by table

	Sources       int                 `json:"sources"`
	LinesParsed   int64               `json:"lines_parsed"`
	LinesRejected int64               `json:"lines_rejected"`
	LinesSkipped  int64               `json:"lines_skipped"`
	FilesLeftOut  []warehouse.LeftOut `json:"files_left_out"`
	DamagedDays   []DamagedDay        `json:"damaged_days"`

	NewestLine time.Time          `json:"newest_line,omitzero"`
	LastRun    *warehouse.LastRun `json:"last_run"`

	Unfinished bool   `json:"unfinished_run"`
	HeldBy     string `json:"held_by,omitempty"`
	// Faults are how the files differ from the manifest, if they were verified.
	Faults []string `json:"faults,omitzero"`
}

// A DayStatus is one day of a warehouse.
type DayStatus struct {
	Day       model.Day `json:"day"`
	Published bool      `json:"published"`
	// Complete is set once it is published, and two lines are later than its end and the visit gap.
	Complete bool             `json:"complete"`
	Lines    int64            `json:"lines"`
	Rows     map[string]int64 `json:"rows"`
}

// ReadStatus describes a warehouse. With verify, it reads every file of the tables and of the state.
func ReadStatus(ctx context.Context, env Environment, location string, verify bool) (status *Status, err error) {
	s, err := env.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	err = warehouse.Read(ctx, s, func(v warehouse.Snapshot) (err error) {
		status = newStatus(v.Manifest)
		status.LastRun = v.LastRun
		status.NewestLine = newestLine(v.Manifest)
		status.Unfinished, err = v.Unfinished(ctx, s)
		if err != nil {
			return err
		}
		if v.Settings == nil && !status.Unfinished {
			return noWarehouse(s)
		}
		status.Warehouse = s.URL("")
		if v.Lease != nil {
			status.HeldBy = v.Lease.String()
		}
		if verify {
			status.Faults, err = verifyAll(ctx, env, s, v)
			status.Faults = append([]string{}, status.Faults...) // not nil, which means unverified
		}
		return err
	})
	return status, err
}

// newestLine returns the time of the latest line, or the zero time if there is none.
func newestLine(m *warehouse.Manifest) time.Time {
	var newest time.Time
	for _, stats := range m.StatsByDay() {
		latest := time.Unix(stats.Latest, 0).UTC()
		if latest.After(newest) {
			newest = latest
		}
	}
	return newest
}

func newStatus(m *warehouse.Manifest) *Status {
	status := &Status{
		Format: m.Format, Settings: map[string]string{}, PrunedBefore: m.Pruned, Days: []DayStatus{},
		Rows: map[string]int64{}, FilesLeftOut: []warehouse.LeftOut{}, DamagedDays: damagedDays(m),
	}
	for _, record := range m.LeftOut {
		status.FilesLeftOut = append(status.FilesLeftOut, record.LeftOut)
	}
	if m.Settings == nil {
		return status
	}
	status.Settings = m.Settings.ByName()
	for flag, value := range map[string]string{"catalog": m.Catalog.URL, "database": m.Catalog.Database, "location": m.Catalog.Location} {
		if value != "" {
			status.Settings[flag] = value
		}
	}
	var counts source.Counts
	for _, s := range m.LiveSources() {
		status.Sources++
		counts.Add(source.CountsOf(s.Chunks))
	}
	status.LinesParsed = counts.Parsed - counts.Forgotten
	status.LinesRejected = counts.Rejected
	status.LinesSkipped = counts.Skipped + counts.Forgotten
	stats := m.StatsByDay()
	firstOpen := m.FirstOpenDay(m.Settings.VisitGap)
	for table, p := range m.Day(publish.NoDay).Partitions {
		if !p.Dropped {
			status.Rows[table] = p.Rows()
		}
	}
	for _, d := range m.SortedDays() {
		status.LinesParsed -= d.Repeats.Lines
		status.LinesSkipped += d.Repeats.Lines
		day := DayStatus{Day: d.Day, Published: d.Published(), Lines: stats[d.Day].Lines - d.Repeats.Lines, Rows: map[string]int64{}}
		day.Complete = day.Published && d.Day < firstOpen && !d.Outdated
		for table, p := range d.Partitions {
			if !p.Dropped {
				day.Rows[table] = p.Rows()
				status.Rows[table] += p.Rows()
			}
		}
		if len(day.Rows) > 0 {
			status.Days = append(status.Days, day)
		}
	}
	return status
}
