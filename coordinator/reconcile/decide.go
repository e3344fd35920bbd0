package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// minLinesForShare is the fewest lines that --max-rejected applies to.
const minLinesForShare = 100

const editedReason = "it now holds other lines for mostly the same time as before: " +
	"use --changed-files replace if it was corrected, or --changed-files add if the lines are new"

// A Decision is the outcome of reconciling.
type Decision struct {
	Edit warehouse.Edit
	// LeftOut are the listed files that could not be used.
	LeftOut []warehouse.LeftOut
	// Replaced are the files whose old lines --changed-files replace has removed.
	Replaced []Removal
	// NeedsRereading says that the edit forgets some files that were known only as a part of a
	// replaced one. If they are still listed, they have to be read in their own right.
	NeedsRereading bool
}

// A Removal says how many parsed lines of a file have been taken out of the warehouse.
type Removal struct {
	URL   string `json:"url"`
	Lines int64  `json:"lines_removed"`
}

// Decide gives each file its final state, and returns the edit that makes the manifest agree.
func (r *Reconciler) Decide(ctx context.Context) (*Decision, error) {
	for _, f := range r.files {
		if f.needsReading() {
			r.checkRejects(f)
		}
	}
	superseded, err := r.findSuperseded(ctx)
	if err != nil {
		return nil, err
	}
	edited, err := r.findEdited(ctx, superseded)
	if err != nil {
		return nil, err
	}
	d := &Decision{Edit: warehouse.Edit{LastID: r.lastID, AddSegments: r.segments}}
	// Excluded are the sources that will not be in the manifest.
	excluded := map[*source.Source]bool{}
	if r.options.ChangedFiles == ReplaceChanged {
		excluded = r.replace(d, edited)
	} else {
		for _, c := range edited {
			c.file.leaveOut(editedReason)
			excluded[c.file.content] = true
		}
	}
	isSuperseded := func(s *source.Source) bool {
		return slices.ContainsFunc(superseded[s], func(long *source.Source) bool { return !excluded[long] })
	}
	for s := range superseded {
		if s.Live && !excluded[s] && isSuperseded(s) {
			d.Edit.Supersede = append(d.Edit.Supersede, s.ID)
		}
	}
	for _, f := range r.files {
		r.admit(d, f, excluded, isSuperseded)
	}
	r.refreshListedAt(&d.Edit)
	r.recordLeftOut(d)
	return d, nil
}

// checkRejects leaves a file out if too many of its lines are rejected.
func (r *Reconciler) checkRejects(f *File) {
	counts := source.CountsOf(f.content.Chunks)
	first := ""
	if rejects := f.Stats.Rejects; len(rejects) > 0 {
		first = fmt.Sprintf(" (line %d: %s)", rejects[0].Line, rejects[0].Reason)
	}
	switch {
	case counts.Rejected > 0 && counts.Parsed == 0:
		f.leaveOut("none of its lines parses" + first + "; see clickmill preview, or pass over it with --exclude")
	case counts.Lines() >= minLinesForShare && float64(counts.Rejected)/float64(counts.Lines()) > r.options.MaxRejected:
		f.leaveOut(fmt.Sprintf("%d of its %d lines are rejected%s, which is over --max-rejected", counts.Rejected, counts.Lines(), first))
	}
}

// replace removes the old sources of edited files, and returns all the sources that go with them.
func (r *Reconciler) replace(d *Decision, edited []changedFile) map[*source.Source]bool {
	removed := map[*source.Source]bool{}
	lines := map[string]int64{}
	for _, c := range edited {
		if !removed[c.old] {
			removed[c.old] = true
			lines[c.file.URL] += source.TotalOf(c.old.Chunks).Lines
		}
	}
	for url, n := range lines {
		d.Replaced = append(d.Replaced, Removal{url, n})
	}
	slices.SortFunc(d.Replaced, func(a, b Removal) int { return cmp.Compare(a.URL, b.URL) })
	for _, s := range possiblePrefixes(r.manifest, removed) {
		removed[s] = true
	}
	for s := range removed {
		d.Edit.RemoveSources = append(d.Edit.RemoveSources, s.ID)
	}
	for _, file := range r.listed {
		name := r.manifest.Names[file.URL]
		if name.Version == file.Version && removed[r.manifest.Sources[name.Source]] {
			d.NeedsRereading = true
		}
	}
	return removed
}

// possiblePrefixes returns the superseded sources that may be a prefix of one of the given ones.
// Once that is removed, their lines may be nowhere in the warehouse.
func possiblePrefixes(m *warehouse.Manifest, sources map[*source.Source]bool) (prefixes []*source.Source) {
	keys := map[firstLineKey]bool{}
	for s := range sources {
		keys[firstLineKeyOf(s)] = true
	}
	for _, s := range m.Sources {
		if !s.Live && s.First != nil && keys[firstLineKeyOf(s)] {
			prefixes = append(prefixes, s)
		}
	}
	return prefixes
}

// admit adds a file's name to the edit, and its content if that is new.
func (r *Reconciler) admit(d *Decision, f *File, excluded map[*source.Source]bool, isSuperseded func(*source.Source) bool) {
	switch {
	case f.State == LeftOut:
		return
	case f.State == Copy && excluded[f.content] && r.options.ChangedFiles == ReplaceChanged:
		d.NeedsRereading = true
		return
	case f.State == Copy && excluded[f.content]:
		f.leaveOut("it is a copy of " + f.content.Name + ", which is left out")
		return
	case f.State != Copy:
		f.State = Loaded
		if isSuperseded(f.content) {
			f.State = Superseded
		}
		added := f.content.From(r.manifest.Horizon())
		// A file whose lines are all older than the horizon has nothing that counts.
		added.Live = f.State == Loaded && (added.First != nil || f.content.First == nil)
		d.Edit.AddSources = append(d.Edit.AddSources, added)
	}
	d.Edit.SetNames = append(d.Edit.SetNames, warehouse.Name{URL: f.URL, Version: f.Version, Source: f.content.ID})
}

// refreshListedAt keeps PruneUnlisted from removing the pruned files that are still listed.
func (r *Reconciler) refreshListedAt(edit *warehouse.Edit) {
	var refreshed []warehouse.Name
	for _, file := range r.listed {
		name := r.manifest.Names[file.URL]
		if name.ListedAt != 0 && name.ListedAt != r.manifest.Pruned {
			name.ListedAt = r.manifest.Pruned
			refreshed = append(refreshed, name)
		}
	}
	if len(refreshed) > 0 {
		edit.SetNames = append(refreshed, edit.SetNames...) // a name's new content comes later, and wins
	}
}
