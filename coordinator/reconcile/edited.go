package reconcile

import (
	"context"
	"regexp"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
)

// A changedFile is a file that may be an edited version of an old source.
type changedFile struct {
	file *File
	old  *source.Source
}

// findEdited returns the files that have been edited: they have other lines for the
// period of a source that was read under their name, and that no listed file holds any more.
func (r *Reconciler) findEdited(ctx context.Context, superseded supersededBy) ([]changedFile, error) {
	if r.options.ChangedFiles == AddChanged || len(r.manifest.Sources) == 0 || len(r.files) == 0 {
		return nil, nil
	}
	vanished := r.vanishedSources(superseded)
	byName := map[string][]*source.Source{}
	for s := range vanished {
		byName[s.Name] = append(byName[s.Name], s)
	}
	hasGrown := map[*source.Source]bool{}
	for short, longs := range superseded {
		for _, long := range longs {
			hasGrown[long] = hasGrown[long] || short.HasLines()
		}
	}
	var truncated, suspects []changedFile
	for _, f := range r.files {
		if !f.needsReading() || hasGrown[f.content] {
			continue
		}
		longer := superseded[f.content]
		if _, isGone := vanished[f.former]; isGone && slices.Contains(longer, f.former) {
			truncated = append(truncated, changedFile{f, f.former})
		}
		if slices.ContainsFunc(longer, func(s *source.Source) bool { return s.Live }) {
			continue // it has no line that is not known
		}
		period := source.TotalOf(f.content.Chunks).Period()
		for _, old := range f.predecessors(byName) {
			if oldPeriod, isGone := vanished[old]; isGone && !oldPeriod.Intersect(period).IsEmpty() {
				suspects = append(suspects, changedFile{f, old})
			}
		}
	}
	edited, err := r.confirmEdits(ctx, suspects)
	if r.options.ChangedFiles == ReplaceChanged { // otherwise a file that has lost its last lines may be a copy under way
		edited = append(edited, truncated...)
	}
	return edited, err
}

// vanishedSources returns the periods of the live sources that no listed file holds or begins with.
func (r *Reconciler) vanishedSources(superseded supersededBy) map[*source.Source]source.Period {
	isHeld := map[int64]bool{}
	for _, file := range r.listed {
		if name := r.manifest.Names[file.URL]; name.Version == file.Version {
			isHeld[name.Source] = true
		}
	}
	for _, f := range r.files {
		if f.State == Copy {
			isHeld[f.content.ID] = true
		}
		for _, match := range f.matches {
			isHeld[match.ID] = true
		}
	}
	vanished := map[*source.Source]source.Period{}
	for _, s := range r.manifest.Sources {
		if s.HasLines() && !isHeld[s.ID] && len(superseded[s]) == 0 {
			vanished[s] = source.TotalOf(s.Chunks).Period()
		}
	}
	return vanished
}

// rotationSuffix is what logrotate adds to a name: a number or a date, and a compression.
var rotationSuffix = regexp.MustCompile(`([._-]\d[\d-]*)?(\.gz|\.zst|\.bz2|\.xz|\.lz4)?$`)

// predecessors returns what the file may have been before an edit: what its name held
// last, and what was read under its name, with or without the suffix of a rotation.
func (f *File) predecessors(byName map[string][]*source.Source) []*source.Source {
	sources := slices.Clone(byName[f.URL])
	if len(byName) > 0 {
		if unrotated := rotationSuffix.ReplaceAllString(f.URL, ""); unrotated != f.URL {
			sources = append(sources, byName[unrotated]...)
		}
	}
	if f.former != nil && !slices.Contains(sources, f.former) {
		sources = append(sources, f.former)
	}
	return sources
}
