package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// Forgotten says what forgetting one file has done.
type Forgotten struct {
	// Removal counts the parsed lines that were withdrawn. Any that an overlapping file has too still count.
	Removal
	// Dismissed says that the file had been left out, and is no longer listed as such.
	Dismissed bool `json:"dismissed,omitempty"`
	// StillLoaded says that a dismissed file also has lines from an earlier run, which stay.
	StillLoaded bool `json:"still_loaded,omitempty"`
	// AlsoIn names another file that has all its lines, or its first ones. Those stay.
	AlsoIn string `json:"also_in,omitempty"`
	// ToReadAgain names files that were known only as its beginning. The next run that lists them reads them.
	ToReadAgain []string `json:"to_read_again,omitempty"`
}

// Forget returns the edit that dismisses a file if it was left out, and otherwise withdraws its lines.
// The URL is one that Resolve has returned.
// Runs pass over a withdrawn file for as long as it keeps its name and its version.
func Forget(m *warehouse.Manifest, url string) (*warehouse.Edit, Forgotten) {
	forgotten := Forgotten{Removal: Removal{URL: url}}
	name, isKnown := m.Names[url]
	leftOut := slices.DeleteFunc(slices.Clone(m.LeftOut), func(record warehouse.LeftOutRecord) bool { return record.URL == url })
	if len(leftOut) < len(m.LeftOut) {
		forgotten.Dismissed = true
		forgotten.StillLoaded = isKnown && name.Source != warehouse.Withdrawn
		return &warehouse.Edit{LeftOut: &leftOut}, forgotten
	}
	s := m.Sources[name.Source]
	if s == nil {
		return &warehouse.Edit{}, forgotten // it has been withdrawn already
	}
	edit := &warehouse.Edit{SetNames: []warehouse.Name{{URL: url, Version: name.Version, Source: warehouse.Withdrawn}}}
	if !s.Live {
		forgotten.AlsoIn = supersedingName(m, s)
		return edit, forgotten
	}
	others := namesOf(m, s, url)
	if len(others) > 0 && s.HasLines() {
		forgotten.AlsoIn = others[0]
	}
	if len(others) == 0 {
		withdraw(m, s, edit, &forgotten)
	}
	return edit, forgotten
}

// withdraw removes a live source. If it had superseded another file, that file's lines count again.
func withdraw(m *warehouse.Manifest, s *source.Source, edit *warehouse.Edit, forgotten *Forgotten) {
	edit.RemoveSources = []int64{s.ID}
	forgotten.Lines = source.TotalOf(s.Chunks).Lines
	prefixes := possiblePrefixes(m, map[*source.Source]bool{s: true})
	slices.SortFunc(prefixes, func(a, b *source.Source) int { return cmp.Compare(b.Size(), a.Size()) })
	for _, prefix := range prefixes {
		switch {
		case !sharesAllChunks(prefix, s):
			edit.RemoveSources = append(edit.RemoveSources, prefix.ID)
			forgotten.ToReadAgain = append(forgotten.ToReadAgain, namesOf(m, prefix, "")...)
		case len(edit.Revive) == 0: // the longest has the lines of the others
			edit.Revive = []int64{prefix.ID}
			forgotten.AlsoIn = namesOf(m, prefix, "")[0]
			forgotten.Lines -= source.TotalOf(prefix.Chunks).Lines
		}
	}
}

// sharesAllChunks reports whether long has grown from short, so that short's lines are still stored.
func sharesAllChunks(short, long *source.Source) bool {
	sameID := func(a, b source.Chunk) bool { return a.ID == b.ID }
	return len(short.Chunks) <= len(long.Chunks) && slices.EqualFunc(short.Chunks, long.Chunks[:len(short.Chunks)], sameID)
}

// namesOf returns, in order, the names that last held a source. It leaves out except.
func namesOf(m *warehouse.Manifest, s *source.Source, except string) (urls []string) {
	for url, name := range m.Names {
		if name.Source == s.ID && url != except {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	return urls
}

// supersedingName returns the name of a live source that begins like s and is longer, or "".
func supersedingName(m *warehouse.Manifest, s *source.Source) string {
	for _, long := range m.LiveSources() {
		if s.First != nil && firstLineKeyOf(long) == firstLineKeyOf(s) && mayBePrefix(s, long) {
			return long.Name
		}
	}
	return ""
}

// Resolve returns the URLs of the known files that a user means by a name: its URL, its path,
// or the end of just one file's path. The name of an archive stands for its members.
func Resolve(m *warehouse.Manifest, name string) ([]string, error) {
	known := slices.Collect(maps.Keys(m.Names))
	for _, record := range m.LeftOut {
		known = append(known, record.URL)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	matching := func(matches func(url string) bool) []string {
		return slices.DeleteFunc(slices.Clone(known), func(url string) bool { return !matches(url) })
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	for _, exact := range []string{name, absolute} {
		urls := matching(func(url string) bool { return url == exact || strings.HasPrefix(url, exact+source.MemberSeparator) })
		if len(urls) > 0 {
			return urls, nil
		}
	}
	urls := matching(func(url string) bool { return strings.HasSuffix(filepath.ToSlash(url), "/"+filepath.ToSlash(name)) })
	switch len(urls) {
	case 0:
		return nil, model.Refusef("--file %q: the warehouse has neither loaded nor left out such a file; give the path that a run last listed it under", name)
	case 1:
		return urls, nil
	default:
		return nil, model.RefuseList(fmt.Sprintf("--file %q may be any of these, so give its whole path", name), urls)
	}
}
