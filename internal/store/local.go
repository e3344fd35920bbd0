package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/clickmill/clickmill/internal/model"
)

// local is the Store in a folder. As on S3, there are no empty folders: Delete removes them.
type local struct {
	root       string // absolute
	workPrefix string
}

// stagingPrefix holds unfinished and staged files.
func (l *local) stagingPrefix() string { return l.workPrefix + "staged/" }

// lockPrefix holds the empty files that locks are taken on. They are no
// objects, and listings leave them out: deleting one would break its lock.
func (l *local) lockPrefix() string { return l.workPrefix + "locks/" }

// replacedPrefix holds what is left of the folders that UpdateFolder has replaced. Listings leave that out too.
func (l *local) replacedPrefix() string { return l.workPrefix + "replaced/" }

func (l *local) URL(key string) string {
	return filepath.Join(l.root, filepath.FromSlash(key))
}

// pathToChange returns the path of a key that is about to be changed. Keys come
// from manifests too, and a damaged one must not reach other people's files.
func (l *local) pathToChange(ctx context.Context, key string) (string, error) {
	if !filepath.IsLocal(filepath.FromSlash(key)) || l.URL(key) == l.root {
		return "", model.Refusef("%q is not a name inside %s", key, l.root)
	}
	return l.URL(key), ctx.Err()
}

func (l *local) Stat(ctx context.Context, key string) (Object, error) {
	if err := ctx.Err(); err != nil {
		return Object{}, err
	}
	info, err := statFile(l.URL(key))
	if err != nil {
		return Object{}, readError(l.URL(key), err)
	}
	return fileObject(key, info), nil
}

// statFile describes a regular file. Anything else is no object.
func statFile(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, ErrNotFound
	}
	return info, err
}

func fileObject(key string, info fs.FileInfo) Object {
	return Object{Key: key, Size: info.Size(), Version: versionOf(info).String()}
}

// isAbsent reports whether err says that a path leads to nothing.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// withoutPath strips the path that package os adds, which may be a scratch file's.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

func readError(path string, err error) error {
	switch {
	case isAbsent(err), errors.Is(err, syscall.EISDIR):
		return notFoundError(path)
	case errors.Is(err, fs.ErrPermission):
		return model.Refusef("reading %s: %w: run as a user who may read it", path, withoutPath(err))
	default:
		return fmt.Errorf("reading %s: %w", path, withoutPath(err))
	}
}

// writeError explains a failure to change the file at path. It passes nil through.
func (l *local) writeError(path string, err error) error {
	cause := withoutPath(err)
	switch {
	case err == nil:
		return nil
	case isDiskFull(err):
		return fmt.Errorf("the disk that holds %s %w (%w): free some space, then run again", l.root, ErrFull, cause)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return model.Refusef("writing %s: %w: choose a folder that this user may write to", path, cause)
	case errors.Is(err, syscall.ENOTDIR):
		return model.Refusef("writing %s: part of that path is a file, not a folder", path)
	case errors.Is(err, syscall.EXDEV):
		return model.Refusef("writing %s: all of %s must lie on one file system", path, l.root)
	default:
		return fmt.Errorf("writing %s: %w", path, cause)
	}
}

func (*local) DeleteOldVersions(context.Context, string) (int, error) { return 0, nil }
