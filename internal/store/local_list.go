package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// listBatch is how many names of a folder are in memory at once.
const listBatch = 1024

func (l *local) List(ctx context.Context, prefix string, visit func(Object) error) error {
	return l.WalkFolders(ctx, prefix, func(string) bool { return true }, nil, visit)
}

func (l *local) WalkFolders(ctx context.Context, prefix string, wanted func(string) bool, denied func(string, error), visit func(Object) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := walk{store: l, wanted: wanted, denied: denied, visit: visit}
	dir, namePrefix := path.Split(prefix)
	// Record the folders from the root down to dir, so that a symbolic link back to one of them is not followed.
	for end := range len(dir) + 1 {
		if end > 0 && dir[end-1] != '/' {
			continue
		}
		info, err := os.Stat(l.URL(dir[:end]))
		if err != nil {
			return w.unreadable(dir[:end], err, false)
		}
		if !info.IsDir() || w.isInside(info) {
			return nil
		}
		w.ancestors = append(w.ancestors, info)
	}
	return w.folder(ctx, dir, namePrefix, false)
}

// A walk is one listing of a local store. It follows symbolic links.
type walk struct {
	store     *local
	wanted    func(key string) bool
	denied    func(key string, err error) // if it is nil, a denial ends the listing
	visit     func(Object) error
	ancestors []fs.FileInfo // the folders that it is in now
}

func (w *walk) isInside(folder fs.FileInfo) bool {
	return slices.ContainsFunc(w.ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, folder) })
}

// folder visits the entries of dir whose names begin with namePrefix. If
// optional is set, what can't be read is skipped instead of being an error.
func (w *walk) folder(ctx context.Context, dir, namePrefix string, optional bool) error {
	folder, err := os.Open(w.store.URL(dir))
	if err != nil {
		return w.unreadable(dir, err, optional)
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(listBatch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return w.unreadable(dir, err, optional)
		}
		for _, name := range names {
			if !strings.HasPrefix(name, namePrefix) {
				continue
			}
			isHidden := name[0] == '.' || name == "lost+found"
			if err := w.entry(ctx, dir+name, optional || isHidden); err != nil {
				return err
			}
		}
	}
}

func (w *walk) entry(ctx context.Context, key string, optional bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := os.Stat(w.store.URL(key))
	switch {
	case err != nil:
		return w.unreadable(key, err, optional)
	case strings.HasPrefix(key, w.store.lockPrefix()) || strings.HasPrefix(key, w.store.replacedPrefix()):
		return nil
	case info.Mode().IsRegular():
		return w.visit(fileObject(key, info))
	case info.IsDir() && !w.isInside(info) && w.wanted(key):
		w.ancestors = append(w.ancestors, info)
		defer func() { w.ancestors = w.ancestors[:len(w.ancestors)-1] }()
		return w.folder(ctx, key+"/", "", optional)
	default:
		return nil
	}
}

// unreadable returns the error that ends the listing, or nil if key is skipped.
func (w *walk) unreadable(key string, err error, optional bool) error {
	key = strings.TrimSuffix(key, "/")
	if optional || isAbsent(err) || !w.wanted(key) {
		return nil
	}
	err = readError(w.store.URL(key), err)
	if w.denied == nil || !errors.Is(err, ErrDenied) {
		return err
	}
	w.denied(key, err)
	return nil
}
