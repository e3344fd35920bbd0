package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/report/render"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/tables"
	"github.com/clickmill/clickmill/worker"
)

// verdictTexts say what a parsed line is, in the words of the reason column, and which flags change that.
var verdictTexts = [rules.Verdicts]struct{ is, flags string }{
	rules.PageViewLine: {"page view", "duplicates included"},
	rules.EventLine:    {"other event", "--pageview-event"},
	rules.OtherMethod:  {"method", "--page-methods"},
	rules.OtherStatus:  {"status", "--page-statuses"},
	rules.Asset:        {"asset", "--page-request"},
	rules.Download:     {"download", "--page-request"},
	rules.Background:   {"background", "--page-request"},
	rules.Bot:          {"bot", "--keep-crawlers"},
	rules.Excluded:     {"excluded", "--include-request, --exclude-request, --exclude-agent, --exclude-addr, --host"},
	rules.NoVisitor:    {"no_visitor", "--uid"},
}

func describeRun(w io.Writer, s *coordinator.Summary, took time.Duration) {
	fmt.Fprintf(w, "Read %s from %s (%s unchanged) in %v.\n",
		plural(s.LinesRead, "line"), plural(s.FilesRead, "file"), count(s.FilesUnchanged), took.Round(time.Millisecond))
	width := len(count(s.LinesRead))
	if s.LinesRead > 0 {
		fmt.Fprintf(w, "  %*s  parsed\t\n", width, count(s.LinesParsed))
		for verdict, lines := range s.Stats.Verdicts {
			if text := verdictTexts[verdict]; lines > 0 {
				fmt.Fprintf(w, "  %*s    %s\t%s\n", width, count(lines), text.is, text.flags)
			}
		}
		fmt.Fprintf(w, "  %*s  rejected\t\n", width, count(s.LinesRejected))
		fmt.Fprintf(w, "  %*s  skipped\tblank lines, headers, comments, repeats, pruned days\n", width, count(s.LinesSkipped))
	}
	if len(s.Days) == 0 {
		fmt.Fprintf(w, "\nNo table in %s has changed.\n", s.Warehouse)
	} else {
		fmt.Fprintf(w, "\nPublished %s to %s:\n", daysText(s.Days), s.Warehouse)
		describeRows(w, s.Rows)
	}
	if s.MigratedFrom != 0 {
		fmt.Fprintf(w, "\nMigrated the warehouse from format %d. Columns and rules that need a field which that format did not store\n", s.MigratedFrom)
		fmt.Fprintln(w, "(device ids, properties, other headers) apply once run --rebuild --input has read the logs again.")
	}
	if s.SiteFound != "" {
		fmt.Fprintf(w, "\nThe site is %s, by the referers of its stylesheets and scripts. Referers on it are internal, so it is recorded\n", s.SiteFound)
		fmt.Fprintln(w, "as --site. If that is wrong, run again with --rebuild --site DOMAIN.")
	}
	if len(s.Settings) > 0 {
		fmt.Fprintln(w, "\nSettings that are not the defaults:")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		fmt.Fprintf(w, "  --%s\t%s\n", name, settings.Flag{Values: s.Settings[name]})
	}
	if s.LinesRejected > 0 {
		fmt.Fprintf(w, "\nRejected lines are kept in %s. The first:\n", warehouse.RejectedPrefix)
		for _, reject := range s.Rejects {
			fmt.Fprintf(w, "  %s: %s\n    %s\n", reject.Place, reject.Reason, reject.Text)
		}
	}
	for _, finding := range s.Checks {
		fmt.Fprintf(w, "\n%s\n", finding)
	}
	describeIngestStats(w, &s.Stats)
	describeOverlaps(w, s.Overlaps)
	describeReplaced(w, s.FilesReplaced)
	describeLeftOut(w, s.FilesLeftOut)
	describeDamage(w, s.DamagedDays)
	if s.SchemaChanged && s.Catalog == "" {
		fmt.Fprintf(w, "\nThe tables have new columns or a new format. If a metastore has them, give it the output of: clickmill ddl %s --recreate\n", s.Warehouse)
	}
}

func daysText(days []model.Day) string {
	if len(days) == 1 {
		return days[0].String()
	}
	return fmt.Sprintf("%s days, from %s to %s,", count(len(days)), days[0], days[len(days)-1])
}

func describeRows(w io.Writer, rows map[string]int64) {
	width := 0
	for _, n := range rows {
		width = max(width, len(count(n)))
	}
	for _, name := range tables.All().Names() {
		if n, found := rows[name]; found {
			fmt.Fprintf(w, "  %*s  %s\n", width, count(n), name)
		}
	}
}

func describeOverlaps(w io.Writer, overlaps []reconcile.Overlap) {
	describeList(w, "Some files overlap. The lines that they share count once:", overlaps, func(o reconcile.Overlap) string {
		return fmt.Sprintf("%s and %s: %s", o.Files[0], o.Files[1], plural(o.Lines, "line"))
	})
}

func describeReplaced(w io.Writer, files []reconcile.Removal) {
	describeList(w, "Replaced "+plural(len(files), "file")+" that had been edited:", files, func(file reconcile.Removal) string {
		return fmt.Sprintf("%s: removed %s of its old version", file.URL, plural(file.Lines, "line"))
	})
}

func describeLeftOut(w io.Writer, files []warehouse.LeftOut) {
	heading := "Left out " + plural(len(files), "file") + ". Runs try again, and forget --file dismisses one:"
	describeList(w, heading, files, func(file warehouse.LeftOut) string { return file.URL + ": " + file.Reason })
}

// describeList writes the first few items under a heading, if there are any.
func describeList[T any](w io.Writer, heading string, items []T, describe func(T) string) {
	const shown = 20
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s\n", heading)
	}
	for _, item := range items[:min(len(items), shown)] {
		fmt.Fprintf(w, "  %s\n", describe(item))
	}
	if len(items) > shown {
		fmt.Fprintln(w, "  … --json lists them all")
	}
}

func describeDryRun(w io.Writer, dry *coordinator.DryRun) {
	fmt.Fprintf(w, "A run would read %s, and pass over %s that it knows.\n", plural(len(dry.Files), "file"), count(dry.Unchanged))
	for _, file := range dry.Files {
		fmt.Fprintf(w, "  %s\t%s", file.URL, humanize.IBytes(uint64(file.Size)))
		if file.From > 0 {
			fmt.Fprintf(w, ", new from byte %s", count(file.From))
		}
		fmt.Fprintln(w)
	}
}

// describeIngestStats points out what in the logs may call for another flag.
func describeIngestStats(w io.Writer, stats *worker.IngestStats) {
	names := func(list []string) string {
		if len(list) == worker.MaxNames {
			list = append(list[:len(list)-1:len(list)-1], "…")
		}
		return strings.Join(list, ", ")
	}
	if len(stats.Hosts) > 1 {
		fmt.Fprintf(w, "\nThe logs have several hosts (%s): --host picks some, and --page-with-host tells their pages apart.\n", names(stats.Hosts))
	}
	if len(stats.NoReferer) > 0 {
		fmt.Fprintf(w, "\nSome logs have no referer (%s), so their ref_ columns are NULL.\n", names(stats.NoReferer))
	}
	if stats.Verdicts[rules.PageViewLine] == 0 && len(stats.Events) > 0 {
		fmt.Fprintf(w, "\nNo event is a page view. The types seen are %s: name those that are with --pageview-event, and add --rebuild.\n", names(stats.Events))
	}
}

func describeDamage(w io.Writer, days []coordinator.DamagedDay) {
	heading := "Left " + plural(len(days), "day") + " as published, until run --rebuild --input LOGS repairs the damage:"
	describeList(w, heading, days, func(day coordinator.DamagedDay) string {
		text := fmt.Sprintf("%s: %s", day.Day, day.Reason)
		if len(day.Logs) > 0 {
			text += fmt.Sprintf("; it has lines of %s, first %s", plural(len(day.Logs), "log"), day.Logs[0])
		}
		return text
	})
}

func count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func plural[N int | int64](n N, noun string) string { return render.Counted(int64(n), noun) }
