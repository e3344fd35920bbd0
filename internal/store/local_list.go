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
	if err := ctx.Err(); err != nil {
		return err
	}
	w := walk{store: l, visit: visit}
	dir, start := path.Split(prefix)
	// The folders from the root down to dir are the first that a link could loop back to.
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
		w.above = append(w.above, info)
	}
	return w.folder(ctx, dir, start, false)
}

// A walk is one listing of a local store. It follows symbolic links.
type walk struct {
	store *local
	visit func(Object) error
	above []fs.FileInfo // the folders that it is in
}

func (w *walk) isInside(folder fs.FileInfo) bool {
	return slices.ContainsFunc(w.above, func(above fs.FileInfo) bool { return os.SameFile(above, folder) })
}

// folder visits the entries of dir whose names begin with start. What is
// optional is passed over where it can't be read.
func (w *walk) folder(ctx context.Context, dir, start string, optional bool) error {
	folder, err := os.Open(w.store.URL(dir))
	if err != nil {
		return w.unreadable(dir, err, optional)
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(listBatch)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return w.unreadable(dir, err, optional)
		}
		for _, name := range names {
			if !strings.HasPrefix(name, start) {
				continue
			}
			if err := w.entry(ctx, dir+name, optional || name[0] == '.' || name == "lost+found"); err != nil {
				return err
			}
		}
	}
}

func (w *walk) entry(ctx context.Context, key string, optional bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	switch info, err := os.Stat(w.store.URL(key)); {
	case err != nil:
		return w.unreadable(key, err, optional)
	case strings.HasPrefix(key, lockPrefix):
		return nil
	case info.Mode().IsRegular():
		return w.visit(fileObject(key, info))
	case info.IsDir() && !w.isInside(info):
		w.above = append(w.above, info)
		defer func() { w.above = w.above[:len(w.above)-1] }()
		return w.folder(ctx, key+"/", "", optional)
	default:
		return nil
	}
}

// unreadable returns the error that ends the listing, or nil if key is passed over.
func (w *walk) unreadable(key string, err error, optional bool) error {
	if optional || isAbsent(err) {
		return nil
	}
	return readError(w.store.URL(key), err)
}
