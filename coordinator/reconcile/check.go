package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// CheckAnyUsable refuses a run in which every listed file is left out.
func (r *Reconciler) CheckAnyUsable(d *Decision) error {
	if len(d.LeftOut) == 0 || len(d.LeftOut) < len(r.listed) {
		return nil
	}
	var reasons []string
	for _, file := range d.LeftOut {
		reasons = append(reasons, file.URL+": "+file.Reason)
	}
	return model.RefuseList("every file was left out, so nothing is published", reasons)
}

// CheckFields refuses to go on while lines lack a field that --uid needs, or have the
// properties of another --keep-field. Call it once the edit has been applied.
func (r *Reconciler) CheckFields() error {
	const advice = ", so these logs must be read again; give them with --input"
	if names := r.namesOfLiveSources(r.lacksFields); len(names) > 0 {
		fields := strings.Join(r.options.Reading.Extra, ", ")
		return model.RefuseList("--uid needs "+fields+", which the warehouse did not keep"+advice, names)
	}
	if names := r.namesOfLiveSources(r.hasOldProperties); len(names) > 0 {
		return model.RefuseList("--keep-field is applied when logs are read"+advice, names)
	}
	return nil
}

func (r *Reconciler) namesOfLiveSources(matches func(*source.Source) bool) (names []string) {
	for _, s := range r.manifest.LiveSources() {
		if matches(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// hasOldProperties reports whether the run changes --keep-field without having read an access log again.
func (r *Reconciler) hasOldProperties(s *source.Source) bool {
	recorded := r.manifest.Settings
	if recorded == nil || slices.Equal(recorded.KeepFields, r.options.Reading.KeptFields) {
		return false
	}
	if s.ReaderVersion == 0 && len(recorded.KeepFields) == 0 {
		return false // the lines of release 0.1 go without properties until their logs are given
	}
	return r.hasOtherFlags(s) && source.TotalOf(s.Chunks).Kinds.Has(model.AccessLog)
}

// A zonedPlace is a line with its offset from UTC.
type zonedPlace struct {
	source.Place
	offset int32
}

func (p zonedPlace) offsetText() string {
	return fmt.Sprintf("%+05d", p.offset/3600*100+p.offset%3600/60)
}

// CheckOffsets refuses lines whose clocks are so far apart that "the day" has no one meaning.
// It applies to a warehouse with no time zone. NeedsRebuild says that setting one would take --rebuild.
func CheckOffsets(m *warehouse.Manifest, needsRebuild bool) error {
	var west, east zonedPlace
	for _, s := range m.LiveSources() {
		var linesBefore int64
		for _, chunk := range s.Chunks {
			if len(chunk.Days) > 0 && (west.Line == 0 || chunk.West.Offset < west.offset) {
				west = zonedPlace{source.Place{Source: s.Name, Line: linesBefore + chunk.West.Line}, chunk.West.Offset}
			}
			if len(chunk.Days) > 0 && (east.Line == 0 || chunk.East.Offset > east.offset) {
				east = zonedPlace{source.Place{Source: s.Name, Line: linesBefore + chunk.East.Line}, chunk.East.Offset}
			}
			linesBefore += chunk.Lines()
		}
	}
	if float64(east.offset-west.offset) <= model.MaxOffsetSpread.Seconds() {
		return nil
	}
	advice := "--timezone, such as --timezone UTC"
	if needsRebuild {
		advice += ", and add --rebuild"
	}
	return model.Refusef("the logs' clocks are more than an hour apart, so their days are ambiguous: %s is at %s, and %s at %s. Choose the tables' clock with %s",
		west.Place, west.offsetText(), east.Place, east.offsetText(), advice)
}
