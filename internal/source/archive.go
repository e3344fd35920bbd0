package source

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/clickmill/clickmill/internal/source/unpack"
)

// ErrArchive is the error for reading a tar or a zip as if it were a log. Its members are the logs: see ListArchive.
var ErrArchive = &Unreadable{Reason: "it is an archive whose members have not been listed"}

// MemberSeparator stands between the URL of an archive and the name of a member.
const MemberSeparator = unpack.Separator

// An Archive is one version of a tar or a zip, with all that it holds.
type Archive struct {
	File
	Members []unpack.Member `json:"members"`
}

// A Member says where in an archive a File is.
type Member struct {
	Archive File           `json:"archive"`
	Path    []unpack.Entry `json:"path"`
	Stream  int            `json:"stream,omitempty"` // see unpack.Member
}

// archiveEnding matches the usual names of archives, and of the zips that spreadsheets are.
var archiveEnding = regexp.MustCompile(`(?i)\.(tar(\.\w+)?|tgz|tbz2?|txz|tzst|zip|xlsx|ods)$`)

// IsNamedLikeArchive reports whether a file is worth opening to see if it is an archive.
func (f *File) IsNamedLikeArchive() bool {
	const longestEnding = 12 // a bound spares the expression most of a long URL
	return archiveEnding.MatchString(f.URL[max(len(f.URL)-longestEnding, 0):])
}

// Follows reports whether f is a later member than previous of one compressed stream.
// One Reader should then read both, in that order, or the stream is decompressed twice.
func (f *File) Follows(previous *File) bool {
	a, b := previous.Member, f.Member
	return a != nil && b != nil && a.Stream != 0 && a.Stream == b.Stream && a.Archive.URL == b.Archive.URL
}

// ListArchive returns what a file holds, or nil if it is no archive. If the
// file is at fault for a failure, the result has a Fault and no members.
func (r *Reader) ListArchive(ctx context.Context, file File) (*Archive, error) {
	stored := &storedFile{ctx: ctx, open: r.open, file: file, likelyEnd: cheapGap}
	defer stored.close()
	stream := unpack.Open(stored.section(), r.memory)
	defer stream.Close()
	members, isArchive, err := unpack.List(stream)
	// A failure of the store may have been taken for the fault of one member.
	err = stored.explain(err)
	if unreadable, isUnreadable := errors.AsType[*Unreadable](err); isUnreadable {
		file.Fault = unreadable.Reason
		return &Archive{File: file}, nil
	}
	if err != nil || !isArchive {
		return nil, err
	}
	return &Archive{File: file, Members: members}, nil
}

// Selects reports whether a member is a log. The same names are passed over and excluded as in a folder.
func (s *Selection) Selects(archive *Archive, member *unpack.Member) bool {
	_, key := locate(archive.URL)
	asInFolder := strings.ReplaceAll(member.Name, MemberSeparator, "/")
	return !isPassedOver(asInFolder) && !s.excludes(key+"/"+asInFolder) && !s.excludes(key+MemberSeparator+member.Name)
}

// MembersOf returns the logs in an archive, in the order in which they are best read.
// An archive that has a Fault stands for itself, so that it is left out for that reason.
func (s *Selection) MembersOf(archive *Archive) []File {
	if archive.Fault != "" {
		return []File{archive.File}
	}
	var files []File
	for _, member := range archive.Members {
		if !s.Selects(archive, &member) {
			continue
		}
		files = append(files, File{
			URL:     archive.URL + MemberSeparator + member.Name,
			Size:    member.Size(),
			Version: archive.Version,
			Member:  &Member{Archive: archive.File, Path: member.Path, Stream: member.Stream},
			Fault:   member.Fault,
		})
	}
	return files
}

// An openArchive is kept from one member to the next.
type openArchive struct {
	stored *storedFile
	cursor *unpack.Cursor
}

// openMember returns the decompressed bytes of a member, and the stored file of its archive.
func (r *Reader) openMember(ctx context.Context, member *Member) (*storedFile, *unpack.Stream, error) {
	open := r.archive
	isReusable := open != nil && open.stored.file == member.Archive && open.stored.ctx == ctx && open.stored.err == nil
	if !isReusable {
		r.Close()
		stored := &storedFile{ctx: ctx, open: r.open, file: member.Archive, likelyEnd: cheapGap}
		cursor := unpack.NewCursor(func() *unpack.Stream { return unpack.Open(stored.section(), r.memory) })
		r.archive = &openArchive{stored: stored, cursor: cursor}
	}
	stream, err := r.archive.cursor.Open(member.Path)
	return r.archive.stored, stream, err
}

// Close closes the archive of the last member that was read.
func (r *Reader) Close() {
	if r.archive != nil {
		r.archive.cursor.Close()
		r.archive.stored.close()
		r.archive = nil
	}
}
