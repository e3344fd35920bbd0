package coordinator

import (
	"context"
	"errors"
	"maps"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
)

// errFoundArchive ends an attempt whose tasks have met an archive under the name of a log. The next one lists its members.
var errFoundArchive = errors.New("found an archive")

// expandArchives replaces each archive among the listed files by its members.
//
// Opening every file here would double the requests for many small logs. So only
// likely archives are opened, and any other is found by the task that reads it.
// The manifest keeps the listings, so that an unchanged archive is not opened again.
func (a *attempt) expandArchives(ctx context.Context) error {
	archives, err := a.listArchives(ctx)
	if err != nil {
		return err
	}
	if len(archives)+len(a.manifest.Archives) == 0 {
		return nil
	}
	var files []source.File
	for _, file := range a.files {
		archive := archives[file.URL]
		if archive == nil {
			files = append(files, file)
			continue
		}
		members := a.MembersOf(archive)
		if len(members) == 0 {
			a.env.Log.Warn("found no logs in an archive", "archive", file.URL)
		}
		files = append(files, members...)
	}
	if len(files) == 0 && a.manifest.Settings == nil {
		return noLogs(a.Inputs)
	}
	a.files = files
	a.env.raiseHeapLimit(len(files) + len(a.manifest.Sources))
	a.rememberArchives(archives)
	return nil
}

// listArchives returns the archives among the listed files, by URL. One that can't be listed has a Fault.
func (a *attempt) listArchives(ctx context.Context) (map[string]*source.Archive, error) {
	wasLeftOut := map[string]bool{}
	for _, record := range a.manifest.LeftOut {
		wasLeftOut[record.URL] = true
	}
	archives := map[string]*source.Archive{}
	var toOpen []source.File
	for _, file := range a.files {
		known := a.manifest.Archives[file.URL]
		isLikely := known != nil || a.foundArchives[file.URL] || wasLeftOut[file.URL] || file.IsNamedLikeArchive()
		switch {
		case known != nil && known.Version == file.Version && !a.hasFaultyMember(known):
			archives[file.URL] = known
		case isLikely && file.Fault == "" && a.manifest.Names[file.URL].Version != file.Version:
			toOpen = append(toOpen, file)
		}
	}

	tasks, memory := a.env.Resources.Share(a.store)
	listed := make([]*source.Archive, len(toOpen))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(tasks)
	for i, file := range toOpen {
		group.Go(func() (err error) {
			listed[i], err = source.NewReader(a.env.Open, &a.Reading, memory/2).ListArchive(ctx, file)
			if errors.Is(err, store.ErrChanged) && a.isLast {
				file.Fault = "it kept changing while it was being read"
				listed[i] = &source.Archive{File: file}
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, archive := range listed {
		if archive != nil {
			archives[archive.URL] = archive
		}
	}
	return archives, nil
}

// hasFaultyMember reports whether a member will be left out. Like any such file it is tried again, perhaps with more memory.
func (a *attempt) hasFaultyMember(archive *source.Archive) bool {
	for i := range archive.Members {
		if member := &archive.Members[i]; member.Fault != "" && a.Selects(archive, member) {
			return true
		}
	}
	return false
}

// rememberArchives keeps the new listings, and drops those of which the warehouse no longer knows any member.
func (a *attempt) rememberArchives(listed map[string]*source.Archive) {
	hasNames := map[string]bool{}
	for url := range a.manifest.Names {
		if archive, _, isMember := strings.Cut(url, source.MemberSeparator); isMember {
			hasNames[archive] = true
		}
	}
	maps.DeleteFunc(a.manifest.Archives, func(url string, _ *source.Archive) bool { return listed[url] == nil && !hasNames[url] })
	for url, archive := range listed {
		known := a.manifest.Archives[url]
		if archive.Fault != "" {
			continue
		}
		if known == nil || known.Version != archive.Version {
			a.needsCommit = true
		}
		a.manifest.Archives[url] = archive
	}
}
