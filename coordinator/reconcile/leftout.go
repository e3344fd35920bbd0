package reconcile

import (
	"path/filepath"
	"slices"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// recordLeftOut lists the files that this run has left out. The manifest also
// keeps those of earlier runs, until they are loaded or dismissed.
func (r *Reconciler) recordLeftOut(d *Decision) {
	var all []warehouse.LeftOutRecord
	for _, f := range r.files {
		if f.State != LeftOut {
			continue
		}
		record := warehouse.LeftOutRecord{LeftOut: warehouse.LeftOut{URL: f.URL, Reason: f.Reason}}
		if f.content != nil && f.content.First != nil {
			record.FirstLine = f.content.First.Digest
			record.Latest = source.TotalOf(f.content.Chunks).Latest
		}
		d.LeftOut = append(d.LeftOut, record.LeftOut)
		all = append(all, record)
	}
	all = append(all, r.stillLeftOut()...)
	warehouse.SortLeftOut(all)
	if !slices.Equal(all, r.manifest.LeftOut) {
		d.Edit.LeftOut = &all
	}
}

// stillLeftOut returns the files that earlier runs left out, and that this one has not met.
func (r *Reconciler) stillLeftOut() []warehouse.LeftOutRecord {
	if len(r.manifest.LeftOut) == 0 {
		return nil
	}
	contents := map[string]*source.Source{} // of the listed files; nil if not known
	isFolder := map[string]bool{}
	for _, file := range r.listed {
		contents[file.URL] = r.manifest.Sources[r.manifest.Names[file.URL].Source]
		if file.Member != nil {
			contents[file.Member.Archive.URL] = nil
		}
		// A folder that was left out has been read if a file in it is listed.
		for folder := filepath.Dir(file.URL); filepath.IsAbs(folder) && !isFolder[folder]; folder = filepath.Dir(folder) {
			isFolder[folder] = true
		}
	}
	firstLines := map[uint64]bool{}
	for _, f := range r.files {
		contents[f.URL] = f.content
		if f.content != nil && f.content.First != nil {
			firstLines[f.content.First.Digest] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.manifest.LeftOut), func(record warehouse.LeftOutRecord) bool {
		content, isListed := contents[record.URL]
		return firstLines[record.FirstLine] || isFolder[record.URL] || isListed && !isLaterLog(content, record)
	})
}

// isLaterLog reports whether a rotation has put another log under the name of one that was left out.
func isLaterLog(content *source.Source, record warehouse.LeftOutRecord) bool {
	if content == nil || record.Latest == 0 {
		return false
	}
	total := source.TotalOf(content.Chunks)
	return total.Lines == 0 || total.Earliest > record.Latest
}
