// Package reconcile compares the listed files with what a warehouse holds, and decides
// which are new, grown, copied, rotated, edited or overlapping. It never changes the
// manifest: each decision is returned as a warehouse.Edit.
//
// Two rules say which lines count, and both give the same result in whatever order the files arrive:
//
//  1. If file A is a prefix of file B (a log that grew, or its rotated copy), only B's lines count.
//  2. If two of the remaining files overlap, the lines that they share count once: see package overlap.
//
// A run calls NewReconciler, Recognize, AddResult for each task that has read files, and Decide.
// Once that edit is applied, it goes on with PlanOverlaps.
package reconcile

import (
	"slices"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// What to do with a file that has been edited. By default it is left out.
const (
	ReplaceChanged = "replace"
	AddChanged     = "add"
)

// Options are what a run's flags say about its files.
type Options struct {
	Reading      *source.Options
	Rebuild      bool
	ChangedFiles string
	MaxRejected  float64 // a share of a file's lines
	// IsDamaged, if set, reports whether some of a source's stored lines are lost. Like any
	// outdated source, it is replaced if a listed file still holds it.
	IsDamaged func(*source.Source) bool

	// Store has the stored lines, and Memory is how much comparing them may take.
	Store  store.Store
	Memory int
}

// A State says what is known of a file so far.
type State uint8

// A file begins as New. Recognize may make it Grown or Copy, and Decide leaves it in one of the last four states.
const (
	New        State = iota // all of it has to be read
	Grown                   // it begins with a known source, and the rest has to be read
	Copy                    // it holds exactly a source that is known, or that another file has just given
	Loaded                  // it has been read, and its lines count
	Superseded              // it has been read, but another file begins with all its lines
	LeftOut                 // it can't be used
)

// A File is a listed file whose name or version the warehouse does not know.
type File struct {
	source.File
	State State
	// Reason says why the file is LeftOut.
	Reason string
	// Stats and Counts describe the lines that this run has read from it.
	Stats  *worker.IngestStats
	Counts source.Counts

	former  *source.Source // what the name held before, if anything
	matches []source.Match // the known sources that it begins with, the longest first
	base    *source.Source // the one whose chunks a Grown file takes over
	content *source.Source // what it holds, once that is known
}

// needsReading reports whether a task has to read the file, or has read it and Decide has yet to judge it.
func (f *File) needsReading() bool { return f.State == New || f.State == Grown }

func (f *File) leaveOut(reason string) {
	f.State = LeftOut
	f.Reason = reason
}

// A Reconciler works out what one listing of the logs changes in a warehouse.
type Reconciler struct {
	options  Options
	flags    string // the digest of options.Reading
	manifest *warehouse.Manifest
	listed   []source.File

	files    []*File
	unread   []*File // those whose results are still to come, in order
	lastID   int64
	segments []model.Segment // of the lines that have been read
}

// NewReconciler returns a Reconciler for the listed files. The manifest must not change while it is in use.
func NewReconciler(m *warehouse.Manifest, listed []source.File, o Options) *Reconciler {
	r := &Reconciler{options: o, flags: o.Reading.Digest(), manifest: m, listed: listed, lastID: m.LastID}
	for _, file := range listed {
		name, isKnown := m.Names[file.URL]
		former := m.Sources[name.Source]
		if !isKnown || name.Version != file.Version || r.mustReopen(former) {
			r.files = append(r.files, &File{File: file, former: former})
		}
	}
	return r
}

// Files returns the listed files that are not known to be unchanged, in the order of the listing.
func (r *Reconciler) Files() []*File { return r.files }

func (r *Reconciler) newID() int64 {
	r.lastID++
	return r.lastID
}

// mustReopen reports whether a rebuild opens an unchanged file. Its source s is nil if the file was withdrawn.
func (r *Reconciler) mustReopen(s *source.Source) bool {
	return r.options.Rebuild && s != nil && (r.isOutdated(s) || s.Flags != r.flags)
}

// isOutdated reports whether a source is to be read again, if a listed file still holds it.
func (r *Reconciler) isOutdated(s *source.Source) bool {
	if r.lacksFields(s) || r.options.IsDamaged != nil && r.options.IsDamaged(s) {
		return true
	}
	hasOlderReader := s.HasLines() && s.ReaderVersion < source.ReaderVersion
	return r.options.Rebuild && (hasOlderReader || r.hasOtherFlags(s))
}

// lacksFields reports whether a source was read without a field that --uid needs now.
func (r *Reconciler) lacksFields(s *source.Source) bool {
	isMissing := func(field string) bool { return !slices.Contains(s.Extra, field) }
	return s.First != nil && slices.ContainsFunc(r.options.Reading.Extra, isMissing)
}

// hasOtherFlags reports whether lines in the tables were read from s with other flags than this run's.
func (r *Reconciler) hasOtherFlags(s *source.Source) bool { return s.HasLines() && s.Flags != r.flags }

// ReadWithOtherFlags returns a listed file whose lines were read with other flags than this run's, or "".
// Call it once the edit has been applied.
func (r *Reconciler) ReadWithOtherFlags() string {
	for _, file := range r.listed {
		s := r.manifest.Sources[r.manifest.Names[file.URL].Source]
		if s != nil && r.hasOtherFlags(s) {
			return file.URL
		}
	}
	return ""
}
