package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// A fileVersion identifies a file's content by its metadata.
type fileVersion struct {
	inode             uint64
	size              int64
	modified, changed int64 // mtime and ctime, in nanoseconds
}

const fileVersionLayout = "%x-%x-%x-%x"

func versionOf(info fs.FileInfo) fileVersion {
	inode, changed := inodeAndChangeTime(info)
	return fileVersion{inode, info.Size(), info.ModTime().UnixNano(), changed}
}

func (v fileVersion) String() string {
	return fmt.Sprintf(fileVersionLayout, v.inode, v.size, v.modified, v.changed)
}

// sameOrGrown reports whether v can be the earlier file, unchanged or appended to.
func (v fileVersion) sameOrGrown(earlier fileVersion) bool {
	unchanged := v.size == earlier.size && v.modified == earlier.modified
	return v.inode == earlier.inode && (unchanged || v.size > earlier.size)
}

const (
	// headSize is how much of a file's start is compared to tell growth from rewriting.
	headSize = 512
	// appendPause lets an append in progress finish. The kernel updates the time before the size, which looks like a rewrite.
	appendPause = 20 * time.Millisecond
)

func (l *local) Read(ctx context.Context, key, version string, offset, length int64) (io.ReadCloser, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := &fileReader{ctx: ctx, path: l.URL(key), offset: offset, end: offset + length, watched: version != ""}
	var err error
	r.file, err = os.Open(r.path)
	if err != nil {
		if r.watched {
			return nil, missingAsChanged(readError(r.path, err))
		}
		return nil, readError(r.path, err)
	}
	if r.watched {
		if err := r.watch(version); err != nil {
			_ = r.Close()
			return nil, err
		}
	}
	return r, nil
}

// A fileReader reads a range of a file. If a version was asked for, the file is
// watched: after each read, it checks that the file has not changed except by growing.
type fileReader struct {
	ctx         context.Context
	path        string
	file        *os.File
	offset, end int64
	watched     bool
	listed      fileVersion
	head        []byte // the file's start when it was opened
}

func (r *fileReader) watch(version string) error {
	v := &r.listed
	if _, err := fmt.Sscanf(version, fileVersionLayout, &v.inode, &v.size, &v.modified, &v.changed); err != nil {
		return changedError(r.path)
	}
	var err error
	r.head, err = r.readHead(min(headSize, v.size))
	if err != nil {
		return err
	}
	return r.check()
}

func (r *fileReader) readHead(size int64) ([]byte, error) {
	head := make([]byte, size)
	n, err := r.file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(r.path, err)
	}
	return head[:n], nil
}

// check returns ErrChanged if the file has been replaced, truncated or rewritten since it was listed.
func (r *fileReader) check() error {
	info, err := os.Stat(r.path)
	if err == nil && info.Size() == r.listed.size && !versionOf(info).sameOrGrown(r.listed) {
		time.Sleep(appendPause)
		info, err = os.Stat(r.path)
	}
	if err != nil {
		return missingAsChanged(readError(r.path, err))
	}
	now := versionOf(info)
	if now == r.listed {
		return nil
	}
	// A file that was emptied and has filled again looks grown, but begins differently.
	head, err := r.readHead(int64(len(r.head)))
	if err != nil {
		return err
	}
	if !now.sameOrGrown(r.listed) || !bytes.Equal(head, r.head) {
		return changedError(r.path)
	}
	return nil
}

func (r *fileReader) Read(p []byte) (int, error) {
	if r.offset >= r.end {
		return 0, io.EOF
	}
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.file.ReadAt(p[:min(int64(len(p)), r.end-r.offset)], r.offset)
	if r.watched {
		if err := r.check(); err != nil {
			return 0, err
		}
	}
	r.offset += int64(n)
	switch {
	case errors.Is(err, io.EOF):
		return n, shortError(r.path, r.end)
	case err != nil:
		return n, readError(r.path, err)
	default:
		return n, nil
	}
}

func (r *fileReader) Close() error { return r.file.Close() }
