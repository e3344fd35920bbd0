package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

type statusCommand struct {
	warehouseArgument
	JSON   bool `name:"json" help:"Print JSON."`
	Verify bool `help:"Read the tables and the stored lines, and check them against the manifest."`
	Day    date `placeholder:"D" help:"Exit 0 only once this day is published, and two lines are later than its end and the visit gap."`
}

func (*statusCommand) Help() string {
	return `Examples:

    clickmill status warehouse --verify
    clickmill status s3://lake/clicks --day yesterday && echo ready`
}

func (s *statusCommand) Run(c *console) error {
	env, zone, err := s.open(c, resourceFlags{})
	if err != nil {
		return err
	}
	day, err := s.Day.day("--day", zone)
	if err != nil {
		return err
	}
	status, err := coordinator.ReadStatus(c.ctx, env, s.Warehouse, s.Verify)
	if err != nil {
		return err
	}
	if day != 0 {
		status.Days = slices.DeleteFunc(status.Days, func(d coordinator.DayStatus) bool { return d.Day != day })
	}
	if err := c.show(s.JSON, status, func(w io.Writer) { describeStatus(w, status) }); err != nil {
		return err
	}
	switch {
	case len(status.Faults) > 0 && status.Unfinished:
		return fmt.Errorf("%s differs from its manifest, and a run is unfinished: check again after the next", status.Warehouse)
	case len(status.Faults) > 0:
		return model.Refusef("%s differs from its manifest: %s. Move away files that aren't clickmill's; run --rebuild --input LOGS repairs the rest",
			status.Warehouse, status.Faults[0])
	case day != 0:
		return checkComplete(status, day)
	default:
		return nil
	}
}

// checkComplete says why a day is not complete, or returns nil. The status must list no other day.
func checkComplete(status *coordinator.Status, day model.Day) error {
	isDamaged := slices.ContainsFunc(status.DamagedDays, func(d coordinator.DamagedDay) bool { return d.Day == day })
	switch {
	case len(status.Days) == 0 || !status.Days[0].Published:
		return fmt.Errorf("%s is not published", day)
	case status.Days[0].Complete:
		return nil
	case isDamaged:
		return fmt.Errorf("%s is published, but damage keeps its tables from being updated: run --rebuild --input LOGS", day)
	default:
		return fmt.Errorf("%s is published, but may still change: fewer than two lines are later than its end and the visit gap", day)
	}
}

func describeStatus(w io.Writer, s *coordinator.Status) {
	const daysShown = 31
	fmt.Fprintf(w, "%s holds %s: %s parsed, %s rejected, %s skipped.\n",
		s.Warehouse, plural(s.Sources, "source"), plural(s.LinesParsed, "line"), count(s.LinesRejected), count(s.LinesSkipped))
	if s.PrunedBefore != 0 {
		fmt.Fprintf(w, "The days before %s are pruned.\n", s.PrunedBefore)
	}
	describeLastRun(w, s.LastRun)
	if s.HeldBy != "" {
		fmt.Fprintf(w, "A run is unfinished (%s). If it has died, the next run finishes its work.\n", s.HeldBy)
	} else if s.Unfinished {
		fmt.Fprintln(w, "A run is unfinished. The next run finishes its work.")
	}
	fmt.Fprintln(w, "\nSettings:")
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		fmt.Fprintf(w, "  --%s\t%s\n", name, s.Settings[name])
	}
	fmt.Fprintln(w, "\nRows:")
	describeRows(w, s.Rows)
	fmt.Fprintln(w)
	if len(s.Days) > daysShown {
		fmt.Fprintf(w, "The last %d of %s, from %s; --json lists them all:\n", daysShown, plural(len(s.Days), "day"), s.Days[0].Day)
	}
	fmt.Fprintln(w, "  day\tlines\tpage views\tvisits\tstate")
	for _, d := range s.Days[max(len(s.Days)-daysShown, 0):] {
		state := "being published"
		if d.Complete {
			state = "complete"
		} else if d.Published {
			state = "published, open"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s\n", d.Day, count(d.Lines), rowCount(d, tables.PageViews), rowCount(d, tables.Visits), state)
	}
	describeLeftOut(w, s.FilesLeftOut)
	describeDamage(w, s.DamagedDays)
	if s.Faults != nil {
		fmt.Fprintf(w, "\nVerified the tables and the stored lines: %s.\n", plural(len(s.Faults), "fault"))
	}
	for _, fault := range s.Faults {
		fmt.Fprintf(w, "  %s\n", fault)
	}
}

// rowCount is a day's rows in a table, or a dash if --tables leaves the table out.
func rowCount(d coordinator.DayStatus, t *tables.Table) string {
	rows, isWritten := d.Rows[t.Name]
	if !isWritten {
		return "-"
	}
	return count(rows)
}

func describeLastRun(w io.Writer, run *warehouse.LastRun) {
	if run != nil {
		fmt.Fprintf(w, "The last run ended at %s, with exit code %d.\n", run.Ended.Format(time.RFC3339), run.ExitCode)
	}
}
