package unpack

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// Limits on an archive, with all those inside it. They bound the memory that its listing takes.
const (
	maxMembers      = 200_000
	maxNameSize     = 1 << 10
	maxZipDirectory = 24 << 20
)

// Separator stands between the name of an archive and that of a member.
const Separator = "!/"

// A Member is a file in an archive, at any depth.
type Member struct {
	// Name is unique in the outermost archive. It is only ever shown or matched, never opened.
	Name string `json:"name"`
	// Path leads to the member: first the archives that it is in, below the outermost, and then itself.
	Path []Entry `json:"path"`
	// Stream is the same for members that are compressed together, as in a tar.gz, so that
	// one is reached only through those before it. It is zero for any other.
	Stream int `json:"stream,omitempty"`
	// Fault says why it can't be read, if the listing shows that.
	Fault string `json:"fault,omitempty"`
}

// Size is the member's size as a file of its own.
func (m *Member) Size() int64 { return m.Path[len(m.Path)-1].Size }

// An Entry says where a member's bytes are in the archive that directly holds it.
type Entry struct {
	Offset int64    `json:"offset"`
	Size   int64    `json:"size"`
	Zip    ZipEntry `json:"zip,omitzero"` // zero in a tar
}

// A ZipEntry says how a zip has compressed a member.
type ZipEntry struct {
	Method         string `json:"method"` // a value of zipMethodNames
	CompressedSize int64  `json:"compressed_size"`
	CRC            uint32 `json:"crc"`
}

// List returns the members of a file, in the order in which they are best read.
// An archive among them is replaced by its own members.
func List(file *Stream) (members []Member, isArchive bool, err error) {
	if err := file.Decompress(); err != nil {
		return nil, false, err
	}
	format, err := file.ArchiveFormat()
	if err != nil || format == "" {
		return nil, false, err
	}
	l := lister{nameCounts: map[string]int{}}
	if err := l.list(file, format, Member{}); err != nil {
		return nil, true, err
	}
	return l.members, true, nil
}

type lister struct {
	members    []Member
	entries    int // the members so far, and the archives that they are in
	nameCounts map[string]int
}

var errTooManyMembers = unreadablef("it has more than %d members: unpack it, or make several archives of it", maxMembers)

// list adds the members of an archive. Parent describes it, and is zero for the outermost.
func (l *lister) list(archive *Stream, format string, parent Member) error {
	if parent.Stream == 0 && !archive.Seekable() {
		parent.Stream = l.entries + 1
	}
	if format == "tar" {
		return l.listTar(archive, parent)
	}
	return l.listZip(archive, parent)
}

func (l *lister) listTar(archive *Stream, parent Member) error {
	reader := tar.NewReader(tarInput{archive})
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// Another tar may follow, if several were joined with cat. Reading
			// to the end also has a decompressor verify its checksum.
			skipped, err := skipNULs(archive.buffer)
			archive.offset += skipped
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			reader = tar.NewReader(tarInput{archive})
			continue
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return explain("tar", err)
		}
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse {
			continue // a folder, a link or a device
		}
		member := l.newMember(parent, header.Name, Entry{Offset: archive.offset, Size: header.Size})
		if isSparse(header) {
			member.Fault = "the tar holds it as a sparse file: unpack it, or make the tar without --sparse"
		}
		if err := l.add(archive, reader, member); err != nil {
			return err
		}
	}
}

func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse ||
		header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.size"] != ""
}

// tarInput lets a tar.Reader skip over members, which it does by seeking from the current offset.
type tarInput struct{ *Stream }

func (t tarInput) Seek(distance int64, _ int) (int64, error) {
	err := t.SkipTo(t.offset + distance)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return t.offset, err
}

// officeMembers are found in the zips that office programs save.
var officeMembers = []string{"[Content_Types].xml", "META-INF/manifest.xml"}

func (l *lister) listZip(archive *Stream, parent Member) error {
	whole, err := archive.RandomAccess()
	if err != nil {
		return err
	}
	input := &zipInput{archive: archive, allowance: maxZipDirectory}
	reader, err := zip.NewReader(input, whole.Size())
	if errors.Is(err, zip.ErrFormat) {
		return unreadablef("its zip archive is cut short or damaged: the list of members is not at its end")
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return explain("zip", err)
	}
	input.allowance = maxZipDirectory // for the members' own headers
	first := len(l.members)
	unclaimed := uint64(whole.Size())
	for _, file := range reader.File {
		if slices.Contains(officeMembers, file.Name) {
			return unreadablef("it is a spreadsheet or another office document: save it as CSV")
		}
		if !file.Mode().IsRegular() {
			continue
		}
		// Members that share their bytes could multiply a small file without limit.
		if file.CompressedSize64 > unclaimed || int64(file.UncompressedSize64) < 0 {
			return unreadablef("its zip archive is damaged (its members are larger than it is)")
		}
		unclaimed -= file.CompressedSize64
		if err := l.addZipMember(archive, file, parent); err != nil {
			return err
		}
	}
	// The directory may be in any order, but the zip may later be read forward only.
	depth := len(parent.Path)
	slices.SortStableFunc(l.members[first:], func(a, b Member) int {
		return cmp.Compare(a.Path[depth].Offset, b.Path[depth].Offset)
	})
	return nil
}

func (l *lister) addZipMember(archive *Stream, file *zip.File, parent Member) error {
	offset, err := file.DataOffset()
	if err == nil {
		err = archive.SkipTo(offset)
	}
	if err != nil {
		return explain("zip", err)
	}
	method, isKnown := zipMethodNames[file.Method]
	member := l.newMember(parent, strings.ReplaceAll(file.Name, `\`, "/"), Entry{
		Offset: offset,
		Size:   int64(file.UncompressedSize64),
		Zip:    ZipEntry{Method: method, CompressedSize: int64(file.CompressedSize64), CRC: file.CRC32},
	})
	const encryptedFlag = 1
	switch {
	case file.Flags&encryptedFlag != 0:
		member.Fault = "it is encrypted: unpack the zip first"
	case !isKnown:
		member.Fault = fmt.Sprintf("the zip has compressed it by method %d, and not by deflate, bzip2, zstd or xz: unpack the zip first", file.Method)
	}
	return l.add(archive, archive, member)
}

// zipInput is what a zip.Reader reads. That holds a zip's whole directory in memory, so it may read only so much.
type zipInput struct {
	archive   *Stream
	allowance int
}

func (z *zipInput) ReadAt(p []byte, offset int64) (int, error) {
	z.allowance -= len(p)
	if z.allowance < 0 {
		return 0, errTooManyMembers
	}
	if err := z.archive.SkipTo(offset); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(z.archive, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// newMember gives a member a plain relative name. A name that has been used gets a number.
func (l *lister) newMember(parent Member, name string, entry Entry) Member {
	name = name[max(len(name)-maxNameSize, 0):]
	name = strings.ToValidUTF8(name, "\uFFFD")
	name = cmp.Or(strings.TrimPrefix(path.Clean("/"+name), "/"), "unnamed")
	if parent.Name != "" {
		name = parent.Name + Separator + name
	}
	for l.nameCounts[name] > 0 {
		l.nameCounts[name]++
		name = fmt.Sprintf("%s#%d", name, l.nameCounts[name])
	}
	l.nameCounts[name] = 1
	return Member{Name: name, Path: append(slices.Clip(parent.Path), entry), Stream: parent.Stream}
}

// add adds a member or, if it is an archive, what that holds. Data is at the member's first byte.
func (l *lister) add(archive *Stream, data io.Reader, member Member) error {
	l.entries++
	if l.entries > maxMembers {
		return errTooManyMembers
	}
	if member.Fault == "" {
		before := len(l.members)
		isArchive, err := l.listInner(archive, data, member)
		unreadable, isUnreadable := errors.AsType[*Unreadable](err)
		switch {
		case errors.Is(err, errTooManyMembers), err != nil && !isUnreadable:
			return err
		case isUnreadable:
			l.members = l.members[:before]
			member.Fault = unreadable.Reason
		case isArchive:
			return nil
		}
	}
	l.members = append(l.members, member)
	return nil
}

// listInner looks into a member, and lists it if it is an archive.
func (l *lister) listInner(archive *Stream, data io.Reader, member Member) (isArchive bool, err error) {
	inner, err := archive.openEntry(member.Path[len(member.Path)-1], data)
	if err != nil {
		return false, err
	}
	defer inner.Close()
	format, err := inner.ArchiveFormat()
	if err != nil || format == "" {
		return false, err
	}
	if len(member.Path) == MaxDepth {
		return true, unreadablef("it is a %s archive inside %d others, which is past the limit: unpack the outer ones", format, MaxDepth)
	}
	return true, l.list(inner, format, member)
}
