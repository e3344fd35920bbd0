package coordinator

import (
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/worker"
)

// A Summary says what one run did. Copies of known files count as unchanged,
// and the lines of files that were left out don't count.
type Summary struct {
	Warehouse      string              `json:"warehouse"`
	FilesRead      int                 `json:"files_read"`
	FilesUnchanged int                 `json:"files_unchanged"`
	FilesLeftOut   []warehouse.LeftOut `json:"files_left_out"`
	// FilesReplaced are those whose old lines --changed-files replace has removed.
	FilesReplaced []reconcile.Removal `json:"files_replaced,omitempty"`
	// Overlaps are the pairs of files in which this run has found the same lines.
	Overlaps    []reconcile.Overlap `json:"overlaps,omitempty"`
	DamagedDays []DamagedDay        `json:"damaged_days"`

	LinesRead     int64 `json:"lines_read"`
	LinesParsed   int64 `json:"lines_parsed"`
	LinesRejected int64 `json:"lines_rejected"`
	LinesSkipped  int64 `json:"lines_skipped"`
	// Parsed counts the parsed lines by their verdicts' names.
	Parsed map[string]int64 `json:"parsed"`
	// Rejects are the first few.
	Rejects []worker.Reject `json:"first_rejects,omitempty"`

	Days []model.Day      `json:"days"`
	Rows map[string]int64 `json:"rows"` // in those days and in the dimensions, by table

	// MigratedFrom is the format that the warehouse had, if this run migrated it.
	MigratedFrom int `json:"migrated_from,omitempty"`
	// SiteFound is the --site that this run has found in the logs, and recorded.
	SiteFound string `json:"site_found,omitempty"`
	// Checks point out what may be wrong with the counts of this run's lines.
	Checks []string `json:"checks,omitempty"`
	// Settings are those that differ from the defaults.
	Settings map[string][]string `json:"settings"`
	// SchemaChanged says that the tables have other columns or another format than a metastore knows.
	SchemaChanged bool `json:"schema_changed"`
	// Catalog is the URL of the catalog that the warehouse keeps in step, if any.
	Catalog string `json:"catalog,omitempty"`

	Stats worker.IngestStats `json:"-"`

	forgotten []reconcile.Forgotten
	erased    *ErasureReceipt
}

func newSummary(url string) *Summary {
	return &Summary{Warehouse: url, Parsed: map[string]int64{}, Days: []model.Day{}, Rows: map[string]int64{}}
}

func (s *Summary) describeSettings(settings *settings.Settings) {
	s.Settings = map[string][]string{}
	for _, flag := range settings.NonDefaults() {
		s.Settings[flag.Name] = flag.Values
	}
}

// countFiles takes in what an attempt has read of the listed files.
func (s *Summary) countFiles(files []*reconcile.File, listed int, decision *reconcile.Decision) {
	for _, f := range files {
		if f.State != reconcile.Loaded {
			continue
		}
		s.FilesRead++
		s.LinesRead += f.Counts.Lines()
		s.LinesParsed += f.Counts.Parsed - f.Counts.Forgotten - f.Stats.Pruned
		s.LinesRejected += f.Counts.Rejected
		s.LinesSkipped += f.Counts.Skipped + f.Counts.Forgotten + f.Stats.Pruned
		s.Stats.Add(f.Stats)
	}
	s.Rejects = s.Stats.Rejects
	s.Checks = s.Stats.Checks.Findings()
	s.nameVerdicts()
	s.FilesLeftOut = append([]warehouse.LeftOut{}, decision.LeftOut...)
	s.FilesReplaced = append(s.FilesReplaced, decision.Replaced...)
	s.FilesUnchanged = max(listed-s.FilesRead-len(s.FilesLeftOut), 0)
}

// countRepeats moves the lines that another file has too from the parsed ones to the skipped ones.
func (s *Summary) countRepeats(search *reconcile.OverlapSearch) {
	for verdict, lines := range search.Skipped {
		s.Stats.Verdicts[verdict] -= lines
		s.LinesParsed -= lines
		s.LinesSkipped += lines
	}
	s.nameVerdicts()
	s.Overlaps = append(s.Overlaps, search.Overlaps()...)
}

func (s *Summary) nameVerdicts() {
	for verdict, lines := range s.Stats.Verdicts {
		s.Parsed[rules.Verdict(verdict).String()] = lines
	}
}

func (s *Summary) countRows(published []model.Day, m *warehouse.Manifest) {
	s.Days = append(s.Days, published...)
	if len(published) > 0 { // the dimensions change with the days
		published = append(published, publish.NoDay)
	}
	for _, day := range published {
		for table, p := range m.Day(day).Partitions {
			if !p.Dropped {
				s.Rows[table] += p.Rows()
			}
		}
	}
}
